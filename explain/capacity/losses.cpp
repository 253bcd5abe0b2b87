#include "usher/explain/capacity/losses.hpp"

#include "usher/explain/text/cause_in.hpp"
#include "usher/model/words.hpp"

#include <fmt/core.h>

namespace usher::explain {

namespace {

/// The positions of their nodes, by name.
std::map<std::string, std::vector<std::size_t>> domains_of(const std::string& domain,
                                                           std::span<const model::node_ptr> nodes) {
  std::map<std::string, std::vector<std::size_t>> found;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (domain == "node")
      found["Node " + nodes[i]->name].push_back(i);
    else if (const auto* value = domain == "zone" ? zone_of(*nodes[i]) : find_label(nodes[i]->labels, domain))
      found[(domain == "zone" ? "Zone " : domain + '=') + *value].push_back(i);
  }
  if (found.empty())
    throw model::input_error{fmt::format("no node has the label {}; use zone, node, or the key of a label",
                                         model::quoted(domain == "zone" ? model::zone_label : domain))};
  return found;
}

/// Not even a pod that tolerates every taint can start there.
model::node_ptr unreachable(const model::node& original) {
  auto lost = std::make_shared<model::node>(original);
  lost->taints.push_back({"node.kubernetes.io/unreachable"});
  lost->allocatable.pods = 0;
  return lost;
}

} // namespace

std::vector<loss> lose_each(const std::string& domain, model::cluster_state& cluster,
                            model::scheduler_link& scheduler, const pending_message& message_of) {
  std::unordered_map<std::string, std::vector<model::pod_id>> on_node;
  for (model::pod_id id = 0; id < cluster.pods().size(); ++id)
    if (cluster[id].is_active() && !stays_with_node(cluster[id]))
      on_node[cluster[id].pod->node_name].push_back(id);
  std::vector<loss> all;
  for (const auto& [name, positions] : domains_of(domain, cluster.nodes())) {
    cluster.begin_trial();
    std::map<model::pod_id, std::optional<model::refusal>> moved;
    const auto make_again = [&](model::pod_id id) { moved[id] = cluster.make_again(id); };
    std::vector<model::pod_id> lost;
    for (const auto i : positions) {
      cluster.replace_node(i, unreachable(*cluster.nodes()[i]));
      for (const auto id : on_node[cluster.nodes()[i]->name])
        cluster.remove(lost.emplace_back(id));
    }
    std::ranges::for_each(lost, make_again);
    for (auto victims = cluster.preempted().size(); cluster.has_unsent();) {
      cluster.settle(scheduler);
      for (; victims < cluster.preempted().size(); ++victims)
        if (const auto id = cluster.find_pod(cluster.preempted()[victims].pod->full_name());
            id && !cluster[*id].pod->terminating &&
            cluster[*id].facts.kept_by == model::pod_facts::owner::controller)
          make_again(*id);
    }
    auto& own = all.emplace_back(loss{name, positions.size(), moved.size()});
    for (const auto& [id, refused] : moved) {
      if (!refused && !cluster[id].is_pending())
        continue;
      own.pending.push_back(cluster[id].pod);
      if (own.message.empty())
        own.message = refused ? refused->message : message_of(*cluster[id].pod);
    }
    cluster.take_back();
  }
  cluster.settle(scheduler);
  return all;
}

std::optional<problem> problem_in(const loss& tried) {
  if (tried.pending.empty())
    return std::nullopt;
  return problem{"NodeLoss", tried.name,
                 fmt::format("without it, {} {} pending: {}", model::listed(tried.pending, 2),
                             tried.pending.size() == 1 ? "is" : "are", cause_in(tried.message)),
                 tried.pending.size()};
}

} // namespace usher::explain
