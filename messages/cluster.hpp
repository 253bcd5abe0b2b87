#pragma once

#include "usher/model/lease.hpp"
#include "usher/model/objects/update.hpp"
#include "usher/model/resource_set.hpp"
#include "usher/model/write.hpp"

#include <functional>

/// Between the scheduler and a cluster: changes in, writes out.
namespace usher::messages {

/// A cluster that can go stale without a sign sends these, at most a minute or two apart.
struct watch_report {
  model::resource kind{};
  /// When the watch was last shown to be current, or a list under way last made progress.
  model::instant current_at;
};

/// A sender has one batch outstanding, and reads no further until it is applied.
struct cluster_changes {
  std::vector<model::object_update> updates;
  model::resource_set listed; ///< The kinds whose list ends with this batch. `listed.set()` says that all do.
  bool follows_catch_up = false; ///< Whether those lists began after a `catch_up`.
  std::optional<watch_report> watch;
  /// Its updates are part of a list that goes on, so objects that are gone may have yet to be deleted.
  bool is_mid_list = false;
  /// If set, the pods may lack another scheduler's last bindings, and none is scheduled until `ends_lag`.
  /// Meanwhile a leader calls this with a pod that waits for a node or to be moved, or with null, whenever
  /// that changes.
  std::function<void(model::pod_ptr)> begins_lag;
  bool ends_lag = false;
};

struct changes_applied {};

/// Say `listed` again for every kind, once the last writes of the leader before have been sent.
struct catch_up {
  std::optional<model::handover> handover;
};

/// Chosen by the writer, to match results to writes.
using ticket = std::uint64_t;

struct ticketed_write {
  messages::ticket ticket = 0;
  model::write write;
};

struct write_finished {
  messages::ticket ticket = 0;
  model::write_result result;
};

/// Every write gets exactly one result.
struct writes_finished {
  std::vector<write_finished> results;
  /// These will take long, for a reason that need not concern other writes. Each is named at most once,
  /// before its result. A writer no longer counts them against its window.
  std::vector<ticket> slow;
  /// These were to be withdrawn, but have been sent. They may have had their results already.
  std::vector<ticket> not_withdrawn;
};

// -- The in-memory cluster only ---------------------------------------------------------------------------

/// Creates or replaces objects by name, and then deletes some.
struct edit_cluster {
  std::vector<model::node_ptr> nodes;
  std::vector<model::pod_ptr> pods;
  std::vector<model::object_ptr> objects;
  std::vector<std::string> deleted_nodes;
  std::vector<std::string> deleted_pods; ///< As `namespace/name`.
  std::vector<model::object_key> deleted_objects;
};

struct list_contents {
  /// Leaves out what the last such request was told. `pending` then has only the pods whose status has been
  /// written since, so the answer does not grow with the cluster.
  bool only_news = false;
};

struct cluster_contents {
  std::vector<model::pod_ptr> bound;              ///< The pods that a write has bound, in that order.
  std::vector<model::pod_ptr> pending;            ///< In the order of their creation.
  std::vector<model::delete_preempted> preempted; ///< In order, but one preemptor's victims by name.
  std::uint64_t deallocations = 0; ///< So far. Each may wake a pod after the scheduler has come to rest.
  std::vector<model::object_ptr> amended; ///< With `only_news`: the other objects that have changed.
};

} // namespace usher::messages
