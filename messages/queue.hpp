#pragma once

#include "usher/plugins/framework/change.hpp"

/// Between the coordinator and the queue. One exchange is outstanding at a time.
///
/// A pod that has been handed out stays out until a change shows it bound or gone, or until it is returned.
namespace usher::messages {

struct numbered_change {
  std::uint64_t number = 0;
  plugins::change change;
};

enum class setback : std::uint8_t {
  none,           ///< It has made room for itself, and is ready again.
  rejected,       ///< It waits for a change that helps it.
  awaits_victims, ///< The same, but only a later change, and to no victim, cuts its back-off short.
  rejected_late,  ///< The same, but room had been held for it, so it serves its whole back-off in any case.
  error,          ///< It is tried again after its back-off.
};

struct returned_pod {
  model::pod_uid uid;
  messages::setback setback = setback::rejected;
  plugins::blame rejected_by;
  std::uint64_t judged_at = 0;  ///< The last change that its attempt saw. The queue replays the later ones.
  plugins::plugin_states notes; ///< From PreFilter, for `plugin::may_help`.
};

struct queue_request {
  std::vector<numbered_change> changes;
  std::vector<returned_pod> returned;
  std::vector<model::pod_uid> cleared; ///< Nominees whose node has just lost its last victim.
  std::size_t wanted = 0;
};

struct queue_reply {
  std::vector<model::pod_uid> pods;
  bool has_more = false;
};

/// Time has passed, and `has_more` has become true.
struct pods_ready {};

} // namespace usher::messages
