#pragma once

#include "usher/messages/scheduler.hpp"
#include "usher/plugins/runtime/profile.hpp"
#include "usher/scheduling/cycle/numbered_change.hpp"

/// Between the coordinator and the queue. One exchange is outstanding at a time.
///
/// A pod that has been handed out stays out until a change shows it bound or gone, or until it is returned.
namespace usher::messages {

enum class requeue_reason : std::uint8_t {
  none,           ///< It has made room for itself, and is ready again.
  rejected,       ///< It waits for a change that helps it.
  awaits_victims, ///< The same, but only a later change, and to no victim, cuts its back-off short.
  rejected_late,  ///< The same, but room had been held for it, so it serves its whole back-off in any case.
  error,          ///< It is tried again after its back-off.
  unfinished,     ///< The same, or sooner if no other pod is ready: its attempt has not judged every node.
};

struct returned_pod {
  model::pod_uid uid;
  messages::requeue_reason reason = requeue_reason::rejected;
  plugins::unschedulable_plugins rejected_by;
  std::uint64_t judged_at = 0;  ///< The last change that its attempt saw. The queue replays the later ones.
  plugins::plugin_states notes; ///< From PreFilter, for `plugin::may_help`.
};

/// A new configuration. Every pod is tried again under it.
struct queue_config {
  plugins::profiles_ptr profiles;
  queue_settings settings;
  std::uint64_t since = 0; ///< A pod that was judged at a lower number was judged by other plugins.
};

/// Applied in the order of its members, but for `wanted`, which is last.
struct queue_request {
  std::optional<queue_config> config;
  std::vector<scheduling::numbered_change> changes;
  std::vector<returned_pod> returned;
  std::vector<model::pod_uid>
    activate; ///< They are ready at once, as are nominees whose last victim is gone.
  std::size_t wanted = 0;
  /// Members of a gang whose turn has come. Those that are not out or gated come first in the reply.
  std::vector<model::pod_uid> pop_by_uid;
};

struct pod_history {
  std::uint32_t attempts = 0; ///< With the one to come.
  model::instant first_ready_at;
};

struct handed_pod {
  model::pod_uid uid;
  pod_history history;
};

struct queue_reply {
  std::vector<handed_pod> pods;
  bool has_more = false;
};

/// Time has passed, and `has_more` has become true.
struct pods_ready {};

} // namespace usher::messages
