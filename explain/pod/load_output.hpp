#pragma once

#include "usher/explain/causes/explanation.hpp"

#include <boost/json/object.hpp>

/// Measured load in an explanation. It has sums and counts, and names no other pod.
namespace usher::explain {

/// Nothing unless the profile has MeasuredLoad.
std::optional<load_explanation> explain_load(const plugins::profile& profile, const model::pod& pod,
                                             const plugins::node_table& cluster);

/// A sentence on the pod's estimate, and a table with a row for each of the nodes.
std::string load_text(const load_explanation& load, std::span<const std::string> nodes);

boost::json::object to_json(const plugins::pod_estimate& estimate);
boost::json::object to_json(const plugins::load_report& report);

} // namespace usher::explain
