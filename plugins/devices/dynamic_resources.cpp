#include "usher/plugins/devices/dynamic_resources.hpp"

#include "usher/plugins/devices/node_searches.hpp"
#include "usher/plugins/framework/filter_node.hpp"

namespace usher::plugins {
namespace {

using model::resource;
using model::resource_claim;
using allocations = std::vector<model::allocation>;

constexpr points best_choice_points = 8;
constexpr auto not_available = "resourceclaim not available on the node";

/// Any note at all tells PostFilter that PreFilter has run.
const state& no_claims() {
  static const auto note = state::of(claim_plan{});
  return note;
}

bool is_available_on(const model::object_ptr& claim, const node_info& node) {
  return claim->as<resource_claim>().allocation->nodes.matches(*node.node);
}

bool is_released(const object_change& what) {
  const auto* before = content_of<resource_claim>(what.before);
  const auto* after = content_of<resource_claim>(what.after);
  return before != nullptr && before->allocation &&
         !(after != nullptr && after->allocation && after->allocation->is_like(*before->allocation));
}

} // namespace

dynamic_resources::dynamic_resources(const model::field& args, const features& enabled)
  : enabled_(enabled.devices), allowance_(args["filterTimeout"].time_span()) {
  args.allow_only({"filterTimeout", "bindingTimeout"});
  for (const auto& [key, limit] : args.members())
    if (limit.time_span() < model::duration::zero())
      limit.fail("is negative; use 0s or more");
  if (!enabled_.filter_timeout || allowance_ == model::duration::zero() ||
      allowance_ > search_clock::longest_allowance)
    allowance_ = search_clock::longest_allowance;
}

verdict dynamic_resources::pre_enqueue(const model::pod& pod, const object_table& objects) const {
  return check_claims(pod, objects);
}

pre_filter_result dynamic_resources::pre_filter(const model::pod& pod, const node_table& cluster) const {
  if (pod.spec.resource_claims.empty())
    return {verdict::skip(), no_claims()};
  claim_plan plan{.enabled = enabled_, .allowance_nanoseconds = allowance_.count()};
  if (auto answer = plan_claims(pod, cluster, plan); !answer.passed())
    return {std::move(answer), no_claims()};
  return {.note = state::of(std::move(plan))};
}

verdict dynamic_resources::filter(const subject& who, const node_info& node) const {
  const auto& plan = who.note.as<claim_plan>();
  if (!plan.order.claims.empty())
    if (auto answer = who.nodes.index<node_searches>().judge(plan, node); !answer.passed())
      return answer;
  return std::ranges::all_of(plan.allocated, [&](const auto& claim) { return is_available_on(claim, node); })
           ? verdict{}
           : verdict::unresolvable(not_available);
}

std::optional<signature> dynamic_resources::filter_signature(const model::pod& /*pod*/,
                                                             const state& note) const {
  const auto& plan = note.as<claim_plan>();
  auto result = plan.shared ? signature::with_fittings(plan.allocated.size(), plan.order.claims.size(),
                                                       plan.shared->edition)
                            : signature::of(plan.allocated.size(), plan.order.claims.size());
  for (const auto& claim : plan.allocated)
    model::wire::put(result.bytes, claim->as<resource_claim>().allocation->nodes);
  for (const auto& claim : plan.order.claims) {
    model::wire::put(result.bytes, claim->as<resource_claim>().requests);
    model::wire::put(result.bytes, claim->as<resource_claim>().constraints);
  }
  for (const auto& each : plan.order.classes)
    model::wire::put(result.bytes, each->as<model::device_class>().selectors);
  return result;
}

state dynamic_resources::choose(const subject& who, const node_info& node) const {
  const auto& plan = who.note.as<claim_plan>();
  return plan.order.claims.empty() ? state{}
                                   : state::of(who.nodes.index<node_searches>().allocations(plan, node));
}

// -- PostFilter ---------------------------------------------------------------------------------------------

bool dynamic_resources::always_searches(const state& note) const {
  // If it has one consumer, `post_filter` sees whether that is the pod.
  return !note.empty() &&
         std::ranges::any_of(note.as<claim_plan>().allocated, [](const model::object_ptr& claim) {
           return claim->as<resource_claim>().consumers.size() <= 1;
         });
}

state dynamic_resources::search(const profile& rules, const attempt& plan, const node_table& nodes,
                                std::span<const node_info* const> /*curable*/) const {
  const auto own = std::ranges::find(rules.post_filter, this, &enabled<post_filter_plugin>::plugin)->id;
  const auto& note = plan.filter_notes[own];
  if (!plan.refusal.passed() || !always_searches(note))
    return {};
  const auto has_no_other_objection = [&](const node_info& node) {
    if (plan.only_nodes && !std::ranges::binary_search(*plan.only_nodes, node.node->name))
      return false;
    const auto outcome = filter_node(rules, plan, nodes, node);
    return outcome.plugin == own && std::ranges::count(outcome.verdict.reasons, not_available) > 0;
  };
  std::vector<std::string> in_the_way;
  for (const auto& claim : note.as<claim_plan>().allocated)
    if (std::ranges::any_of(nodes.rows(), [&](const node_info& node) {
          return node.node && !is_available_on(claim, node) && has_no_other_objection(node);
        }))
      in_the_way.push_back(claim->key.name);
  return in_the_way.empty() ? state{} : state::of(std::move(in_the_way));
}

post_filter_result dynamic_resources::post_filter(const subject& who, std::span<const state> findings) const {
  // If an earlier PreFilter has refused the pod, kube-scheduler 1.34 misses this plugin's state. It reports
  // that error in the message, and does not go on to preemption.
  if (who.note.empty())
    return {verdict::error("not found")};
  const auto& plan = who.note.as<claim_plan>();
  if (plan.empty())
    return {verdict::unschedulable("no new claims to deallocate")};
  const model::deallocate_devices clearing{who.pod.uid};
  for (const auto& claim : plan.allocated) {
    const auto names_it = [&](const state& found) {
      return std::ranges::count(found.as<std::vector<std::string>>(), claim->key.name) > 0;
    };
    if (std::ranges::any_of(findings, names_it) && amended(claim, clearing).result)
      return {.verdict = verdict::unschedulable("deallocation of ResourceClaim completed"),
              .effects = {.writes = {model::amend_object{as_watched(claim), clearing}}}};
  }
  return {verdict::unschedulable("still not schedulable")};
}

// -- Score --------------------------------------------------------------------------------------------------

pre_score_result dynamic_resources::pre_score(const model::pod& pod, const node_table& cluster) const {
  const auto has_choices = [](const model::object_ptr& claim) {
    return std::ranges::any_of(claim->as<resource_claim>().requests, &model::device_request::is_prioritized);
  };
  claim_plan plan{.enabled = enabled_, .allowance_nanoseconds = allowance_.count()};
  if (!enabled_.scores_choices || !plan_claims(pod, cluster, plan).passed() ||
      std::ranges::none_of(plan.order.claims, has_choices))
    return {verdict::skip()};
  return {.note = state::of(std::move(plan))};
}

points dynamic_resources::score(const subject& who, const node_info& node) const {
  points sum = 0;
  for (const auto choice : who.nodes.index<node_searches>().choices(who.note.as<claim_plan>(), node))
    sum += best_choice_points - static_cast<points>(choice);
  return sum;
}

// -- Binding ------------------------------------------------------------------------------------------------

reserve_result dynamic_resources::reserve(const placement& where, const node_table& /*cluster*/) const {
  if (where.note.empty() || where.note.as<claim_plan>().empty())
    return {};
  const auto& plan = where.note.as<claim_plan>();
  if (!plan.order.claims.empty() && (where.choice.empty() || where.choice.as<allocations>().empty()))
    return {verdict::error("no devices were found on the chosen node")};

  std::vector<model::amend_object> holds;
  const auto hold = [&](const model::object_ptr& claim, const model::allocation& given) {
    const auto watched = as_watched(claim);
    holds.push_back({watched,
                     model::reserve_devices{
                       {where.pod->name, where.pod->uid}, given, !watched->as<resource_claim>().allocation},
                     model::unreserve_devices{where.pod->uid}});
  };
  for (const auto& claim : plan.allocated)
    hold(claim, *claim->as<resource_claim>().allocation);
  for (std::size_t i = 0; i < plan.order.claims.size(); ++i)
    hold(plan.order.claims[i], where.choice.as<allocations>()[i]);
  return {.holds = std::move(holds)};
}

step dynamic_resources::pre_bind(const placement& where) const {
  step result;
  for (const auto& hold : where.holds) {
    // If the pod is the one consumer already, reserving would leave the version as it is, and a deallocation
    // from an earlier attempt could still commit.
    if (const auto& claim = hold.base->as<resource_claim>();
        claim.consumers.size() == 1 && claim.is_reserved_for(where.pod->uid))
      result.effects.writes.emplace_back(
        model::amend_object{hold.base, model::unreserve_devices{where.pod->uid}});
    result.effects.writes.emplace_back(hold);
  }
  return result;
}

bool dynamic_resources::may_help(const rejection& earlier, const change& what) const {
  const auto* plan = earlier.note.empty() ? nullptr : &earlier.note.as<claim_plan>();
  if (const auto* node = std::get_if<node_change>(&what))
    return plan != nullptr && !plan->empty() &&
           !(node->before && node->before->labels == node->after->labels);
  const auto& object = std::get<object_change>(what);
  const auto& key = object.key();
  const bool wants_devices = plan != nullptr && !plan->order.claims.empty();
  if (key.kind != resource::resource_claims)
    return key.kind == resource::resource_slices ? wants_devices
                                                 : key.kind == resource::device_classes && plan != nullptr;
  const auto& uses = earlier.pod.spec.resource_claims;
  return (std::ranges::find(uses, key.name, &model::claim_use::name) != uses.end() &&
          key.namespace_name == earlier.pod.namespace_name) ||
         (wants_devices && is_released(object));
}

} // namespace usher::plugins
