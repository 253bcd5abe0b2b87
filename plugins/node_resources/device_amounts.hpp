#pragma once

#include "usher/plugins/devices/extended_resources.hpp"
#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/node_points.hpp"
#include "usher/plugins/indexes/node_local/device_index.hpp"
#include "usher/plugins/node_resources/scored_resources.hpp"

/// From 1.35, a score counts the devices that stand in for an extended resource on a node without it.
namespace usher::plugins {

/// The PreScore note for that. It is empty if no class is behind a resource that counts for this pod.
state note_device_amounts(const model::pod& pod, const scored_resources& scored, const node_table& cluster,
                          const device_features& enabled);

/// What a node has of a resource, and how much of that is taken.
struct resource_amount {
  std::int64_t allocatable = 0;
  std::int64_t used = 0;
};

/// `advertised` is by the Node and its pods, and is the answer unless the subject's note has devices count.
resource_amount device_amount_of(const subject& who, const node_info& node, std::string_view resource,
                                 resource_amount advertised);

/// For a score that reads the pod's amounts of the `scored` resources, and such a note.
signature amounts_signature(const std::vector<std::int64_t>& amounts, const state& note);

} // namespace usher::plugins
