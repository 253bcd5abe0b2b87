#pragma once

#include "usher/model/base/followed_file.hpp"
#include "usher/model/base/logger.hpp"

#include <array>
#include <memory>

namespace usher::actors {

struct shard_files {
  std::string authorities;
  std::string certificate;
  std::string key;
};

/// What leaders and workers prove themselves with.
///
/// CAF takes only paths, reads them for each connection, and throws if one is half written. So it is given
/// copies in memory, which follow the files while those are usable.
class shard_credentials {
public:
  /// Throws an input_error that names the flag.
  shard_credentials(const shard_files& files, model::logger log);
  shard_credentials(const shard_credentials&) = delete;
  shard_credentials& operator=(const shard_credentials&) = delete;
  ~shard_credentials();

  /// Where there is no /proc, these are the files themselves.
  shard_files copies() const;
  /// On the thread that makes the connections, before each.
  void refresh();

private:
  model::logger log_;
  std::array<model::followed_file, 3> files_; ///< Both are in the order of `shard_files`.
  std::array<int, 3> copies_{-1, -1, -1};
  std::string problem_;
};

struct transport_settings {
  std::shared_ptr<shard_credentials> credentials;
  std::string release; ///< A peer must have the same.
  model::logger log;
};

} // namespace usher::actors
