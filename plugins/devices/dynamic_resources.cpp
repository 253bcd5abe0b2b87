// Up to the choice of a node. What follows it is in claim_binding.cpp.

#include "usher/plugins/devices/dynamic_resources.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/devices/device_counts.hpp"
#include "usher/plugins/devices/freed_devices.hpp"
#include "usher/plugins/devices/node_searches.hpp"
#include "usher/plugins/framework/filter_node.hpp"
#include "usher/plugins/runtime/profile.hpp"

namespace usher::plugins {
namespace {

using model::resource;
using model::resource_claim;

constexpr points best_choice_points = 8;
constexpr auto not_available = "resourceclaim not available on the node";

/// Any note at all tells PostFilter that PreFilter has run.
const state& no_claims() {
  static const auto note = state::of(claim_plan{});
  return note;
}

bool is_available_on(const claim_plan& plan, const model::object_ptr& claim, const node_info& node) {
  return claim->as<resource_claim>().allocation->nodes.matches(*node.node) &&
         std::ranges::count(plan.unprepared, claim->key.name) == 0;
}

verdict check_extended_resources(const extended_plan& plan, const node_info& node) {
  if (!plan.leftovers.empty())
    return verdict::unresolvable("cannot schedule extended resource claim");
  const auto is_absent = [&](const std::string& name) { return node.node->allocatable[name] == 0; };
  return std::ranges::any_of(plan.unbacked, is_absent) ? verdict::unresolvable("cannot fit resource")
                                                       : verdict{};
}

/// Whether the pod holds room on the node already, and so has all of its devices.
bool is_judged_again(const subject& who) {
  return who.what_if.sum_removed(&who.pod, [&](const model::pod& each) { return each.uid == who.pod.uid; }) >
         0;
}

/// What the claims that are allocated add to every node's score.
points settled_points(const claim_plan& plan) {
  points sum = 0;
  for (const auto& each : plan.allocated) {
    const auto& claim = each->as<resource_claim>();
    for (const auto& [choices, is_prioritized] : claim.requests)
      for (std::size_t i = 0; is_prioritized && i < choices.size(); ++i)
        if (std::ranges::count(claim.allocation->devices, choices[i].name,
                               &model::allocated_device::request) > 0)
          sum += best_choice_points - static_cast<points>(i);
  }
  return sum;
}

bool is_released(const object_change& what) {
  const auto* before = content_of<resource_claim>(what.before);
  const auto* after = content_of<resource_claim>(what.after);
  return before != nullptr && before->allocation &&
         !(after != nullptr && after->allocation && after->allocation->is_like(*before->allocation));
}

} // namespace

dynamic_resources::dynamic_resources(const model::field& args, const features& enabled)
  : enabled_(enabled.devices), timeout_(args["filterTimeout"].time_span()),
    binding_limit_(args["bindingTimeout"].time_span(std::chrono::minutes{10})),
    lone_pods_preempt_(args["preemptForDevices"].boolean()) {
  args.allow_only({"filterTimeout", "bindingTimeout", "preemptForDevices"});
  for (const auto* key : {"filterTimeout", "bindingTimeout"})
    if (args[key].time_span() < model::duration::zero())
      args[key].fail("is negative; use 0s or more");
  if (enabled_.binding_conditions && binding_limit_ < std::chrono::seconds{1})
    args["bindingTimeout"].fail("is too short; use 1s or more");
  if (!enabled_.filter_timeout || timeout_ == model::duration::zero() ||
      timeout_ > search_allowance::longest_timeout)
    timeout_ = search_allowance::longest_timeout;
}

claim_plan dynamic_resources::blank_plan() const {
  return {.enabled = enabled_,
          .timeout_nanoseconds = timeout_.count(),
          .binding_limit_nanoseconds = binding_limit_.count()};
}

verdict dynamic_resources::pre_enqueue(const model::pod& pod, const object_table& objects) const {
  return check_claims(pod, objects);
}

pre_filter_result dynamic_resources::pre_filter(const model::pod& pod, const node_table& cluster) const {
  if (pod.spec.resource_claims.empty() &&
      (!enabled_.extended_resources || pod.spec.uses.request.scalars.empty()))
    return {verdict::skip(), no_claims()};
  auto plan = blank_plan();
  if (auto answer = plan_claims(pod, cluster, plan); !answer.passed())
    return {std::move(answer), no_claims()};
  if (plan.empty())
    return {verdict::skip(), no_claims()};
  const auto group = group_of(pod);
  plan.preempts = plan.needs_devices() && pod.spec.may_preempt &&
                  (lone_pods_preempt_ || (group ? cluster.find(*group) != nullptr : pod.job() != nullptr));
  return {.note = state::of(std::move(plan))};
}

bool dynamic_resources::are_devices_promised(const subject& who, const node_info& node) const {
  const auto keeps_them = [&](const model::pod* waiting) {
    if (const auto* kept = waiting->reservation())
      return kept->keeps_devices;
    return (lone_pods_preempt_ || waiting->job() != nullptr || group_of(*waiting)) &&
           may_need_devices(*waiting, *node.node);
  };
  // Two that are nominated to one node would wait for each other.
  return who.pod.nominated_node != node.node->name && std::ranges::any_of(who.what_if.added, keeps_them) &&
         !who.note.as<claim_plan>().order_on(*node.node).claims.empty();
}

verdict dynamic_resources::judge_devices(const subject& who, const node_info& node) const {
  const auto& plan = who.note.as<claim_plan>();
  if (are_devices_promised(who, node))
    return verdict::unresolvable("node(s) had their free devices promised to another pod");
  auto& searches = who.nodes.index<node_searches>();
  if (!plan.preempts)
    return searches.judge(plan, node);
  const auto freed = with_devices_freed(node, who.what_if.removed, who.nodes);
  auto answer = freed ? searches.judge(plan, {.row = node.row, .node = node.node, .local_objects = freed})
                      : searches.judge(plan, node);
  if (answer.code == code::unresolvable && !answer.is_fleeting && node.local_objects &&
      std::ranges::any_of(node.local_objects->pools, [](const auto& each) { return !each->in_use.empty(); }))
    answer.code = code::unschedulable;
  return answer;
}

verdict dynamic_resources::filter(const subject& who, const node_info& node) const {
  const auto& plan = who.note.as<claim_plan>();
  if (plan.needs_devices() && !is_judged_again(who)) {
    if (auto answer = check_extended_resources(plan.extended, node); !answer.passed())
      return answer;
    if (auto answer = judge_devices(who, node); !answer.passed())
      return answer;
  }
  return std::ranges::all_of(plan.allocated,
                             [&](const auto& claim) { return is_available_on(plan, claim, node); })
           ? verdict{}
           : verdict::unresolvable(not_available);
}

std::optional<signature> dynamic_resources::filter_signature(const model::pod& /*pod*/,
                                                             const state& note) const {
  const auto& plan = note.as<claim_plan>();
  auto result = plan.shared ? signature::with_local_objects(plan.allocated.size(), plan.order.claims.size(),
                                                            plan.shared->edition)
                            : signature::of(plan.allocated.size(), plan.order.claims.size());
  for (const auto& claim : plan.allocated)
    model::wire::put(result.bytes, claim->as<resource_claim>().allocation->nodes);
  result.bytes += plan.demand();
  result.bytes += model::wire::encode(plan.unprepared.empty(), plan.extended.unbacked,
                                      plan.extended.leftovers.empty(), plan.preempts);
  result.reads_pods = plan.preempts;
  return result;
}

state dynamic_resources::choose(const subject& who, const node_info& node) const {
  const auto& plan = who.note.as<claim_plan>();
  return plan.needs_devices()
           ? state::of(who.nodes.index<node_searches>().allocations(plan, node, who.preferred_devices))
           : state{};
}

// -- PostFilter ---------------------------------------------------------------------------------------------

bool dynamic_resources::always_searches(const state& note) const {
  // If it has one consumer, `post_filter` sees whether that is the pod.
  return !note.empty() &&
         std::ranges::any_of(note.as<claim_plan>().allocated, [](const model::object_ptr& claim) {
           return claim->as<resource_claim>().consumers.size() <= 1;
         });
}

state dynamic_resources::search(const profile& profile, const attempt& attempt, const node_table& nodes,
                                std::span<const node_info* const> /*curable*/) const {
  const auto own = std::ranges::find(profile.post_filter, this, &enabled<post_filter_plugin>::plugin)->id;
  const auto& note = attempt.filter_notes[own];
  if (!attempt.refusal.passed() || !always_searches(note))
    return {};
  const auto has_no_other_objection = [&](const node_info& node) {
    if (attempt.only_nodes && !std::ranges::binary_search(*attempt.only_nodes, node.node->name))
      return false;
    const auto first = filter_node(profile, attempt, nodes, node);
    return first.plugin == own && std::ranges::count(first.verdict.reasons, not_available) > 0;
  };
  std::vector<std::string> in_the_way;
  for (const auto& claim : note.as<claim_plan>().allocated)
    if (std::ranges::any_of(nodes.rows(), [&](const node_info& node) {
          return node.node && !is_available_on(note.as<claim_plan>(), claim, node) &&
                 has_no_other_objection(node);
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
  if (plan.extended.leftovers.empty())
    return {verdict::unschedulable("still not schedulable")};
  post_filter_result result{verdict::unschedulable("deletion of ResourceClaim completed")};
  for (const auto& each : plan.extended.leftovers)
    result.effects.writes.emplace_back(
      model::delete_extended_claim{std::make_shared<const model::pod>(who.pod), each});
  return result;
}

// -- Score --------------------------------------------------------------------------------------------------

pre_score_result dynamic_resources::pre_score(const model::pod& pod, const node_table& cluster) const {
  const auto has_choices = [](const model::object_ptr& claim) {
    return std::ranges::any_of(claim->as<resource_claim>().requests, &model::device_request::is_prioritized);
  };
  if (!enabled_.scores_choices || !enabled_.prioritized_lists || pod.spec.resource_claims.empty())
    return {verdict::skip()};
  auto plan = blank_plan();
  if (!plan_claims(pod, cluster, plan).passed() ||
      (std::ranges::none_of(plan.order.claims, has_choices) && settled_points(plan) == 0))
    return {verdict::skip()};
  return {.note = state::of(std::move(plan))};
}

points dynamic_resources::score(const subject& who, const node_info& node) const {
  const auto& plan = who.note.as<claim_plan>();
  auto sum = settled_points(plan);
  if (plan.needs_devices())
    for (const auto choice : who.nodes.index<node_searches>().choices(plan, node))
      sum += best_choice_points - static_cast<points>(choice);
  return sum;
}

std::optional<signature> dynamic_resources::score_signature(const model::pod& pod, const state& note) const {
  auto result = filter_signature(pod, note);
  if (result)
    model::wire::put(result->bytes, settled_points(note.as<claim_plan>()));
  return result;
}

// -- Wake-ups
// --------------------------------------------------------------------------------------------------

void dynamic_resources::list_interests(const rejection& earlier, interest_list& into) const {
  const auto& pod = earlier.pod;
  for (const auto& each : pod.spec.resource_claims)
    into.push_back(
      {event::object_changed, keys::of_object(resource::resource_claims, pod.namespace_name, each.name)});
  if (earlier.note.empty())
    return;
  into.push_back({event::node_added | event::node_updated});
  into.push_back({event::object_changed, keys::of_kind(resource::device_classes)});
  if (!earlier.note.as<claim_plan>().needs_devices())
    return;
  into.push_back({event::placed_pod_removed, keys::is_nomination});
  for (const auto key : {keys::freed_devices, keys::of_kind(resource::resource_slices),
                         keys::of_kind(resource::device_taint_rules)})
    into.push_back({event::object_changed, key});
}

bool dynamic_resources::may_help(const rejection& earlier, const change& what) const {
  const auto* plan = earlier.note.empty() ? nullptr : &earlier.note.as<claim_plan>();
  if (const auto* node = std::get_if<node_change>(&what))
    return plan != nullptr && !plan->empty() &&
           !(node->before && node->before->labels == node->after->labels &&
             (plan->extended.backed.empty() ||
              node->before->allocatable.scalars == node->after->allocatable.scalars));
  const bool wants_devices = plan != nullptr && plan->needs_devices();
  if (const auto* placed = std::get_if<placement_change>(&what))
    return wants_devices && placed->is_nomination;
  const auto& object = std::get<object_change>(what);
  const auto& key = object.key();
  if (key.kind == resource::resource_slices || key.kind == resource::device_taint_rules)
    return wants_devices;
  if (key.kind != resource::resource_claims)
    return key.kind == resource::device_classes && plan != nullptr;
  if (wants_devices && !object.after && object.before->controller_uid == earlier.pod.uid)
    return true;
  const auto& uses = earlier.pod.spec.resource_claims;
  return (std::ranges::find(uses, key.name, &model::claim_use::name) != uses.end() &&
          key.namespace_name == earlier.pod.namespace_name) ||
         (wants_devices && is_released(object));
}

} // namespace usher::plugins
