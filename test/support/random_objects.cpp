#include "usher/support/random_objects.hpp"

#include "usher/model/pod_request.hpp"

namespace usher::test {
namespace {

using namespace model;

constexpr std::int64_t mebi = 1 << 20;
constexpr std::int64_t vast = (std::int64_t{1} << 60) + 1;
constexpr auto gpu = "example.com/gpu";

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

void add_requests(dice& roll, pod_spec& into) {
  amounts wanted;
  if (!roll.one_in(6))
    wanted["cpu"] = quantity::of_milli(roll.one_in(8) ? roll.below(3000) : roll.one_of({100, 250, 1000}));
  if (!roll.one_in(6))
    wanted["memory"] = quantity::of_units(roll.one_in(40) ? vast : mebi * roll.one_of({128, 333, 1024}));
  if (roll.one_in(8))
    wanted[gpu] = quantity::of_units(1);
  auto [request, padded, scored] = request_of({.containers = {{container_role::main, wanted}}});
  into.uses = {request, padded};
  into.scored_request = scored;
  if (roll.one_in(8))
    into.uses.ports.push_back({roll.one_of({"", "10.0.0.1", "10.0.0.2"}), 80});
}

} // namespace

node_ptr random_node(dice& roll, const std::string& name) {
  node result{.name = name, .unschedulable = roll.one_in(15)};
  if (roll.one_in(3))
    result.labels.push_back({"disk", "ssd"});
  result.labels.push_back({"rank", std::to_string(roll.below(4))});
  result.labels.push_back({"zone", numbered("z", roll.below(3))});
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
  return std::make_shared<const node>(std::move(result));
}

pod random_pod(dice& roll, const std::string& name, int node_names) {
  pod result{.name = name, .uid = name, .resource_version = "1"};
  auto& spec = result.spec;
  spec.priority = roll.one_of({0, 0, 0, 10});
  spec.images.push_back(numbered("image:", roll.below(5)));
  add_requests(roll, spec);
  while (roll.one_in(3))
    spec.tolerations.push_back(
      {roll.one_in(5) ? "" : numbered("t", roll.below(3)), toleration_operator::exists});
  if (roll.one_in(6))
    spec.node_selector.push_back({"zone", numbered("z", roll.below(4))});
  if (roll.one_in(5))
    spec.affinity.required = {random_term(roll), random_term(roll)};
  else if (roll.one_in(12)) // As a DaemonSet does.
    spec.affinity.required = {
      {.names = {{"metadata.name", selector_operator::in, {numbered("n", roll.below(node_names))}}}}};
  while (roll.one_in(3))
    spec.affinity.preferred.push_back({roll.one_of({1, 30, 100}), random_term(roll)});
  if (roll.one_in(15))
    result.nominated_node = numbered("n", roll.below(node_names));
  return result;
}

} // namespace usher::test
