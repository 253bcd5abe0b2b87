#include "usher/explain/pod/obstacles/obstacle.hpp"

#include "usher/explain/pod/node_copy.hpp"
#include "usher/explain/text/words.hpp"

#include <fmt/core.h>

#include <set>

namespace usher::explain {

edit edit::to_pod(std::string text, double cost, std::function<void(model::pod&)> change) {
  return {std::move(text), cost, [change = std::move(change)](model::pod& pod, sandbox&) { change(pod); },
          true};
}

edit edit::to_node(std::string text, const std::string& node, std::function<void(model::node&)> change) {
  return {std::move(text), 2, [node, change = std::move(change)](model::pod&, sandbox& box) {
            auto changed = std::make_shared<model::node>(*box.nodes().find(node)->node);
            change(*changed);
            box.put(std::move(changed));
          }};
}

edit edit::moving(pod_places pods) {
  if (std::ranges::any_of(pods, [](const auto& each) { return belongs_to(*each.first, each.second); }))
    return {};
  std::ranges::sort(pods, {},
                    [](const auto& each) { return std::tie(each.first->namespace_name, each.first->name); });
  std::vector<model::pod_ptr> moved;
  std::set<std::string> nodes;
  for (const auto& [pod, node] : pods) {
    moved.push_back(pod);
    nodes.insert(node);
  }
  return {fmt::format("move {} off {}", listed(moved, 2), listed(std::vector(nodes.begin(), nodes.end()), 2)),
          2 + 0.25 * static_cast<double>(pods.size()),
          [pods](model::pod&, sandbox& box) {
            for (const auto& [pod, node] : pods)
              box.remove(pod->uid, node);
          },
          false, true};
}

std::string first_name_of(const pod_places& pods) {
  return std::ranges::min_element(
           pods, {}, [](const auto& each) { return std::tie(each.first->namespace_name, each.first->name); })
    ->first->full_name();
}

std::vector<model::pod_ptr> inquiry::rivals_on(const plugins::node_info& node) const {
  std::vector<model::pod_ptr> all;
  all.reserve(node.pods.size());
  for (const auto& placed : node.pods)
    all.push_back(placed.pod);
  for (const auto& nominee : node.nominees)
    if (nominee->spec.priority >= pod.spec.priority && nominee->uid != pod.uid)
      all.push_back(nominee);
  return all;
}

pod_places inquiry::rivals_with(const plugins::node_info& node,
                                const std::function<bool(const model::pod&)>& test) const {
  pod_places found;
  for (const auto& each : rivals_on(node))
    if (test(*each))
      found.emplace_back(each, node.node->name);
  return found;
}

} // namespace usher::explain
