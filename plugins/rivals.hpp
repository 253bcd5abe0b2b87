#pragma once

#include "usher/plugins/framework/obstacle.hpp"

/// The pods that a pending pod competes with, for the plugins that name them to `explain`.
namespace usher::plugins {

/// The pods on the node, followed by the nominees that `pending` has to make way for.
std::vector<model::pod_ptr> rivals_on(const model::pod& pending, const node_info& node);

/// Those among them that pass a test.
pod_places rivals_with(const model::pod& pending, const node_info& node,
                       const std::function<bool(const model::pod&)>& test);

/// Sorted by name, so that an answer does not depend on the order in which pods have come.
std::vector<model::pod_ptr> pods_by_name(const pod_places& pods);

/// An obstacle whose detail is `before`, and then the pods.
obstacle held_by(std::string kind, std::string before, const pod_places& pods, std::vector<edit> ways);

} // namespace usher::plugins
