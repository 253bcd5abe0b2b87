#include "usher/plugins/devices/claim_plan.hpp"

#include "usher/plugins/claim_messages.hpp"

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

} // namespace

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
  if (plan.order.claims.size() > max_claims_to_allocate)
    return verdict::unresolvable(
      fmt::format("usher allocates at most {} resource claims for one pod, and this has {}",
                  max_claims_to_allocate, plan.order.claims.size()));
  if (!plan.order.claims.empty()) {
    plan.shared = cluster.index<device_index>().shared();
    plan.attempt = ++cluster.index<attempt_counter>().last;
  }
  return {};
}

} // namespace usher::plugins
