#pragma once

#include "usher/plugins/framework/node_points.hpp"
#include "usher/plugins/indexes/node_local/reach_index.hpp"

/// The rules of VolumeBinding: what a pod's claims need, and what they would get on one node.
namespace usher::plugins {

/// Where a bound claim can be used.
struct bound_claim {
  bool volume_exists = false;
  model::node_selector nodes;
  std::shared_ptr<const model::migrated_affinity> migrated;
};

/// Where a volume can be made for a claim.
struct provisioning_terms {
  model::node_selector nodes{
    std::vector<model::node_selector_term>{}}; ///< None, if its class makes no volumes.
  bool needs_room = false;
  std::vector<model::object_ptr> shared_room; ///< The capacities that are large enough, by name.
  reach_index room_by_reach;
};

/// A claim that waits for its first consumer.
struct waiting_claim {
  std::string name;
  model::volume_claim wanted;
  /// The shared volumes that may become its own. A node's local objects have the local ones.
  std::vector<model::object_ptr> volumes;
  bool is_set_aside = false; ///< Then `volumes` has just that one, and no other will do.
  provisioning_terms provisioning;
  /// Its volume is about to be made for another pod's node, and is for many. A member of a gang may go
  /// anywhere and wait for it. Tied to that node, the gang would never fit, and so the volume would never be
  /// made.
  bool follows_another = false;
  reach_index volumes_by_reach;
};

struct volume_plan {
  std::vector<bound_claim> bound;
  std::vector<std::string> bound_volumes; ///< Their names.
  std::vector<waiting_claim> waiting;     ///< In the order in which they are served.
};

/// Fills `plan`, or says why the pod can go nowhere yet.
verdict plan_volumes(const model::pod& pod, const node_table& cluster, volume_plan& plan);

struct volume_match {
  struct pairing {
    const waiting_claim* claim = nullptr;
    const model::object* volume = nullptr;         ///< Null if one is to be provisioned.
    const model::storage_capacity* room = nullptr; ///< For that, if its driver reports any.
  };

  plugins::verdict verdict;
  std::uint8_t reason_bits = 0;  ///< Equal for equal verdicts, and below 16.
  std::vector<pairing> pairings; ///< They point into the plan and the node.
};

volume_match match_volumes(const volume_plan& plan, const node_info& node);

/// Whether a node can use a volume with this affinity.
bool reaches(const node_info& node, const model::node_selector& nodes,
             const model::migrated_affinity* migrated);

/// Whether a free volume suits a claim, wherever it is.
bool suits(const model::persistent_volume& volume, const model::volume_claim& claim);

} // namespace usher::plugins
