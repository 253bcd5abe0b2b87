#pragma once

#include "usher/cli/daemon/setup.hpp"
#include "usher/model/base/logger.hpp"
#include "usher/model/base/readings.hpp"

namespace usher::cli {

/// The configuration in force, and its files as they change.
class config_source {
public:
  /// Puts a configuration in force, or throws an input_error and changes nothing.
  using installer = std::function<void(const config::configuration&)>;

  /// Throws an input_error.
  config_source(const options& given, model::logger log);

  const config::configuration& current() const { return current_; }
  /// About reloads.
  const model::readings& readings() const { return readings_; }

  /// How long until the next `look`. Nothing if there is no file to follow.
  std::optional<model::duration> pause() const;
  /// Reloads once a changed file has been the same at two looks, as half a file may be a valid one.
  /// Returns whether it tried.
  bool look(const installer& install);
  void reload(const installer& install);

private:
  /// The texts, or why one cannot be read.
  using content = std::pair<config_texts, std::string>;

  content read() const;
  void try_out(const content& found, const installer& install);

  const options* given_;
  model::logger log_;
  std::string followed_; ///< The paths of the files, for the log. Empty unless all are regular ones.
  content judged_;
  content last_seen_;
  config::configuration current_;
  model::readings readings_;
};

} // namespace usher::cli
