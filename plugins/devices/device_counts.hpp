#pragma once

#include "usher/plugins/devices/selector_cache.hpp"
#include "usher/plugins/framework/node_table.hpp"

/// Devices as plain numbers, for rules that need no allocation. `cluster` has to have the claims and classes.
namespace usher::plugins {

struct requested_devices {
  model::named_amounts by_class; ///< In no order. A request with choices counts as its first.
  bool lacks_a_claim = false;    ///< So the counts may grow.

  /// The classes of the requests for all devices that are not allocated yet. Each counts as one above.
  std::vector<std::string> all_of;

  std::int64_t total() const;
};

/// What the pod's ResourceClaims ask for. A claim that pods share counts for each of them.
requested_devices devices_requested_by(const model::pod& pod, const node_table& cluster);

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
