#pragma once

#include "usher/explain/admission/admission.hpp"
#include "usher/explain/admission/resource_quotas.hpp"
#include "usher/explain/state/claim_controllers.hpp"
#include "usher/explain/state/volume_attacher.hpp"
#include "usher/model/manifests.hpp"

namespace usher::model {

/// A pod from its creation on. One that is made again under its name keeps its record.
struct pod_record {
  pod_ptr pod;
  pod_facts facts;
  bool is_gone = false;
  bool is_new = false;      ///< It has been applied, or made for a workload.
  bool was_pending = false; ///< Before the change that is being judged, and likewise below.
  bool was_ready = false;
  std::size_t decision = 0; ///< Which of the scheduler's decisions has placed it, from 1. Zero if none has.
  std::string came_from;    ///< The node that it has had to leave.
  std::vector<object_ptr> own_claims; ///< While it is gone.

  /// Whether a controller counts it.
  bool is_active() const { return !is_gone && !pod->finished && !pod->terminating; }
  bool is_pending() const { return !is_gone && pod->awaits_node(); }
  bool is_ready() const { return is_active() && !pod->node_name.empty() && !facts.is_unready; }
};

/// The objects of a cluster as they are read, before any controller has acted.
struct cluster_objects {
  std::vector<node_ptr> nodes;
  std::vector<pod_record> pods;
  quick_map<std::string, pod_id> pod_names; ///< As `namespace/name`.
  std::vector<object_ptr> objects;
};

/// The API server's part in a simulation. It keeps the objects, asks the quotas and binds the claims. Edits
/// gather here until `settle` hands them to a scheduler.
class cluster_state {
public:
  cluster_state(cluster_objects initial, std::shared_ptr<const admission> server);

  const std::vector<node_ptr>& nodes() const { return nodes_; }
  const std::vector<pod_record>& pods() const { return pods_; }
  const pod_record& operator[](pod_id id) const { return pods_[id]; }
  /// Also one that is gone, unless another has taken its name.
  std::optional<pod_id> find_pod(const std::string& full_name) const;
  const object_store& objects() const { return objects_; }
  const std::shared_ptr<const admission>& server() const { return server_; }
  const std::vector<delete_preempted>& preempted() const { return preempted_; }
  /// The claim that keeps a pod from starting, as its volume is attached to another node. Empty if none does.
  std::string_view awaited_claim(pod_id id) const { return attacher_.awaited_claim(id); }
  /// Of the nodes' load.
  bool has_samples() const { return has_samples_; }
  /// Without what is gone.
  manifests contents() const;

  resource_quotas& quotas() { return quotas_; }
  const resource_quotas& quotas() const { return quotas_; }
  /// Charges every pod and object to these.
  void count_for(resource_quotas& fresh) const;

  void replace_node(std::size_t position, node_ptr changed);
  /// In place of one with its name. A new one has to get past admission.
  std::optional<refusal> put(const object_ptr& added);
  void bind(const object& claim) { volumes_.bind(claim, objects_); }
  /// A pod's claims, bound. One that exists stays as it is, unless it belongs to the pod.
  void put_claims(const std::vector<object_ptr>& claims);
  /// Gives the claims that have no volume another try.
  void bind_claims();

  /// Nothing if it would be created.
  std::optional<refusal> refusal_of(const new_pod& added) const;
  /// With those of its claims that do not exist yet.
  std::variant<pod_id, refusal> create(const new_pod& added);
  /// A pod of the input that is written by hand has to get past the quotas after all. It is gone if it does
  /// not.
  std::optional<refusal> admit_written(pod_id id);
  void remove(pod_id id);
  /// Brings back a pod that is gone, pending: as `fresh` if there is one, or else as it was.
  std::optional<refusal> make_again(pod_id id, const new_pod* fresh = nullptr);
  /// Both of those for a pod that keeps its share of the quotas.
  void reschedule(pod_id id);
  /// Takes the pending pods away from the scheduler for good. They keep their share of the quotas.
  void withdraw_pending();

  /// For the flags and the facts.
  pod_record& edit(pod_id id) { return pods_[id]; }
  /// The pods that have been created, bound or removed since the last call.
  std::vector<pod_id> take_changes() { return std::exchange(changes_, {}); }

  bool has_unsent();
  /// Deletions go first, so that a pending pod may take their room and a new one need not preempt for it. New
  /// pods follow by priority, and then by their place in the input.
  void settle(scheduler_link& scheduler);

  /// Whatever happens to nodes, pods and objects from now on can be taken back. No pod may be created.
  void begin_trial();
  void take_back();

private:
  quota_demand demand_for(const new_pod& added) const;
  std::optional<refusal> admit(const new_pod& added);
  void enter(pod_id id, const std::vector<object_ptr>& claims);
  void leave(pod_id id);
  void come_back(pod_id id, const new_pod& successor);
  new_pod successor_of(pod_id id) const;
  pod_record& change(pod_id id);
  std::vector<pod_ptr> departed() const;
  void show_departures(scheduler_link& scheduler);
  std::vector<pod_ptr> take_unsent_pods();
  void follow(scheduler_writes writes);

  std::shared_ptr<const admission> server_;
  std::vector<node_ptr> nodes_;
  std::set<std::string> dead_nodes_; ///< They are not ready, and neither is a pod that is bound to one.
  std::vector<pod_record> pods_;
  quick_map<std::string, pod_id> pod_names_;
  object_store objects_;
  volume_binder volumes_;
  volume_attacher attacher_; ///< A trial leaves it alone, as that asks only which pods find a node.
  resource_quotas quotas_;
  std::vector<delete_preempted> preempted_;
  std::size_t decisions_ = 0;
  std::vector<pod_id> changes_;
  bool has_samples_; ///< Only then are the next ones kept.
  std::map<pod_id, pod_ptr>
    first_placements_; ///< Of the input's bound pods that have left, if only in a trial.

  bool has_begun_ = false; ///< Until then the scheduler has nothing, and all is unsent.
  cluster_edit unsent_;    ///< Without the new pods.
  std::set<pod_id> unsent_pods_;

  struct trial {
    std::map<std::size_t, node_ptr> nodes;
    std::map<pod_id, pod_record> pods;
    std::size_t preemptions = 0;
  };
  std::optional<trial> trial_;
};

} // namespace usher::model
