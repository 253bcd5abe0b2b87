#pragma once

#include "usher/messages/internal/binder.hpp"

#include <unordered_map>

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

  /// The member has only Bind to go. Safe to repeat.
  void arrive(const model::pod_uid& member);
  /// The member's binding has failed.
  void leave(const model::pod& member, const plugins::failure& why);

  state current() const { return state_; }
  /// Those that have not left, whether or not they have arrived, in the order of their decisions.
  std::vector<model::pod_uid> members() const;
  /// What the remaining members fail with, if the barrier has failed.
  const std::optional<plugins::failure>& failure() const { return failure_; }

private:
  messages::gang_start terms_;
  state state_ = state::closed;
  std::unordered_map<model::pod_uid, bool> has_arrived_; ///< For each member that has not left.
  std::size_t arrived_ = 0;
  std::optional<plugins::failure> failure_;
};

} // namespace usher::actors
