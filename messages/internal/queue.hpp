#pragma once

#include "usher/messages/scheduler.hpp"
#include "usher/plugins/runtime/profile.hpp"
#include "usher/scheduling/cycle/numbered_change.hpp"

/// Between the coordinator and the queue. One exchange is outstanding at a time.
///
/// A pod that has been handed out stays out until a change shows it bound or gone, or until it is returned.
namespace usher::messages {

/// How long popped pods, and retries that fail, may keep a pod that has just arrived from its turn.
inline constexpr model::duration time_slice = std::chrono::milliseconds{10};

enum class requeue_reason : std::uint8_t {
  /// It has had no attempt, and keeps its place.
  untried,
  /// Its victims are gone, so it is ready at once.
  none,
  /// It waits for a change that a queueing hint approves. It may then cut its back-off short.
  rejected,
  /// As `rejected`, but it is nominated and its victims are leaving. Their going does not cut its back-off
  /// short:
  /// `activate` does that, once the last is gone.
  awaits_victims,
  /// As `rejected`, but it had been assumed, or is of a gang, so it serves its whole back-off in any case.
  rejected_late,
  /// It is tried again after its back-off.
  error,
  /// Its attempt has not judged every node. It is tried again after its back-off, or when no other pod is
  /// ready.
  unfinished,
};

struct returned_pod {
  model::pod_uid uid;
  messages::requeue_reason reason = requeue_reason::rejected;
  plugins::unschedulable_plugins rejected_by;
  std::uint64_t judged_at = 0;  ///< The last change that its attempt saw. The queue replays the later ones.
  plugins::plugin_states notes; ///< From PreFilter, for `plugin::may_help`.
  bool lacks_group = false;     ///< It waits for its PodGroup to appear.
};

/// A new configuration. Every pod is tried again under it.
struct queue_config {
  plugins::profiles_ptr profiles;
  queue_settings settings;
  std::uint64_t since = 0; ///< A pod that was judged at a lower number was judged by other plugins.
  std::vector<model::object_ptr> objects; ///< Those that the new profiles read in the queue.
};

/// Applied in the order of its members, but for `wanted`, which is last.
struct queue_request {
  std::optional<queue_config> config;
  std::vector<scheduling::numbered_change> changes;
  std::vector<returned_pod> returned;
  /// They are ready at once, as are nominees whose last victim is gone.
  std::vector<model::pod_uid> activate;
  std::size_t wanted = 0;
  /// Members of a gang whose turn has come. Those that are not out or gated come first in the reply.
  std::vector<model::pod_uid> pop_by_uid;
  std::vector<plugins::activation> activations; ///< From plugins and the host. They follow `activate`.
  model::duration spent_on_failed_retries{};    ///< Since the last request.
};

struct pod_history {
  std::uint32_t attempts = 0; ///< With the one to come.
  model::instant first_ready_at;
  bool was_flushed = false; ///< No change has woken it, only the time that it had waited.
};

struct handed_pod {
  model::pod_uid uid;
  pod_history history;
  bool is_out_of_turn = false; ///< It was asked for by its uid.
};

struct queue_reply {
  std::vector<handed_pod> pods;
  bool has_more = false;
};

/// Time has passed, and `has_more` has become true.
struct pods_ready {};

} // namespace usher::messages
