#include "usher/test/support/simulation/workload_keeper.hpp"

#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"

#include <fmt/core.h>

namespace usher::test {
namespace {

using readiness = model::move_facts::readiness;

model::move_facts& facts_to_edit(model::pod& pod) {
  return pod.details.edit().moves.edit();
}

bool is_ready_pod(const model::pod_ptr& pod) {
  return pod->details->moves->ready == readiness::ready;
}

} // namespace

plugins::profiles_ptr rebalancing_with(std::string_view args) {
  return profile_of(fmt::format("plugins: {{multiPoint: {{enabled: [{{name: Rebalancing}}]}}}}, "
                                "pluginConfig: [{{name: Rebalancing, args: {{{}}}}}]",
                                args));
}

void workload_keeper::add(const std::string& name, workload terms, const std::vector<std::string>& nodes) {
  terms.replicas = static_cast<std::int32_t>(nodes.size());
  workloads[name] = std::move(terms);
  publish(name);
  for (const auto& node : nodes)
    create(name, fmt::format("{}-{}", name, workloads[name].made++), node);
  sync_budgets();
}

void workload_keeper::publish(const std::string& name) {
  const auto& terms = workloads.at(name);
  models_[name] =
    a_pod{}
      .labels("app: " + name)
      .requests(terms.requests)
      .spec(terms.spec)
      .with(fmt::format(
        "metadata: {{ownerReferences: [{{apiVersion: apps/v1, kind: {}, name: {}, controller: true}}]}}",
        terms.kind, name))
      .decoded({.kept = {.pod_details = true, .move_facts = true}});
  cluster_.edit({.objects = {plugins::make_owner(terms.kind, "default", name,
                                                 {.parent = terms.parent,
                                                  .replicas = terms.replicas,
                                                  .min_ready_seconds = terms.min_ready_seconds,
                                                  .model = models_[name]})}});
}

void workload_keeper::create(const std::string& app, const std::string& name, const std::string& node) {
  auto made = std::make_shared<model::pod>(*models_.at(app));
  made->name = name;
  made->uid = fmt::format("{}/{}", name, ++uids_);
  made->node_name = node;
  facts_to_edit(*made).ready = node.empty() ? readiness::unknown : readiness::ready;
  cluster_.edit({.pods = {pods[name] = made}});
}

void workload_keeper::change(const std::string& name, const std::function<void(model::pod&)>& edit) {
  auto changed = std::make_shared<model::pod>(*pods.at(name));
  edit(*changed);
  cluster_.edit({.pods = {pods[name] = changed}});
}

std::vector<model::pod_ptr> workload_keeper::active_pods_of(const std::string& app) const {
  std::vector<model::pod_ptr> found;
  for (const auto& [name, pod] : pods)
    if (pod->details->moves->owner_name == app && !pod->terminating)
      found.push_back(pod);
  return found;
}

int workload_keeper::allowed_disruptions(const std::string& app) const {
  const auto& terms = workloads.at(app);
  const auto ready = static_cast<int>(std::ranges::count_if(active_pods_of(app), is_ready_pod));
  return terms.max_unavailable ? std::max(0, ready - terms.replicas + *terms.max_unavailable) : INT32_MAX;
}

model::write_result workload_keeper::evict(const model::pod_ptr& pod) {
  if (pod->terminating)
    return {201};
  if (allowed_disruptions(pod->details->moves->owner_name) == 0)
    return {429, "Cannot evict pod as it would violate the pod's disruption budget."};
  evicted.push_back(pod);
  change(pod->name, [](model::pod& leaving) { leaving.terminating = true; });
  return {201};
}

model::write_result workload_keeper::store(const model::store_moves& what) {
  if (!what.resource_version.empty() && what.resource_version != stored.resource_version)
    return {409, "the object has been modified"};
  if (what.resource_version == stored.resource_version)
    stored = {std::to_string(++stored_versions_), what.moves};
  return apply(model::read_moves{what.place});
}

model::write_result workload_keeper::apply(const model::write& what) {
  if (std::holds_alternative<model::read_moves>(what))
    return stored.resource_version.empty()
             ? model::write_result{404, "no such ConfigMap"}
             : model::write_result{.status = 200,
                                   .moves = std::make_shared<const model::moves_config_map>(stored)};
  if (const auto* moves = std::get_if<model::store_moves>(&what))
    return store(*moves);
  if (const auto* eviction = std::get_if<model::evict_pod>(&what)) {
    const auto found = pods.find(eviction->pod->name);
    if (found == pods.end() || found->second->uid != eviction->pod->uid)
      return {found == pods.end() ? 404 : 409, "no such pod"};
    return evict(model::pod_ptr{found->second});
  }
  auto result = cluster_.apply(what);
  if (const auto* binding = std::get_if<model::bind_pod>(&what);
      binding != nullptr && result.succeeded() && pods.contains(binding->pod->name)) {
    auto bound = std::make_shared<model::pod>(*pods[binding->pod->name]);
    bound->node_name = binding->node;
    pods[bound->name] = bound;
  }
  return result;
}

void workload_keeper::sync_replicas() {
  for (auto& [app, terms] : workloads) {
    auto own = active_pods_of(app);
    std::ranges::stable_sort(own, std::greater{}, is_ready_pod);
    for (; std::ssize(own) > terms.replicas && terms.kind != "StatefulSet"; own.pop_back()) {
      if (own.back()->node_name.empty())
        cluster_.edit({.deleted_pods = {pods.extract(own.back()->name).mapped()->full_name()}});
      else
        change(own.back()->name, [](model::pod& leaving) { leaving.terminating = true; });
    }
    for (auto count = std::ssize(own); count < terms.replicas && terms.kind != "StatefulSet"; ++count)
      create(app, fmt::format("{}-{}", app, terms.made++), "");
    for (int ordinal = 0; ordinal < terms.replicas && terms.kind == "StatefulSet"; ++ordinal)
      if (const auto name = fmt::format("{}-{}", app, ordinal); !pods.contains(name))
        create(app, name, "");
  }
}

void workload_keeper::end_terminating_pods() {
  std::erase_if(pods, [&](const auto& each) {
    if (each.second->terminating)
      cluster_.edit({.deleted_pods = {each.second->full_name()}});
    return each.second->terminating;
  });
}

void workload_keeper::start_bound_pods() {
  for (const auto& [name, pod] : pods)
    if (!pod->node_name.empty() && !pod->terminating && !is_ready_pod(pod))
      change(name, [](model::pod& started) { facts_to_edit(started).ready = readiness::ready; });
}

void workload_keeper::sync_budgets() {
  for (const auto& [app, terms] : workloads) {
    const auto allowed = allowed_disruptions(app);
    if (terms.max_unavailable &&
        std::exchange(published_budgets_.try_emplace(app, -1).first->second, allowed) != allowed)
      cluster_.edit(
        {.objects = {an_object(
           "PodDisruptionBudget", app,
           fmt::format("spec: {{selector: {{matchLabels: {{app: {}}}}}}}, status: {{disruptionsAllowed: {}}}",
                       app, allowed))}});
  }
}

void workload_keeper::do_everything() {
  sync_replicas();
  end_terminating_pods();
  start_bound_pods();
  sync_budgets();
}

std::map<std::string, int> workload_keeper::placement(std::string_view app) const {
  std::map<std::string, int> counts;
  for (const auto& [name, pod] : pods)
    if (!pod->terminating && (app.empty() || pod->details->moves->owner_name == app))
      ++counts[pod->node_name];
  return counts;
}

} // namespace usher::test
