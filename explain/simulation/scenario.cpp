#include "usher/explain/simulation/scenario.hpp"

#include "usher/explain/manifests/claim_controllers.hpp"
#include "usher/explain/pod/node_copy.hpp"
#include "usher/model/formats/field.hpp"
#include "usher/model/pinned_pods.hpp"
#include "usher/model/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_set>

namespace usher::explain {

namespace {

using owner = model::pod_origin::owner;

[[noreturn]] void refuse_node(const model::manifests& cluster, const std::string& name) {
  std::vector<std::string_view> names;
  names.reserve(cluster.nodes.size());
  for (const auto& each : cluster.nodes)
    names.emplace_back(each->name);
  throw model::input_error{fmt::format("there is no node {}; {}", model::quoted(name),
                                       model::suggestion(name, names, "see kubectl get nodes"))};
}

void tell_of_workloads(const model::manifests& cluster, std::vector<std::string>& story) {
  for (const auto& each : cluster.workloads)
    if (!each.made.empty() || each.replaced > 0)
      story.push_back(fmt::format("{} gets {}{}.", each.text(), model::counted(each.made.size(), "new pod"),
                                  each.replaced > 0 ? fmt::format(", and loses {}", each.replaced) : ""));
}

std::vector<std::string> cordon(const std::string& which, model::manifests& cluster) {
  const auto equals = which.find('=');
  model::label_set wanted;
  for (std::size_t start = 0; equals != which.npos && start < which.size();) {
    const auto pair = which.substr(start, which.find(',', start) - start);
    const auto middle = pair.find('=');
    if (middle == pair.npos)
      throw model::input_error{fmt::format("found {} among labels; use KEY=VALUE", model::quoted(pair))};
    wanted.push_back({pair.substr(0, middle), pair.substr(middle + 1)});
    start += pair.size() + 1;
  }
  std::vector<std::string> names;
  for (auto& each : cluster.nodes) {
    if (equals == which.npos ? each->name != which : !model::label_selector::of(wanted).matches(each->labels))
      continue;
    auto changed = std::make_shared<model::node>(*each);
    if (!std::exchange(changed->unschedulable, true))
      changed->taints.push_back({"node.kubernetes.io/unschedulable"});
    names.push_back(changed->name);
    each = std::move(changed);
  }
  if (names.empty() && equals == which.npos)
    refuse_node(cluster, which);
  if (names.empty())
    throw model::input_error{"no node has the label " + model::quoted(which)};
  return names;
}

/// Returns the pods as they were. One that is being deleted is just gone.
template <class Test>
std::vector<model::pod_ptr> evict(model::manifests& cluster, Test is_left) {
  std::vector<model::pod_ptr> evicted;
  std::vector<model::pod_ptr> unowned;
  for (std::size_t i = 0; i < cluster.pods.size(); ++i) {
    auto& pod = cluster.pods[i];
    const auto kept_by = cluster.origins[i].kept_by;
    if (pod->node_name.empty() || pod->finished || kept_by >= owner::daemon_set || !is_left(pod->node_name))
      continue;
    auto successor = as_pending(*pod);
    successor.finished = pod->terminating;
    successor.was_bound = false;
    if (!pod->terminating)
      evicted.push_back(pod);
    if (!pod->terminating && kept_by == owner::nobody)
      unowned.push_back(pod);
    pod = std::make_shared<const model::pod>(std::move(successor));
  }
  if (!unowned.empty())
    cluster.caveats.push_back("a pod with no controller is placed again here, but would not come back: " +
                              model::listed(unowned, 3));
  return evicted;
}

void warn_of_budgets(std::span<const model::pod_ptr> evicted, model::manifests& cluster) {
  std::unordered_map<std::string_view, std::vector<const model::pod*>> by_namespace;
  for (const auto& each : evicted)
    by_namespace[each->namespace_name].push_back(each.get());
  std::vector<std::string> blocking;
  for (const auto& each : cluster.objects)
    if (const auto* budget = content_of<model::disruption_budget>(each);
        budget != nullptr && budget->disruptions_allowed <= 0 &&
        std::ranges::any_of(by_namespace[each->key.namespace_name],
                            [&](const model::pod* pod) { return budget->selector.matches(pod->labels); }))
      blocking.push_back(each->key.full_name());
  if (!blocking.empty())
    cluster.caveats.push_back("a real drain would wait, as these budgets allow no disruption now: " +
                              model::listed(blocking, 5));
}

/// Its static pods and those of its DaemonSets are there from the start, if they are on its model.
void add_nodes(const scenario::addition& wanted, model::manifests& cluster) {
  const auto found = std::ranges::find(cluster.nodes, wanted.like, &model::node::name);
  if (found == cluster.nodes.end())
    refuse_node(cluster, wanted.like);
  const auto& original = **found;
  std::vector<model::pod_ptr> daemons;
  for (std::size_t i = 0; i < cluster.pods.size(); ++i)
    if (const auto& pod = cluster.pods[i]; cluster.origins[i].kept_by >= owner::daemon_set &&
                                           !pod->finished && !pod->terminating &&
                                           (pod->node_name == wanted.like || is_pinned_to(*pod, wanted.like)))
      daemons.push_back(pod);
  auto belongings = cluster.objects;
  std::erase_if(belongings, [&](const auto& each) { return !copy_for_node(*each, wanted.like, ""); });
  std::unordered_set<std::string> taken;
  for (const auto& each : cluster.nodes)
    taken.insert(each->name);
  std::vector<model::pod_ptr> pods;
  for (std::size_t number = 1, left = wanted.count; left > 0; ++number) {
    const auto name = fmt::format("{}-new-{}", wanted.like, number);
    if (taken.contains(name))
      continue;
    --left;
    cluster.nodes.push_back(new_node_like(original, name));
    for (const auto& each : belongings)
      cluster.objects.push_back(copy_for_node(*each, wanted.like, name));
    for (const auto& each : daemons)
      pods.push_back(std::make_shared<const model::pod>(copy_for_node(*each, name)));
  }
  cluster.pods.insert(cluster.pods.begin(), pods.begin(), pods.end());
  cluster.origins.insert(cluster.origins.begin(), pods.size(), {owner::daemon_set, true});
}

} // namespace

applied_scenario apply_scenario(const scenario& changes, model::manifests& cluster) {
  applied_scenario result;
  tell_of_workloads(cluster, result.story);
  std::set<std::string> drained;
  for (const auto& each : changes.drained)
    for (auto& name : cordon(each, cluster))
      drained.insert(std::move(name));
  if (!drained.empty() || changes.reschedules) {
    auto evicted =
      evict(cluster, [&](const auto& node) { return changes.reschedules || drained.contains(node); });
    release_devices(evicted, cluster.objects);
    renew_ephemeral_volumes(evicted, cluster.objects);
    for (const auto& each : evicted)
      result.came_from[each->full_name()] = each->node_name;
    if (changes.reschedules)
      result.story.push_back(fmt::format("Scheduling {} afresh.", model::counted(evicted.size(), "pod")));
    std::erase_if(evicted, [&](const auto& each) { return !drained.contains(each->node_name); });
    warn_of_budgets(evicted, cluster);
    if (!drained.empty())
      result.story.push_back(fmt::format("Draining {} evicts {}.",
                                         model::listed(std::vector(drained.begin(), drained.end()), 3),
                                         model::counted(evicted.size(), "pod")));
  }
  for (const auto& each : changes.added) {
    add_nodes(each, cluster);
    result.story.push_back(fmt::format("Adding {} like {}.", model::counted(each.count, "node"), each.like));
  }
  return result;
}

} // namespace usher::explain
