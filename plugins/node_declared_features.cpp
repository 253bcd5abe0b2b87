#include "usher/plugins/node_declared_features.hpp"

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

} // namespace usher::plugins
