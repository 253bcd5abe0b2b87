#include "usher/plugins/devices/claim_plan.hpp"

#include "usher/plugins/claim_messages.hpp"
#include "usher/plugins/devices/device_counts.hpp"
#include "usher/plugins/devices/readiness.hpp"
#include "usher/plugins/devices/taint_rules.hpp"
#include "usher/plugins/indexes/refused_choices.hpp"

#include <fmt/core.h>

namespace usher::plugins {
namespace {

using model::resource;

struct attempt_counter final : table_index {
  std::uint64_t last = 0;
};

const model::object_ptr& claim_of(const model::pod& pod, const model::claim_use& use,
                                  const object_table& objects) {
  return objects[{resource::resource_claims, pod.namespace_name, use.name}];
}

verdict add_to_order(const model::object_ptr& source, const object_table& objects,
                     const device_features& enabled, device_order& order) {
  const auto& claim = source->as<model::resource_claim>();
  if (!claim.unreadable.empty())
    return verdict::unresolvable(
      fmt::format("usher cannot read the {}: {}", source->key.text(), claim.unreadable));
  for (const auto& [choices, is_prioritized] : claim.requests) {
    if (const auto& name = choices.front().name; is_prioritized && !enabled.prioritized_lists)
      return verdict::unresolvable(fmt::format(
        "resource claim {}, request {}: has subrequests, but the DRAPrioritizedList feature is disabled",
        source->key.full_name(), name.substr(0, name.find('/'))));
    for (const auto& demand : choices) {
      if (demand.derives_attributes)
        return verdict::unresolvable(
          fmt::format("resource claim {}, request {}: usher does not support derivedAttributes",
                      source->key.full_name(), demand.name));
      const auto& found = objects[{resource::device_classes, "", demand.class_name}];
      if (!found)
        return verdict::unresolvable(
          fmt::format("request {}: device class {} does not exist", demand.name, demand.class_name));
      if (std::ranges::find(order.classes, found) == order.classes.end())
        order.classes.push_back(found);
    }
  }
  order.claims.push_back(source);
  return {};
}

std::size_t most_devices_for(const device_order& order) {
  constexpr std::int64_t whole_claim = model::max_allocated_devices;
  std::size_t sum = 0;
  for (const auto& claim : order.claims) {
    std::int64_t own = 0;
    for (const auto& request : claim->as<model::resource_claim>().requests) {
      std::int64_t largest = 1;
      for (const auto& demand : request.choices)
        largest = std::max(largest, std::min(demand.count.value_or(whole_claim), whole_claim));
      own += largest;
    }
    sum += std::min(own, whole_claim);
  }
  return sum;
}

void plan_extended_resources(const model::pod& pod, const node_table& cluster, claim_plan& plan) {
  auto backed = backed_resources_of(pod, cluster.objects());
  if (backed.empty())
    return;
  auto& extended = plan.extended;
  for (auto& claim : extended_claims_of(pod, cluster)) {
    if (!pod.was_bound) {
      extended.leftovers.push_back(claim->key.name);
    } else if (const auto& own = claim->as<model::resource_claim>();
               own.allocation && own.is_reserved_for(pod.uid)) {
      plan.allocated.push_back(std::move(claim));
      return;
    }
  }
  for (const auto& [name, amount] : pod.spec.uses.request.scalars)
    if (model::may_be_devices(name) && std::ranges::count(backed, name, &backed_resource::name) == 0)
      extended.unbacked.push_back(name);
  for (const auto& each : backed)
    if (std::ranges::count(plan.order.classes, each.device_class) == 0)
      plan.order.classes.push_back(each.device_class);
  extended.backed = std::move(backed);
  extended.requests = pod.spec.rare->extended_requests;
  extended.namespace_name = pod.namespace_name;
  extended.pod = pod.uid;
}

void plan_refused_choices(const model::pod& pod, const node_table& cluster, claim_plan& plan) {
  const auto* by_policy = pod.job() != nullptr ? cluster.index_if_built<refused_choices>() : nullptr;
  for (std::size_t i = 0; i < plan.order.claims.size(); ++i) {
    const auto& claim = *plan.order.claims[i];
    auto names = by_policy != nullptr ? by_policy->in(pod, claim.key.name) : std::vector<std::string>{};
    for (const auto& request : claim.as<model::resource_claim>().requests)
      for (std::size_t choice = 0; choice < first_choice_for(pod, request); ++choice)
        names.push_back(request.choices[choice].name);
    if (!names.empty()) {
      plan.refused.resize(i + 1);
      plan.refused[i] = std::move(names);
    }
  }
}

model::object_ptr without_choices(const model::object& claim, std::span<const std::string> names) {
  auto copy = std::make_shared<model::object>(claim);
  for (auto& request : std::get<model::resource_claim>(copy->content).requests)
    std::erase_if(request.choices,
                  [&](const auto& each) { return std::ranges::count(names, each.name) > 0; });
  return copy;
}

bool is_past_preparing(const model::object& claim, model::duration limit, model::timestamp now) {
  const auto [is_ready, failure] = readiness_of(claim);
  return !failure.empty() || (!is_ready && time_left(*claim.as<model::resource_claim>().allocation, limit,
                                                     now) == model::duration::zero());
}

} // namespace

device_order claim_plan::order_on(const model::node& node) const {
  auto whole = order;
  for (std::size_t i = 0; i < refused.size(); ++i)
    whole.claims[i] = without_choices(*whole.claims[i], refused[i]);
  // Errors name it as kube-scheduler's do. With the pod's uid, the shares of different pods differ.
  if (auto requests = extended_claim_on(node).requests; !requests.empty())
    whole.claims.push_back(std::make_shared<const model::object>(
      model::object{{resource::resource_claims, extended.namespace_name, "<extended-resources>"},
                    model::resource_claim{.requests = std::move(requests)},
                    extended.pod}));
  return whole;
}

std::string claim_plan::demand() const {
  auto bytes = model::wire::encode(order.claims.size(), order.taint_rules, extended.requests, refused);
  for (const auto& claim : order.claims) {
    model::wire::put(bytes, claim->as<model::resource_claim>().requests);
    model::wire::put(bytes, claim->as<model::resource_claim>().constraints);
  }
  for (const auto& each : order.classes)
    model::wire::put(bytes, each->as<model::device_class>().selectors);
  for (const auto& each : extended.backed)
    bytes += model::wire::encode(each.name, each.device_class->key.name);
  return bytes;
}

verdict check_claims(const model::pod& pod, const object_table& objects) {
  for (const auto& use : pod.spec.resource_claims) {
    if (use.is_awaited)
      return verdict::unresolvable(
        fmt::format(R"(pod "{}": ResourceClaim not created yet)", pod.full_name()));
    const auto& claim = claim_of(pod, use, objects);
    if (!claim)
      return verdict::unresolvable(
        fmt::format(R"(could not find ResourceClaim "{}/{}")", pod.namespace_name, use.name));
    if (claim->terminating)
      return verdict::unresolvable(being_deleted("resourceclaim", use.name));
    if (use.is_generated && claim->controller_uid != pod.uid)
      return verdict::unresolvable(not_owned("ResourceClaim", *claim, pod));
  }
  return {};
}

verdict plan_claims(const model::pod& pod, const node_table& cluster, claim_plan& plan) {
  if (auto answer = check_claims(pod, cluster.objects()); !answer.passed())
    return answer;
  for (const auto& use : pod.spec.resource_claims) {
    const auto& claim = claim_of(pod, use, cluster.objects());
    if (claim->as<model::resource_claim>().allocation)
      plan.allocated.push_back(claim);
    else if (auto answer = add_to_order(claim, cluster.objects(), plan.enabled, plan.order); !answer.passed())
      return answer;
  }
  if (const auto most = most_devices_for(plan.order); most > max_devices_to_allocate)
    return verdict::unresolvable(fmt::format(
      "usher allocates at most {} devices for one pod, and this may take {}", max_devices_to_allocate, most));
  if (pod.spec.rare.held)
    plan_refused_choices(pod, cluster, plan);
  if (plan.enabled.extended_resources)
    plan_extended_resources(pod, cluster, plan);
  for (const auto& claim : plan.allocated)
    if (plan.enabled.binding_conditions &&
        is_past_preparing(*claim, model::duration{plan.binding_limit_nanoseconds}, cluster.time()))
      plan.unprepared.push_back(claim->key.name);
  if (plan.needs_devices()) {
    if (plan.enabled.taint_rules)
      plan.order.taint_rules = taint_rules_in_force(cluster.objects());
    plan.shared = cluster.index<device_index>().shared();
    plan.attempt = ++cluster.index<attempt_counter>().last;
  }
  return {};
}

} // namespace usher::plugins
