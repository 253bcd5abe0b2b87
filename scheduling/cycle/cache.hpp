#pragma once

#include "usher/model/base/hash.hpp"
#include "usher/model/objects/update.hpp"
#include "usher/scheduling/cycle/assumed_objects.hpp"
#include "usher/scheduling/cycle/cache_snapshot.hpp"
#include "usher/scheduling/cycle/numbered_change.hpp"
#include "usher/scheduling/cycle/transaction.hpp"

namespace usher::scheduling {

/// kube-scheduler's cache, and the one source of truth: every node and object, every pod that is bound or
/// waits for this scheduler, the pods that are assumed, the nominations and the reservations. It numbers each
/// change that it makes, and the shards and the queue learn of nothing in any other way.
///
/// An assumed pod takes its room until the watch shows it bound, gone or being deleted unbound, or until
/// `forget`. A pod is assumed or nominated, never both. For its volumes and claims, see `assumed_objects`.
class cache {
public:
  explicit cache(plugins::profiles_ptr profiles);

  void apply(const model::update<model::node>& update);
  void apply(const model::update<model::object>& update);
  /// The pod is nominated as its status says, unless `status_lags`. Returns whether it now takes room on a
  /// node where it took none, and so was bound by another.
  bool apply(const model::update<model::pod>& update, bool status_lags = false);

  /// Returns the pending pods that have gained or lost their profile, by name. The caller applies them again.
  std::vector<model::pod_ptr> adopt(plugins::profiles_ptr profiles);

  /// An empty name ends the nomination. It does nothing to a pod that is assumed or not pending.
  void nominate(const model::pod_uid& uid, const std::string& node);

  /// Replaces the placeholders of the reservation with this `id`. They are by node. With none, it ends.
  void reserve(const std::string& id, std::map<std::string, model::pod_ptr> placeholders);

  /// The pod must be pending, and not assumed.
  void assume(const model::pod_uid& uid, const std::string& node,
              std::vector<plugins::reservation> reservations);
  /// Does nothing unless the pod is assumed.
  void forget(const model::pod_uid& uid);

  void assume_objects(const model::pod_uid& uid, std::span<const model::amend_object> amendments);
  void confirm_object(const model::pod_uid& uid, const model::object_key& key, const std::string& version);
  /// For a binding that has ended, in whatever way.
  void forget_objects(const model::pod_uid& uid);
  std::size_t assumed_object_count() const { return assumed_objects_.size(); }

  /// The newest version of a pod that waits for us, whether or not it is assumed. Otherwise null.
  model::pod_ptr pending(const model::pod_uid& uid) const;
  /// Null if there is none. If it can, it names one that no gate or missing claim keeps out of the queue.
  model::pod_ptr any_pending() const;
  /// As `pending`, with the nomination that it has here, which its status may not show yet.
  model::pod_ptr to_decide(const model::pod_uid& uid) const;
  /// Empty if it has none.
  std::string nomination_of(const model::pod_uid& uid) const;
  /// That on which it is bound or assumed. Empty if there is none.
  std::string node_of(const model::pod_uid& uid) const;
  /// The newest version of a pod that is pending or takes room. Otherwise null.
  model::pod_ptr find(const model::pod_uid& uid) const;
  const plugins::profiles_ptr& profiles() const { return profiles_; }
  const plugins::node_table& nodes() const { return nodes_; }
  void set_time(model::timestamp now) { nodes_.set_time(now); }
  /// Of a node in `nodes`, which lacks the versions that differ only in their whole object.
  model::node_ptr newest_node(const std::string& name) const;
  std::size_t pending_count() const { return pending_count_; }
  std::size_t pod_count() const { return pods_.size(); }
  /// How many are bound, and how many are assumed.
  std::pair<std::size_t, std::size_t> count_pods() const;
  /// With those that wait for another scheduler.
  std::vector<model::pod_ptr> all_pods() const;

  /// Its changes show in `nodes`. The cache must not be changed until they have been taken back or committed.
  transaction begin_transaction() { return {nodes_, last_change_}; }
  /// Makes the pods that the transaction has placed assumed, and leaves it empty. That spares taking them off
  /// the table only to put them back. It returns their changes, which `take_changes` will not have.
  ///
  /// It does nothing, and returns none, if the transaction has any other change, or a copy of a pod.
  std::vector<numbered_change> commit(transaction& placed);

  /// Without the cluster it has only the profiles.
  cache_snapshot snapshot(bool with_cluster) const;

  std::uint64_t last_change() const { return last_change_; }
  /// A number of its own, between the changes before and after.
  std::uint64_t mark() { return ++last_change_; }
  /// First brings the local objects of the nodes up to date, so call it before `nodes` is judged.
  std::vector<numbered_change> take_changes();

private:
  struct record {
    model::pod_ptr pod;
    std::string assumed_on;
    std::string nominated_to;

    bool is_pending() const { return pod && pod->node_name.empty(); }
    const std::string& charged_to() const { return !pod || is_pending() ? assumed_on : pod->node_name; }
  };

  void emit(plugins::change what);
  void show(const model::object_key& key, model::object_ptr object);
  void emit_nomination(const std::string& node, model::pod_ptr before, model::pod_ptr after);

  plugins::profiles_ptr profiles_;
  plugins::node_table nodes_;
  model::quick_map<std::string, model::node_ptr> newer_nodes_;
  assumed_objects assumed_objects_;
  model::quick_map<model::pod_uid, record> pods_;
  model::quick_map<model::pod_uid, model::pod_ptr> foreign_; ///< Pending, with no profile of ours.
  std::map<std::string, std::map<std::string, model::pod_ptr>> reservations_;
  std::size_t pending_count_ = 0;
  std::uint64_t last_change_ = 0;
  std::vector<numbered_change> changes_;
};

} // namespace usher::scheduling
