#include "usher/explain/simulation/node_pools.hpp"

#include "usher/explain/cluster/drain.hpp"
#include "usher/explain/sandbox/node_copy.hpp"
#include "usher/model/pinned_pods.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace usher::explain {

namespace {

constexpr auto pool_labels = std::to_array<std::string_view>(
  {"karpenter.sh/nodepool", "eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name",
   "cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool", "agentpool",
   "kops.k8s.io/instancegroup", "doks.digitalocean.com/node-pool", "pool", "nodepool", "node-pool",
   "node.kubernetes.io/instance-type"});

model::label_selector selector_in(const std::string& pairs) {
  model::label_set wanted;
  for (std::size_t start = 0; start < pairs.size();) {
    const auto pair = pairs.substr(start, pairs.find(',', start) - start);
    const auto middle = pair.find('=');
    if (middle == pair.npos)
      throw model::input_error{fmt::format("found {} among labels; use KEY=VALUE", model::quoted(pair))};
    wanted.push_back({pair.substr(0, middle), pair.substr(middle + 1)});
    start += pair.size() + 1;
  }
  return model::label_selector::of(wanted);
}

/// A node that is cordoned may have lost some of its daemons.
node_model one_of_each_zone(std::string text, std::span<const model::node_ptr> nodes) {
  std::map<std::string, model::node_ptr> by_zone;
  for (const auto& each : nodes) {
    const auto* zone = zone_of(*each);
    if (auto& chosen = by_zone[zone != nullptr ? *zone : ""];
        !chosen || (chosen->unschedulable && !each->unschedulable))
      chosen = each;
  }
  node_model result{std::move(text)};
  for (auto& [zone, each] : by_zone)
    result.nodes.push_back(std::move(each));
  return result;
}

/// Each stands for the pod that a copy of the node gets.
std::vector<model::pod_record> daemons_on(const model::node& original, const model::cluster_input& cluster) {
  std::vector<model::pod_record> found;
  for (const auto& each : cluster.stored.pods)
    if (stays_with_node(each) && each.is_active() &&
        (each.pod->node_name == original.name || is_pinned_to(*each.pod, original.name)))
      found.push_back(each);
  return found;
}

/// By its template, or by one of its pods if the input lacks that.
std::vector<model::pod_record> daemons_for(const model::node& fresh, const model::cluster_input& cluster) {
  std::map<model::workload_name, model::pod_record> samples;
  for (const auto& each : cluster.stored.pods) {
    if (each.facts.kept_by != model::pod_facts::owner::daemon_set)
      continue;
    const auto [entry, is_new] =
      samples.try_emplace({"DaemonSet", each.pod->namespace_name, each.facts.owner_name}, each);
    if (!is_new)
      continue;
    auto unpinned = as_pending(*each.pod);
    unpinned.spec.affinity.required = {};
    entry->second.pod = std::make_shared<const model::pod>(std::move(unpinned));
  }
  for (const auto& name : cluster.catalog->names()) {
    if (const auto spec = name.kind == "DaemonSet" ? cluster.catalog->spec_of(name) : nullptr) {
      const auto made = model::pod_template{spec, cluster.server}.named(name.name);
      samples[name] = {made.pod, made.facts};
    }
  }
  std::vector<model::pod_record> found;
  for (auto& [name, each] : samples)
    if (daemon_runs_on(*each.pod, fresh))
      found.push_back(std::move(each));
  return found;
}

} // namespace

std::vector<model::node_ptr> nodes_named(const std::string& which, std::span<const model::node_ptr> nodes) {
  std::vector<model::node_ptr> found;
  if (which.find('=') != which.npos) {
    const auto wanted = selector_in(which);
    std::ranges::copy_if(nodes, std::back_inserter(found),
                         [&](const auto& each) { return wanted.matches(each->labels); });
    if (found.empty())
      throw model::input_error{"no node has the label " + model::quoted(which)};
    return found;
  }
  if (const auto named =
        std::ranges::find(nodes, which.substr(which.starts_with("node/") ? 5 : 0), &model::node::name);
      named != nodes.end())
    return {*named};
  std::vector<std::string_view> names;
  names.reserve(nodes.size());
  for (const auto& each : nodes)
    names.emplace_back(each->name);
  throw model::input_error{fmt::format("there is no node {}; {}", model::quoted(which),
                                       model::suggestion(which, names, "see kubectl get nodes"))};
}

const std::string* zone_of(const model::node& node) {
  const auto* zone = find_label(node.labels, model::zone_label);
  return zone != nullptr ? zone : find_label(node.labels, model::beta_zone_label);
}

std::string usual_pool_label(std::span<const model::node_ptr> nodes) {
  const auto* best = std::end(pool_labels);
  for (const auto& each : nodes)
    best = std::find_if(std::begin(pool_labels), best,
                        [&](std::string_view key) { return find_label(each->labels, key) != nullptr; });
  return best != std::end(pool_labels) ? std::string{*best} : "";
}

node_model node_model::like(const std::string& which, std::span<const model::node_ptr> nodes) {
  return one_of_each_zone(which, nodes_named(which, nodes));
}

std::vector<node_model> node_model::of_each_pool(const std::string& label,
                                                 std::span<const model::node_ptr> nodes) {
  std::map<std::string, std::vector<model::node_ptr>> pools;
  for (const auto& each : nodes) {
    const auto* value = find_label(each->labels, label);
    const auto& size = each->allocatable;
    pools[value != nullptr ? '=' + *value
                           : fmt::format("{} {} {} {}", size.cpu, size.memory >> 30, size.scalars.size(),
                                         new_node_like(*each, "")->taints.size())]
      .push_back(each);
  }
  std::vector<node_model> all;
  all.reserve(pools.size());
  for (const auto& [key, members] : pools)
    all.push_back(one_of_each_zone(key.starts_with('=') ? label + key : members.front()->name, members));
  return all;
}

void add_nodes(const node_model& original, std::size_t count, model::cluster_input& cluster) {
  auto& stored = cluster.stored;
  std::unordered_set<std::string> taken;
  for (const auto& each : stored.nodes)
    taken.insert(each->name);
  const auto turns = original.nodes.size();
  for (std::size_t turn = 0; turn < turns; ++turn) {
    const auto& source = *original.nodes[turn];
    const auto daemons = original.belongings ? daemons_for(source, cluster) : daemons_on(source, cluster);
    auto belongings = original.belongings.value_or(stored.objects);
    std::erase_if(belongings, [&](const auto& each) { return !copy_for_node(*each, source.name, ""); });
    for (std::size_t number = 1, left = (count + turns - 1 - turn) / turns; left > 0; ++number) {
      const auto name = fmt::format("{}-new-{}", source.name, number);
      if (taken.contains(name))
        continue;
      --left;
      stored.nodes.push_back(new_node_like(source, name));
      for (const auto& each : belongings)
        stored.objects.push_back(copy_for_node(*each, source.name, name));
      for (auto each : daemons) {
        each.pod = std::make_shared<const model::pod>(copy_for_node(*each.pod, name));
        each.facts.place = 0;
        each.facts.is_unready = each.facts.is_written = false;
        if (stored.pod_names.try_emplace(each.pod->full_name(), stored.pods.size()).second)
          stored.pods.push_back(std::move(each));
      }
    }
  }
}

} // namespace usher::explain
