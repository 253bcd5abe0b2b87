#pragma once

#include "usher/plugins/extenders/extender.hpp"
#include "usher/plugins/runtime/prepare_attempt.hpp"

/// What is said to an extender, and what it answers. The requests are kube-scheduler's, key for key, and the
/// keys of a reply match in any case. Whatever makes a call fail is thrown as an input_error.
namespace usher::plugins::extender_protocol {

/// Whether the pod is one for this extender.
bool concerns(const extender_config& to, const model::pod& pod);

/// For the filter and prioritize verbs.
std::string ask_about_nodes(const extender_config& to, const model::pod& pod,
                            std::span<const model::node_ptr> nodes);
std::string ask_about_victims(const extender_config& to, const model::pod& pod,
                              std::span<const eviction_plan> plans);
std::string ask_to_bind(const model::pod& pod, const std::string& node);

/// For each of the nodes that were sent. One that is neither passed nor failed is rejected with no reason.
std::vector<verdict> read_verdicts(const extender_config& from, const extender_reply& reply,
                                   std::span<const model::node_ptr> sent);
/// With the extender's weight, and on the plugins' scale.
std::vector<node_query::node_points> read_points(const extender_config& from, const extender_reply& reply);
/// A plan may have no victims.
std::vector<eviction_plan> read_plans(const extender_config& from, const extender_reply& reply,
                                      const node_table& cluster);
/// Throws nothing.
verdict read_binding(const extender_config& from, const extender_reply& reply);

} // namespace usher::plugins::extender_protocol
