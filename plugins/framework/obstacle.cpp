#include "usher/plugins/framework/obstacle.hpp"

#include "usher/model/pinned_pods.hpp"
#include "usher/model/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace usher::plugins {

edit edit::to_pod(std::string text, double cost, std::function<void(model::pod&)> alter) {
  return {std::move(text), cost,
          [alter = std::move(alter)](model::pod& pod, editable_cluster&) { alter(pod); }, true};
}

edit edit::to_node(std::string text, const std::string& node, std::function<void(model::node&)> alter) {
  return {std::move(text), 2, [node, alter = std::move(alter)](model::pod&, editable_cluster& cluster) {
            const auto* row = cluster.nodes().find(node);
            if (row == nullptr)
              return;
            auto changed = std::make_shared<model::node>(*row->node);
            alter(*changed);
            cluster.put(std::move(changed));
          }};
}

edit edit::moving(pod_places pods) {
  if (std::ranges::any_of(pods, [](const auto& each) { return belongs_to(*each.first, each.second); }))
    return {.moves_pods = true};
  std::ranges::sort(pods, {},
                    [](const auto& each) { return std::tie(each.first->namespace_name, each.first->name); });
  std::vector<model::pod_ptr> moved;
  std::set<std::string> nodes;
  for (const auto& [pod, node] : pods) {
    moved.push_back(pod);
    nodes.insert(node);
  }
  return {fmt::format("move {} off {}", model::listed(moved, 2),
                      model::listed(std::vector(nodes.begin(), nodes.end()), 2)),
          2 + 0.25 * static_cast<double>(pods.size()),
          [pods](model::pod&, editable_cluster& cluster) {
            for (const auto& [pod, node] : pods)
              cluster.remove(pod->uid, node);
          },
          false,
          true,
          pods};
}

} // namespace usher::plugins
