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

std::vector<model::pod_ptr> pods_by_name(const pod_places& pods) {
  std::vector<model::pod_ptr> sorted;
  sorted.reserve(pods.size());
  for (const auto& [pod, node] : pods)
    sorted.push_back(pod);
  std::ranges::sort(sorted, {}, [](const auto& each) { return std::tie(each->namespace_name, each->name); });
  return sorted;
}

obstacle held_by(std::string kind, std::string before, const pod_places& pods, std::vector<edit> ways) {
  return {.kind = std::move(kind),
          .ways = std::move(ways),
          .detail_for = [before = std::move(before), holders = pods_by_name(pods)](const audience& reader) {
            return before + reader.listed(holders, 1);
          }};
}

} // namespace usher::plugins
