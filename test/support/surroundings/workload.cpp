#include "usher/test/support/surroundings/workload.hpp"

#include <boost/json/parse.hpp>

namespace usher::test {
namespace json = boost::json;
namespace {

constexpr std::size_t most_crowded_pods = 24;
constexpr int gang_size = 4;

int number_at(const revision& object, std::string_view pointer) {
  return std::stoi(std::string{object.at(pointer)});
}

} // namespace

int cpus_wanted(const revision& pod) {
  return number_at(pod, "/spec/containers/0/resources/requests/cpu");
}

std::map<std::string, int, std::less<>> free_cpus(const object_store& store) {
  std::map<std::string, int, std::less<>> result;
  for (const auto* node : store.list("nodes"))
    result.emplace(node->at("/metadata/name"), number_at(*node, "/status/allocatable/cpu"));
  for (const auto* pod : store.list("pods"))
    if (const auto node = result.find(pod->at("/spec/nodeName")); node != result.end())
      node->second -= cpus_wanted(*pod);
  return result;
}

workload::workload(scene& shared, object_store& store, int preemptors) : scene_(&shared), store_(&store) {
  add_node("roomy", "roomy", 2000);
  add_node("half", "half", gang_size / 2);
  for (int i = 0; i < 3; ++i)
    add_node(fmt::format("crowded-{}", ++names_), "crowded", 6);
  for (int i = 0; i < preemptors; ++i)
    add_pair(fmt::format("pair-{}", i));
  store.put("poddisruptionbudgets", json::parse(R"({
    "metadata": {"namespace": "default", "name": "guard", "generation": 1},
    "spec": {"maxUnavailable": 0, "selector": {"matchLabels": {"role": "guarded"}}},
    "status": {"disruptionsAllowed": 0, "observedGeneration": 1}})"));
  add_gang(false);
  for (int i = 0; i < 10; ++i)
    churn();
}

void workload::add_node(const std::string& name, const std::string& pool, int cpus) {
  store_->put("nodes", json::parse(fmt::format(R"({{
    "metadata": {{"name": "{}", "labels": {{"pool": "{}"}}}}, "spec": {{}},
    "status": {{"allocatable": {{"cpu": "{}", "memory": "64Gi", "pods": "2000"}}}}}})",
                                               name, pool, cpus)));
}

json::value workload::pod(std::string_view role, std::string_view namespace_name, const std::string& pool,
                          int cpus) {
  return json::parse(fmt::format(R"({{
    "metadata": {{"namespace": "{0}", "name": "{1}-{2}", "labels": {{"role": "{1}"}}, "generation": 1,
                  "creationTimestamp": "2026-01-01T00:00:00Z"}},
    "spec": {{"schedulerName": "default-scheduler", "priority": {3}, "nodeSelector": {{"pool": "{4}"}},
              "containers": [{{"name": "main", "image": "main", "resources": {{"requests": {{"cpu": "{5}"}}}}}}]}},
    "status": {{"phase": "Pending"}}}})",
                                 namespace_name, role, ++names_, role == pod_role::preemptor ? 100 : 0, pool,
                                 cpus));
}

/// The guarded pod is the younger, so a scheduler that did not know of the budget would evict it.
void workload::add_pair(const std::string& pool) {
  for (const auto role : {pod_role::guarded, pod_role::unguarded}) {
    const auto node = fmt::format("{}-{}", pool, role);
    add_node(node, pool, 1);
    auto running = pod(role, "default", pool, 1);
    running.at("spec").as_object()["nodeName"] = node;
    running.at("status") = {
      {"phase", "Running"},
      {"startTime", role == pod_role::guarded ? "2026-01-01T02:00:00Z" : "2026-01-01T01:00:00Z"}};
    store_->put("pods", std::move(running));
  }
}

const revision& workload::add_plain_pod(std::string_view namespace_name) {
  return store_->put("pods", pod(pod_role::plain, namespace_name, "roomy", 1));
}

void workload::add_preemptor() {
  store_->put("pods", pod(pod_role::preemptor, "default", fmt::format("pair-{}", preemptors_++), 1));
}

void workload::add_gang(bool fits) {
  const auto name = fmt::format("gang-{}", ++names_);
  if (scene_->has_pod_groups)
    store_->put("podgroups", json::parse(fmt::format(R"({{
      "metadata": {{"namespace": "batch", "name": "{}"}}, "spec": {{"minMember": {}}}, "status": {{}}}})",
                                                     name, gang_size)));
  const auto role = fits || !scene_->has_pod_groups ? pod_role::member : pod_role::surplus;
  for (int i = 0; i < gang_size; ++i) {
    auto member = pod(role, "batch", fits ? "roomy" : "half", 1);
    member.at("metadata").at("labels").as_object()["scheduling.x-k8s.io/pod-group"] = name;
    store_->put("pods", std::move(member));
  }
}

void workload::churn() {
  auto& roll = scene_->roll;
  auto crowd = store_->list("pods");
  std::erase_if(crowd, [](const revision* each) { return each->at(pod_role::pointer) != pod_role::crowded; });
  if (roll.one_in(100)) {
    add_node(fmt::format("crowded-{}", ++names_), "crowded", 3);
  } else if (static_cast<std::size_t>(roll.below(most_crowded_pods)) < crowd.size()) {
    store_->erase("pods", roll.element_of(crowd)->key);
  } else {
    const auto* home = roll.element_of(namespaces);
    store_->put("pods", pod(pod_role::crowded, home, "crowded", 1 + roll.below(4)));
  }
}

void workload::clear_away() {
  for (const auto* each : store_->list("pods"))
    if (each->at("/spec/nodeSelector/pool") == "roomy")
      store_->erase("pods", each->key);
}

} // namespace usher::test
