#pragma once

#include "usher/plugins/runtime/binding.hpp"

/// Between the coordinator and the binder.
///
/// Each binding ends in exactly one `bound` or `failed`. `failed` is definite: no request of that binding can
/// still commit, so the room, the volumes and the devices may be released. Until the binder is sure, it keeps
/// asking the server, or waits for the coordinator to say what the watch has shown.
namespace usher::messages {

using binding_ptr = std::shared_ptr<const plugins::binding>;

/// The watch shows that a pod no longer waits for a node.
struct settled_pod {
  model::pod_uid uid;
  std::string node; ///< Empty if it is gone, or going.
};

/// Another's binding has taken the room of this assumed pod.
struct displaced_pod {
  model::pod_uid uid;
  std::string message; ///< For its failure.
};

/// No bind of these is sent until so many are through Permit and PreBind. If that can no longer be, all fail.
struct gang_start {
  /// The Bindings of a gang up to this size go out together, and in the order of the decisions. Those of a
  /// larger one go a few at a time, beside later pods'.
  static constexpr std::size_t small_size = 16;

  std::vector<model::pod_uid> members;
  std::size_t needed = 0;
};

/// The binder first sets up `start` and `gangs`. Then it delivers `signals`, so that the pods which those
/// allow go before the new ones. Then it runs the new bindings, and applies `settled`, `outdated`,
/// `preempted` and `displaced`.
struct binder_orders {
  std::vector<binding_ptr> start;
  std::vector<plugins::wait_signal> signals;
  std::vector<settled_pod> settled;
  std::vector<model::pod_uid> outdated;  ///< Their nodes have gone, or no longer suit them.
  std::vector<model::pod_uid> preempted; ///< Each binding fails, unless its bind has been sent.
  std::vector<gang_start> gangs;         ///< Among those of `start`.
  std::vector<displaced_pod>
    displaced; ///< Each binding fails, or else is named among the news as `too_late`.

  /// Whether it changes the course of bindings that are under way.
  bool is_pressing() const {
    return !signals.empty() || !outdated.empty() || !preempted.empty() || !displaced.empty();
  }
  bool empty() const { return start.empty() && settled.empty() && !is_pressing(); }
};

/// From a plugin's task to the binder.
struct task_finished {
  std::uint64_t ticket = 0;
  plugins::verdict verdict;
};

enum class binding_status : std::uint8_t {
  waiting,    ///< For a signal, a retry, a slow write or the watch. It leaves the binder's window.
  unanswered, ///< Still no definite answer after several tries. `failure` says so, but the room stays held.
  bound,
  failed,
};

/// How long each stage of a binding took, if it was reached.
struct binding_times {
  std::optional<model::duration> permit_wait;
  std::optional<model::duration> pre_bind;
  std::optional<model::duration> bind;
};

struct binding_update {
  binding_ptr binding;
  binding_status status = binding_status::bound;
  plugins::failure failure;
  binding_times times; ///< Once it has ended.
};

/// The server has what was held for the pod.
struct object_amended {
  model::pod_uid pod;
  model::object_key key;
  std::string version;
};

/// A PreBind plugin's writes are done, and its wait goes on.
struct wait_begun {
  binding_ptr binding;
  plugins::plugin_id plugin = 0;
};

/// Applied in the order of its members.
struct binder_news {
  std::vector<object_amended> amended;
  std::vector<wait_begun> awaiting;
  std::vector<binding_update> updates;
  std::vector<model::write> writes;     ///< From PostBind, and the Events of PreBind.
  std::vector<model::pod_uid> too_late; ///< They are displaced, but their binds have been sent.

  bool empty() const {
    return amended.empty() && awaiting.empty() && updates.empty() && writes.empty() && too_late.empty();
  }
};

} // namespace usher::messages
