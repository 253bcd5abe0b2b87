// DynamicResources from Reserve on.

#include "usher/plugins/claim_messages.hpp"
#include "usher/plugins/devices/dynamic_resources.hpp"
#include "usher/plugins/devices/readiness.hpp"

namespace usher::plugins {
namespace {

using model::resource_claim;

/// What Reserve has worked out besides the holds. Most pods have none.
struct binding_terms {
  std::string extended_claim;
  std::vector<model::request_mapping> mappings;
  std::int64_t wait_nanoseconds = 0; ///< Above 0 if there are binding conditions.
};

const binding_terms& terms_of(const placement& where) {
  static const binding_terms none;
  return where.reserved.empty() ? none : where.reserved.as<binding_terms>();
}

model::object_ptr claim_to_create(const model::pod& owner, std::string name,
                                  std::vector<model::device_request> requests) {
  return std::make_shared<const model::object>(
    model::object{.key = {model::resource::resource_claims, owner.namespace_name, std::move(name)},
                  .content = resource_claim{.requests = std::move(requests),
                                            .has_finalizer = true,
                                            .is_for_extended_resources = true},
                  .controller_uid = owner.uid});
}

std::string free_claim_name(const model::pod& pod, std::uint64_t attempt, const node_table& cluster) {
  model::object_key key{model::resource::resource_claims, pod.namespace_name};
  do
    key.name = extended_claim_name(pod, attempt++);
  while (cluster.find(key) != nullptr);
  return key.name;
}

const model::allocation& allocation_in(const model::amend_object& hold) {
  return std::get<model::reserve_devices>(hold.change).allocation;
}

/// For the claim that has the least time left. Zero if none has binding conditions.
model::duration wait_for(std::span<const model::amend_object> holds, model::duration limit,
                         model::timestamp now) {
  std::optional<model::duration> wait;
  for (const auto& each : holds) {
    if (!has_binding_conditions(allocation_in(each)))
      continue;
    const bool is_ready = each.base->as<resource_claim>().allocation && readiness_of(*each.base).is_ready;
    wait = std::min(wait.value_or(limit), is_ready ? limit : time_left(allocation_in(each), limit, now));
  }
  return wait ? std::max(*wait, model::duration{1}) : model::duration::zero();
}

} // namespace

reserve_result dynamic_resources::reserve(const placement& where, const node_table& cluster) const {
  if (where.note.empty() || where.note.as<claim_plan>().empty())
    return {};
  const auto& plan = where.note.as<claim_plan>();
  binding_terms terms;
  auto unallocated = plan.order.claims;
  if (auto spec = plan.extended_claim_on(*cluster.find(where.node)->node); !spec.requests.empty()) {
    terms = {free_claim_name(*where.pod, plan.attempt, cluster), std::move(spec.mappings)};
    unallocated.push_back(claim_to_create(*where.pod, terms.extended_claim, std::move(spec.requests)));
  }
  auto found = where.choice.empty() ? std::vector<model::allocation>{}
                                    : where.choice.as<std::vector<model::allocation>>();
  if (found.size() != unallocated.size())
    return {verdict::error("no devices were found on the chosen node")};

  reserve_result result;
  const auto hold = [&](const model::object_ptr& claim, const model::allocation& given) {
    const auto watched = as_watched(claim);
    result.holds.push_back({watched, model::reserve_devices{{where.pod->name, where.pod->uid},
                                                            given,
                                                            !watched->as<resource_claim>().allocation}});
    if (!is_not_created(*watched))
      result.holds.back().undo = model::unreserve_devices{where.pod->uid};
  };
  for (const auto& claim : plan.allocated)
    hold(claim, *claim->as<resource_claim>().allocation);
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (enabled_.binding_conditions)
      found[i].made_at = std::chrono::floor<std::chrono::seconds>(cluster.time().time_since_epoch()).count();
    hold(unallocated[i], found[i]);
  }
  if (enabled_.binding_conditions)
    terms.wait_nanoseconds = wait_for(result.holds, binding_limit_, cluster.time()).count();
  if (terms.wait_nanoseconds > 0 || !terms.extended_claim.empty())
    result.reserved = state::of(std::move(terms));
  return result;
}

effects dynamic_resources::unreserve(const placement& where) const {
  const auto& claim = terms_of(where).extended_claim;
  return claim.empty() ? effects{} : effects{.writes = {model::delete_extended_claim{where.pod, claim}}};
}

step dynamic_resources::pre_bind(const placement& where) const {
  step result;
  auto& writes = result.effects.writes;
  for (const auto& hold : where.holds) {
    // If the pod is the one consumer already, reserving would leave the version as it is, and a deallocation
    // from an earlier attempt could still commit.
    if (const auto& claim = hold.base->as<resource_claim>();
        claim.consumers.size() == 1 && claim.is_reserved_for(where.pod->uid))
      writes.emplace_back(model::amend_object{hold.base, model::unreserve_devices{where.pod->uid}});
    writes.emplace_back(hold);
  }
  const auto& terms = terms_of(where);
  if (!terms.extended_claim.empty())
    writes.emplace_back(model::name_extended_claim{where.pod, terms.extended_claim, terms.mappings});
  if (terms.wait_nanoseconds > 0) {
    writes.emplace_back(model::record_event{
      model::event_subject::of(*where.pod), model::event_reason::binding_conditions_pending,
      "waiting for binding conditions for device on node " + where.node});
    result.wait = model::duration{terms.wait_nanoseconds};
    result.timeout_error = "device binding timeout";
  }
  return result;
}

review_result dynamic_resources::review(const placement& where, const node_table& cluster) const {
  if (cluster.find(where.node) == nullptr)
    return {verdict::error(not_found("node", where.node))};
  review_result result{verdict{}};
  for (const auto& hold : where.holds) {
    const auto& key = hold.base->key;
    const auto& claim = cluster.objects()[key];
    if (!claim)
      return {verdict::error(not_found("resourceclaim", key.name))};
    if (const auto& given = claim->as<resource_claim>().allocation;
        !given || !given->is_like(allocation_in(hold)))
      return {verdict::error(key.text() + " has been deallocated")};
    auto [is_ready, failure] = readiness_of(*claim);
    if (!failure.empty())
      return {verdict::error(std::move(failure))};
    if (!is_ready)
      result.verdict.reset();
    result.waits_on.push_back(key);
  }
  return result;
}

} // namespace usher::plugins
