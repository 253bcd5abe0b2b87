#pragma once

#include "usher/messages/internal/binder.hpp"

namespace usher::actors {

/// Holds the members of a gang between PreBind and Bind. A Binding cannot be undone, so all that can still
/// fail happens before the first one is sent.
///
///     closed --enough members have arrived--> open
///            --too few members are left-----> failed
///
/// Tell it nothing more once it is not closed.
class gang_barrier {
public:
  enum class state : std::uint8_t { closed, open, failed };

  explicit gang_barrier(messages::gang_start terms);
  gang_barrier(gang_barrier&&) = default;
  gang_barrier& operator=(gang_barrier&&) = default;

  /// The member has only Bind to go. Safe to repeat.
  void arrive(const model::pod_uid& member);
  /// The member's binding has failed.
  void leave(const model::pod& member, const plugins::failure& why);

  /// Whether the gang is small, and some member has yet to take its first steps. Those that arrive meanwhile
  /// have not waited: mostly the last one opens the barrier at once.
  bool is_starting() const { return is_starting_; }
  /// Returns whether it was starting.
  bool end_start() { return std::exchange(is_starting_, false); }

  state current() const { return state_; }
  /// Those that have not left, whether or not they have arrived, in the order of their decisions.
  std::vector<model::pod_uid> members() const;
  /// What the remaining members fail with, if the barrier has failed.
  const std::optional<plugins::failure>& failure() const { return failure_; }

private:
  messages::gang_start terms_;
  state state_ = state::closed;
  bool is_starting_ = terms_.members.size() <= messages::gang_start::small_size;
  /// For each member that has not left. The keys are the uids in `terms_`.
  model::quick_map<std::string_view, bool> has_arrived_;
  std::size_t arrived_ = 0;
  std::optional<plugins::failure> failure_;
};

} // namespace usher::actors
