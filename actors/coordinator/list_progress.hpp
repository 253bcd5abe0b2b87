#pragma once

#include "usher/actors/informer/watch_ages.hpp"
#include "usher/messages/scheduler.hpp"
#include "usher/model/base/logger.hpp"

namespace usher::actors {

/// Which of the cluster's lists have been applied. Nothing is scheduled until those of all needed kinds have.
class list_progress {
public:
  enum class milestone : std::uint8_t { none, listed, caught_up };

  /// How long a list may be missing before the log names its kind, and again between such lines.
  static constexpr model::duration patience = std::chrono::seconds{30};

  explicit list_progress(model::kind_table needed = {}) : needed_(std::move(needed)) {}

  /// For new profiles.
  void require(model::kind_table needed, model::instant now);
  /// For each batch as it arrives.
  void note_arrival(const messages::cluster_changes& batch);
  /// For each batch once it has been applied. Says what that batch has completed.
  milestone note_applied(const messages::cluster_changes& batch);
  /// From now on it also waits for lists that follow a `catch_up`.
  void begin_catch_up();

  bool has_first_lists() const { return has_first_lists_; }
  bool is_complete() const { return is_complete_; }
  /// See `cluster_changes::begins_lag`. Null unless the pods lag.
  const std::function<void(model::pod_ptr)>& lag() const { return lag_; }

  /// The cluster has been asked for lists just now. No warning is due before the first such call.
  void begin_waiting(model::instant now) { warning_due_at_ = now + patience; }
  std::optional<model::instant> warning_due_at() const {
    return is_complete_ ? std::nullopt : warning_due_at_;
  }
  void warn_if_due(const model::logger& log, model::instant now);

  void add_to(messages::health& result, model::instant now) const;
  void add_to(model::readings& result, model::instant now) const;

private:
  bool lacks(model::resource kind) const { return !listed_.contains(kind) || !caught_up_.contains(kind); }
  std::vector<std::string> unlisted() const;
  void compare_with_needs();

  model::kind_table needed_;
  model::resource_set listed_;
  model::resource_set caught_up_ = model::resource_set{}.set();
  bool has_first_lists_ = false;
  bool is_complete_ = false;
  std::optional<model::instant> required_at_; ///< When the needs last changed.
  std::optional<model::instant> warning_due_at_;
  watch_ages watches_;
  std::function<void(model::pod_ptr)> lag_;
};

} // namespace usher::actors
