#pragma once

#include "usher/plugins/devices/selector_cache.hpp"
#include "usher/plugins/framework/node_table.hpp"

/// Devices as plain numbers, for rules that need no allocation. `cluster` has to have the claims and classes.
namespace usher::plugins {

/// The choice that the claim was allocated for, or else the first.
const model::device_demand& chosen_demand(const model::device_request& request,
                                          const model::resource_claim& claim);

/// Nothing for a request for all devices that is not allocated yet. It is 0 for one with admin access.
std::optional<std::int64_t> device_count_of(const model::device_demand& demand,
                                            const model::resource_claim& claim);

/// The position of the first choice that the pod may have. See `rare_spec::skipped_choices`.
inline std::size_t first_choice_for(const model::pod& pod, const model::device_request& request) {
  return std::min<std::size_t>(pod.spec.rare->skipped_choices, request.choices.size() - 1);
}

/// Of any request in the pod's claims that is not allocated. It is at least 1.
std::size_t most_choices_of(const model::pod& pod, const node_table& cluster);

/// The fewest that the pod's ResourceClaims could take. A claim that pods share counts for each of them.
std::int64_t devices_requested_by(const model::pod& pod, const node_table& cluster);

struct device_count {
  std::int64_t all = 0;
  std::int64_t in_use = 0;
};

/// Of any class, in the slices that name this node.
device_count count_devices_on(const node_info& node);

/// Whether that count says how many the node can give: it reaches no others, and none of them can be shared.
bool has_countable_devices(const node_info& node, const node_table& cluster);

/// Whether the pod has claims, or asks for an extended resource that only devices could meet on this node.
bool may_need_devices(const model::pod& pod, const model::node& node);

/// How many of the node's own devices each DeviceClass selects. A device that a selector fails on does not
/// count.
std::vector<std::pair<const model::object*, std::int64_t>> count_devices_by_class(const node_info& node,
                                                                                  const node_table& cluster,
                                                                                  cel::dialect spoken,
                                                                                  selector_cache& selectors);

} // namespace usher::plugins
