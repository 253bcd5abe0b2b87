#pragma once

#include "usher/model/object.hpp"

/// The changes that a scheduler makes to volumes and claims. `amended` defines them, for the holds that
/// anticipate them, for the writes that are repeated on a newer version, and for the cluster in memory.
namespace usher::model {

/// Sets a PersistentVolume aside for a claim.
struct assign_volume {
  claim_reference claim;
};

/// Has a PersistentVolumeClaim provisioned for a node.
struct select_node {
  std::string node;
};

/// Adds a pod to the consumers of a ResourceClaim, which has to have this allocation.
struct reserve_devices {
  claim_consumer pod;
  model::allocation allocation;
  bool may_allocate = false; ///< Whether to give it to a claim that has none, with the finalizer.
};

/// Takes a pod off those consumers.
struct unreserve_devices {
  std::string pod_uid;
};

/// Clears the status of a ResourceClaim that has no consumer but this pod.
struct deallocate_devices {
  std::string pod_uid;
};

using amendment =
  std::variant<assign_volume, select_node, reserve_devices, unreserve_devices, deallocate_devices>;

struct amendment_outcome {
  object_ptr result;   ///< The same pointer if it is in effect already. Null if it is refused.
  std::string refusal; ///< Why it no longer applies.
};

/// `change` has to be one for that kind of object. The result keeps the version.
amendment_outcome amended(const object_ptr& original, const amendment& change);

} // namespace usher::model
