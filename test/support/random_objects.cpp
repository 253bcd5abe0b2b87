#include "usher/test/support/random_objects.hpp"

#include "usher/model/pod_request.hpp"

namespace usher::test {
namespace {

using namespace model;

constexpr std::int64_t mebi = 1 << 20;
constexpr std::int64_t vast = (std::int64_t{1} << 60) + 1;
constexpr auto gpu = "example.com/gpu";

/// Sorted.
std::vector<std::string> random_features(dice& roll) {
  return roll.one_of<std::vector<std::string>>({{"A"}, {"B"}, {"A", "B"}});
}

std::string numbered(const char* stem, int number) {
  return stem + std::to_string(number);
}

taint_effect random_effect(dice& roll) {
  return roll.one_of({taint_effect::no_schedule, taint_effect::prefer_no_schedule,
                      taint_effect::prefer_no_schedule, taint_effect::no_execute});
}

node_selector_term random_term(dice& roll) {
  using enum selector_operator;
  return {.labels = {{roll.one_of<requirement>({{"zone", in, {numbered("z", roll.below(3))}},
                                                {"zone", not_in, {"z0"}},
                                                {"disk", exists, {}},
                                                {"rank", greater_than, {"1"}}})}}};
}

void set_requests(const amounts& wanted, pod& into) {
  auto [request, padded, scored] = request_of({.containers = {{container_role::main, wanted}}});
  into.spec.uses = {request, padded};
  into.spec.scored_request = scored;
  if (!wanted.contains(gpu) && into.spec.rare.held)
    into.spec.rare.edit().extended_requests.clear();
}

void add_requests(dice& roll, pod& into) {
  amounts wanted;
  if (!roll.one_in(6))
    wanted["cpu"] = quantity::of_milli(roll.one_in(8) ? roll.below(3000) : roll.one_of({100, 250, 1000}));
  if (!roll.one_in(6))
    wanted["memory"] = quantity::of_units(roll.one_in(40) ? vast : mebi * roll.one_of({128, 333, 1024}));
  if (roll.one_in(8)) {
    const auto count = roll.one_of({1, 1, 2});
    wanted[gpu] = quantity::of_units(count);
    into.spec.rare.edit().extended_requests.push_back({"main", gpu, count});
  }
  set_requests(wanted, into);
  if (roll.one_in(8))
    into.spec.uses.ports.push_back({roll.one_of({"", "10.0.0.1", "10.0.0.2"}), 80});
}

std::string random_namespace(dice& roll) {
  return roll.one_of({"default", "default", "default", "team"});
}

std::string random_app(dice& roll) {
  return roll.one_of({"web", "web", "db", "cache"});
}

std::string random_key(dice& roll) {
  return std::string{
    roll.one_of<std::string_view>({hostname_label, hostname_label, zone_label, zone_label, "rack"})};
}

label_selector random_selector(dice& roll) {
  using enum selector_operator;
  label_selector result;
  if (!roll.one_in(5))
    result.requirements.push_back(
      {"app", roll.one_in(6) ? not_in : in, {random_app(roll), random_app(roll)}});
  if (roll.one_in(5))
    result.requirements.push_back({"tier", roll.one_of({exists, does_not_exist})});
  return result;
}

affinity_term random_affinity_term(dice& roll, const pod& owner) {
  affinity_term term{roll.one_in(2),   roll.one_in(2),        0,
                     random_key(roll), random_selector(roll), {owner.namespace_name}};
  term.weight = term.is_required ? 0 : roll.one_of({1, 50});
  if (roll.one_in(3)) {
    term.namespaces.resize(roll.below(2));
    term.namespace_selector = roll.one_in(4) ? label_selector{} : label_selector::of({{"env", "prod"}});
  }
  return term;
}

void add_relations(dice& roll, pod& into) {
  auto& spec = into.spec;
  while (roll.one_in(3))
    spec.spread.push_back({random_key(roll), 1 + roll.below(2), roll.one_of({1, 1, 4}), roll.one_in(2),
                           roll.one_in(2), roll.one_in(2), random_selector(roll)});
  while (roll.one_in(3))
    spec.affinity_terms.push_back(random_affinity_term(roll, into));
  if (roll.one_in(2))
    spec.controller = model::object_key{resource::replica_sets, into.namespace_name, random_app(roll)};
  if (roll.one_in(20))
    spec.volume_claims.push_back({"data"});
  if (roll.one_in(20))
    spec.disks.push_back({"disk", roll.one_in(2)});
}

} // namespace

node_ptr random_node(dice& roll, const std::string& name) {
  node result{.name = name, .unschedulable = roll.one_in(15)};
  if (roll.one_in(3))
    result.labels.push_back({"disk", "ssd"});
  result.labels.push_back({"rank", std::to_string(roll.below(4))});
  result.labels.push_back({"zone", numbered("z", roll.below(3))});
  if (!roll.one_in(12))
    result.labels.push_back({std::string{hostname_label}, roll.one_in(12) ? "twin" : name});
  if (!roll.one_in(6))
    result.labels.push_back({std::string{zone_label}, roll.one_of({"a", "a", "b", "b", "c", ""})});
  if (!roll.one_in(6))
    result.labels.push_back({"rack", numbered("r", roll.below(12))});
  while (roll.one_in(4))
    result.taints.push_back({numbered("t", roll.below(3)), "", random_effect(roll)});
  result.allocatable = {.pods = roll.one_of({3, 10, 110, 110}),
                        .cpu = roll.one_in(30) ? 0 : roll.one_of({2000, 4000, 4000, 7910}),
                        .memory =
                          roll.one_in(20) ? vast + mebi * roll.below(400) : mebi * roll.one_of({4096, 8192})};
  if (roll.one_in(4))
    result.allocatable.add(gpu, 1 + roll.below(3));
  for (int image = 0; image < 3; ++image)
    if (roll.one_in(3))
      result.images.push_back({numbered("image:", image), mebi * 700 * (1 + image)});
  if (!roll.one_in(3))
    result.declared_features = random_features(roll);
  return std::make_shared<const node>(std::move(result));
}

node_ptr twin_of(const node& original, const std::string& name) {
  auto twin = original;
  twin.name = name;
  for (auto& [key, value] : twin.labels)
    if (key == hostname_label)
      value = name;
  return std::make_shared<const node>(std::move(twin));
}

pod random_pod(dice& roll, const std::string& name, int node_names) {
  pod result{.name = name, .uid = name, .resource_version = "1"};
  auto& spec = result.spec;
  spec.priority = roll.one_of({0, 0, 0, 5, 10});
  spec.may_preempt = !roll.one_in(8);
  spec.images.push_back(numbered("image:", roll.below(5)));
  if (roll.one_in(6))
    result.spec.rare.edit().volume_images.push_back(numbered("image:", roll.below(5)));
  if (roll.one_in(10))
    result.spec.rare.edit().node_features = random_features(roll);
  add_requests(roll, result);
  while (roll.one_in(3))
    spec.tolerations.push_back(
      {roll.one_in(5) ? "" : numbered("t", roll.below(3)), toleration_operator::exists});
  if (roll.one_in(6))
    spec.node_selector.push_back({"zone", numbered("z", roll.below(4))});
  if (roll.one_in(5))
    spec.affinity.required.terms = {random_term(roll), random_term(roll)};
  else if (roll.one_in(12)) // As a DaemonSet does.
    spec.affinity.required.terms = {
      {.names = {{"metadata.name", selector_operator::in, {numbered("n", roll.below(node_names))}}}}};
  while (roll.one_in(3))
    spec.affinity.preferred.push_back({roll.one_of({1, 30, 100}), random_term(roll)});
  if (roll.one_in(15))
    result.nominated_node = numbered("n", roll.below(node_names));
  result.namespace_name = random_namespace(roll);
  result.started_at = roll.one_of<std::int64_t>({1, 2, INT64_MAX});
  add_relations(roll, result);
  return relabelled(roll, std::move(result));
}

pod relabelled(dice& roll, pod pod) {
  pod.labels.clear();
  if (!roll.one_in(10))
    pod.labels.push_back({"app", random_app(roll)});
  if (roll.one_in(3))
    pod.labels.push_back({"tier", "front"});
  return pod;
}

pod resized(dice& roll, pod pod) {
  amounts wanted;
  wanted["cpu"] = quantity::of_milli(1 + roll.below(900));
  wanted["memory"] = quantity::of_units(1 + roll.below(1500 * mebi));
  set_requests(wanted, pod);
  return pod;
}

object_ptr random_object(dice& roll) {
  const auto make = [&]() -> object {
    const auto space = random_namespace(roll);
    const auto app = random_app(roll);
    switch (roll.below(6)) {
    case 0:
      return {{resource::services, space, app},
              workload{label_selector::of({roll.one_of<label>({{"app", app}, {"tier", "front"}})})}};
    case 1:
      return {{resource::replica_sets, space, app}, workload{random_selector(roll)}};
    case 2:
      return {{resource::disruption_budgets, space, app},
              disruption_budget{random_selector(roll), roll.below(3)}};
    case 3:
      return {{resource::volume_claims, space, "data"},
              volume_claim{roll.one_in(4) ? access_modes{1} : read_write_once_pod}};
    default:
      return {{resource::namespaces, "", space}, namespace_labels{{{"env", roll.one_of({"prod", "dev"})}}}};
    }
  };
  return std::make_shared<const object>(make());
}

} // namespace usher::test
