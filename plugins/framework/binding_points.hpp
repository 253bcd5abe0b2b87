#pragma once

#include "usher/model/write.hpp"
#include "usher/plugins/framework/node_points.hpp"

#include <functional>

/// The extension points that follow the choice of a node, or the failure to find one. PostFilter, Reserve and
/// Permit run in the coordinator, and the rest in the binder.
namespace usher::plugins {

struct attempt;
struct profile;

/// Ends the wait that a plugin began for a pod. It is ignored if there is no such wait.
struct wait_signal {
  model::pod_uid pod;
  std::string plugin;
  plugins::verdict verdict; ///< Success allows the pod, and anything else rejects it.
};

/// What a plugin wants done.
struct effects {
  std::vector<model::write> writes;
  std::vector<wait_signal> signals;

  void append(const effects& more);
};

/// One way to make room for a pod.
struct eviction_plan {
  std::string node;
  std::vector<model::pod_ptr> victims; ///< The most important comes first.
  std::int32_t budget_violations = 0;
};

struct post_filter_result {
  /// Success or `unresolvable` ends the phase; `unschedulable` passes the pod to the next plugin.
  plugins::verdict verdict;
  std::optional<std::string> nominated_node; ///< Empty clears the pod's nomination, and absent keeps it.
  plugins::effects effects;
  /// Pods of `nominated_node` to evict. Less important pods then lose their nominations to that node, and
  /// this pod is not tried again until the watch shows every victim on its way out.
  std::vector<model::pod_ptr> victims;
  /// The filters that spoiled the search. What satisfies them wakes the pod too.
  unschedulable_plugins rejected_by;
  /// If the attempt asks for `eviction_plans`: the best ones, for the caller to choose from.
  std::vector<eviction_plan> alternatives;
};

class post_filter_plugin : public virtual plugin {
public:
  /// Runs in each shard that has nodes whose verdict evictions might change, on those. With `plan` and
  /// `rules` it can filter a node again without some of its pods, as a `trial`.
  virtual state search(const profile& /*profile*/, const attempt& /*attempt*/, const node_table& /*nodes*/,
                       std::span<const node_info* const> /*curable*/) const {
    return {};
  }

  /// If true, `search` runs in every shard, even with no such node. `note` is from the plugin's PreFilter.
  virtual bool always_searches(const state& /*note*/) const { return false; }

  /// `findings` are the results of `search` that were not empty, in no particular order.
  virtual post_filter_result post_filter(const subject& who, std::span<const state> findings) const = 0;
};

/// A pod and the node chosen for it, as one plugin sees them.
struct placement {
  const model::pod_ptr& pod;
  const std::string& node;
  const state& note;                          ///< From the plugin's PreFilter.
  const state& choice;                        ///< From its `choose`.
  const state& reserved;                      ///< From its Reserve.
  std::span<const model::amend_object> holds; ///< Likewise.
};

struct reserve_result {
  plugins::verdict verdict;
  state reserved; ///< Stays with the pod in every node_table, where the plugin's indexes see it come and go.
  /// Rules see the objects amended so from now on, until the watch does or the binding ends. PreBind has to
  /// write the same. Each is based on its object `as_watched`, or on a claim that `is_not_created`.
  std::vector<model::amend_object> holds;
};

class reserve_plugin : public virtual plugin {
public:
  /// The pod is not yet in `cluster`.
  virtual reserve_result reserve(const placement& where, const node_table& cluster) const = 0;

  /// Runs in reverse order after any failure from Reserve on, even if this plugin's `reserve` did not run.
  virtual effects unreserve(const placement& where) const = 0;
};

/// Ends a task. Any thread may call it at any time, and only the first call counts.
using completion = std::function<void(verdict)>;
/// Starts work that goes on elsewhere, such as on a thread of the plugin's, and returns at once. It runs in
/// the binder, and only while this scheduler may write. It has to own what it uses.
using task = std::function<void(completion)>;

/// What a plugin answers on the way to a binding.
struct step {
  plugins::verdict verdict;
  plugins::effects effects;
  /// If above zero the pod waits, holding its room, for a wait_signal. It is rejected when the time is up.
  model::duration wait{};
  std::string timeout_error; ///< If set, the time being up is an error with this text.
  plugins::task task; ///< Starts after the writes. Its completion ends the wait, as a wait_signal would.

  static step after(plugins::task work, model::duration limit) {
    return {.wait = limit, .task = std::move(work)};
  }
};

inline constexpr model::duration max_permit_wait = std::chrono::minutes{15};

class permit_plugin : public virtual plugin {
public:
  /// The pod is not yet in `cluster`. Nothing waits for the writes.
  virtual step permit(const placement& where, const node_table& cluster) const = 0;
};

struct review_result {
  std::optional<plugins::verdict> verdict; ///< Ends the wait, as a wait_signal would.
  std::vector<model::object_key> waits_on;
};

class pre_bind_plugin : public virtual plugin {
public:
  /// The writes are sent in order, and one that fails ends the attempt. An `amend_object` is first tried
  /// again on newer versions. A `record_event` with no times is handed to the reporter instead.
  virtual step pre_bind(const placement& where) const = 0;

  /// Runs in the coordinator while the pod waits: once the writes are done, and then after each change to
  /// its node or to an object that it `waits_on`.
  virtual review_result review(const placement& /*where*/, const node_table& /*cluster*/) const { return {}; }

  /// PreBindPreFlight: false if `pre_bind` has nothing to do for the pod. Runs in the coordinator.
  virtual bool has_work(const placement& /*where*/) const { return true; }
};

struct bind_result {
  plugins::verdict verdict; ///< Skip leaves the pod to the next plugin.
  model::write binding;     ///< Sent until its outcome is definite. By default it is the usual Binding.
  /// If set, it binds the pod in place of `binding`. It is run a few more times if it ends `uncertain` or not
  /// within `limit`, and the room stays held meanwhile. If it ends with skip, the next plugin has its turn.
  plugins::task task;
  model::duration limit = std::chrono::seconds{30};
};

class bind_plugin : public virtual plugin {
public:
  virtual bind_result bind(const placement& where) const = 0;
};

class post_bind_plugin : public virtual plugin {
public:
  virtual effects post_bind(const placement& where) const = 0;
};

} // namespace usher::plugins
