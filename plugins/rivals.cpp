#include "usher/plugins/rivals.hpp"

#include <algorithm>

namespace usher::plugins {

std::vector<model::pod_ptr> rivals_on(const model::pod& pending, const node_info& node) {
  std::vector<model::pod_ptr> all;
  all.reserve(node.pods.size());
  for (const auto& placed : node.pods)
    all.push_back(placed.pod);
  for (const auto& nominee : node.nominees)
    if (nominee->spec.priority >= pending.spec.priority && nominee->uid != pending.uid)
      all.push_back(nominee);
  return all;
}

pod_places rivals_with(const model::pod& pending, const node_info& node,
                       const std::function<bool(const model::pod&)>& test) {
  pod_places found;
  for (const auto& each : rivals_on(pending, node))
    if (test(*each))
      found.emplace_back(each, node.node->name);
  return found;
}

std::string first_name_of(const pod_places& pods) {
  return std::ranges::min_element(
           pods, {}, [](const auto& each) { return std::tie(each.first->namespace_name, each.first->name); })
    ->first->full_name();
}

} // namespace usher::plugins
