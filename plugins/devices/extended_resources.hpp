#pragma once

#include "usher/model/write.hpp"
#include "usher/plugins/framework/node_table.hpp"

/// Extended resources that a DeviceClass stands behind. On a node that does not advertise such a resource,
/// the pod gets devices of the class instead, by a ResourceClaim that the scheduler makes for it.
namespace usher::plugins {

struct backed_resource {
  std::string name;
  model::object_ptr device_class;

  /// Whether the node has to meet a request for it with devices.
  bool needs_devices_on(const model::node& node) const { return node.allocatable[name] == 0; }
};

/// Null if there is none. Of several classes with one name for their devices, the newest has it.
model::object_ptr class_behind(const std::string& name, const object_table& objects);

/// Those that the pod requests, by name.
std::vector<backed_resource> backed_resources_of(const model::pod& pod, const object_table& objects);

/// Whether the change may give a resource that the pod requests a class, or take its class away.
bool changes_backing(const model::pod& pod, const object_change& what);

/// The claims that have been made for the pod's extended resources, by name.
std::vector<model::object_ptr> extended_claims_of(const model::pod& pod, const node_table& cluster);

/// What the claim for one pod on one node asks for, and which container gets what.
struct extended_claim_spec {
  std::vector<model::device_request> requests; ///< By name. None if the node needs no devices.
  std::vector<model::request_mapping> mappings;
};

/// With `lends`, an init container uses the devices of the containers that start after it has ended, and the
/// init containers share one request for the rest.
extended_claim_spec extended_claim_for(std::span<const model::extended_request> wanted,
                                       std::span<const backed_resource> backed, const model::node& node,
                                       bool lends);

/// It is as the API server would make it from `generateName`, and differs with each `attempt`. If the pod's
/// name has to be cut, the suffix is long enough to stand for the pod.
std::string extended_claim_name(const model::pod& pod, std::uint64_t attempt);

} // namespace usher::plugins
