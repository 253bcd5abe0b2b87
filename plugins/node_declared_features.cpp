#include "usher/plugins/node_declared_features.hpp"

#include "usher/plugins/framework/obstacle.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace usher::plugins {

std::vector<std::string> missing_features(const model::pod& pod, const model::node& node) {
  std::vector<std::string> missing;
  std::ranges::set_difference(pod.spec.rare->node_features, node.declared_features,
                              std::back_inserter(missing));
  return missing;
}

pre_filter_result node_declared_features::pre_filter(const model::pod& pod,
                                                     const node_table& /*cluster*/) const {
  return {is_enabled_ && !pod.spec.rare->node_features.empty() ? verdict{} : verdict::skip()};
}

verdict node_declared_features::filter(const subject& who, const node_info& node) const {
  const auto missing = missing_features(who.pod, *node.node);
  if (!is_enabled_ || missing.empty())
    return {};
  if (!names_missing_)
    return verdict::unresolvable("node(s) didn't match Pod's required features");
  return verdict::unresolvable(fmt::format(
    "node declared features check failed - unsatisfied requirements: {}", fmt::join(missing, ", ")));
}

obstacles node_declared_features::describe_rejection(const subject& who, const node_info& node,
                                                     const verdict& /*answer*/) const {
  const auto& host = node.node->name;
  obstacles found;
  for (const auto& feature : missing_features(who.pod, *node.node))
    found.push_back({"feature " + feature,
                     "does not declare the feature " + feature,
                     {edit::to_node(fmt::format("run a kubelet with {} on {}", feature, host), host,
                                    [feature](model::node& changed) {
                                      auto& declared = changed.declared_features;
                                      declared.insert(std::ranges::lower_bound(declared, feature), feature);
                                    })}});
  return found;
}

} // namespace usher::plugins
