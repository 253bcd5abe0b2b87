#include "usher/scheduling/gangs/gang_trial.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/framework/filter_node.hpp"
#include "usher/plugins/preemption/default_preemption.hpp"
#include "usher/plugins/preemption/victims.hpp"

#include <algorithm>

namespace usher::scheduling {
namespace {

model::pod_ptr as_preemptor(const model::pod& member, std::int32_t priority, std::string nominated_node) {
  auto copy = std::make_shared<model::pod>(member);
  copy->spec.priority = priority;
  copy->nominated_node = std::move(nominated_node);
  return copy;
}

/// Those are for the one pod, as when its claim is to be deallocated.
bool has_effects(const plugins::failure& why) {
  return !why.effects.writes.empty() || !why.effects.signals.empty();
}

/// Empty unless every pod with the same one is refused alike.
std::string likeness_of(const plugins::attempt& attempt) {
  const auto filters = attempt.refusal.passed() ? joint_filter_signature(attempt) : std::nullopt;
  return filters ? model::wire::encode(filters->bytes, attempt.only_nodes, attempt.pod->spec.may_preempt)
                 : "";
}

} // namespace

std::int32_t gang_setting::rank() const {
  if (const auto& own = who.terms().priority; own && in.plugin->preempts_by_group())
    return *own;
  std::int32_t lowest = INT32_MAX;
  for (const auto& each : who.pending)
    lowest = std::min(lowest, each->spec.priority);
  for (const auto& each : who.placed)
    lowest = std::min(lowest, each.pod->spec.priority);
  return lowest;
}

bool gang_setting::may_preempt() const {
  return !who.group->as<model::pod_group>().is_beta_or_later() ||
         std::ranges::any_of(profile->instances, [](const auto& each) {
           return each.is_enabled_at(plugins::extension_point::pod_group_post_filter);
         });
}

bool gang_setting::is_governed() const {
  return in.key.kind == model::resource::volcano_groups && profile->evicting != nullptr;
}

model::pod_ptr gang_setting::example() const {
  return as_preemptor(who.pending.empty() ? *who.placed.front().pod : *who.pending.front(), rank(), "");
}

std::unique_ptr<plugins::eviction_rules> gang_setting::eviction_rules() const {
  const auto* preemption = plugins::default_preemption::of(*profile);
  const auto member = example();
  return preemption != nullptr && may_preempt() && member->spec.may_preempt
           ? preemption->rules_for(*profile, *member, *context.cluster)
           : nullptr;
}

gang_trial::gang_trial(const gang_setting& setting, transaction& cluster, std::vector<model::pod_ptr> members,
                       const plugins::domain& where, bool evicts)
  : setting_(&setting), cluster_(&cluster), within_(plugins::confinement::to(setting.in.plugin.id, where)),
    evicts_(evicts), began_at_(cluster.mark()), count_(setting.who) {
  const auto rank = setting.rank();
  result_.assigned.reserve(std::min<std::size_t>(members.size(), 16));
  for (auto& each : members)
    waiting_.push_back(evicts ? as_preemptor(*each, rank, each->nominated_node) : std::move(each));
}

void gang_trial::evict_first(std::span<const model::pod_ptr> victims) {
  plugins::budget_charges charges{cluster_->nodes()};
  for (const auto& each : victims)
    evicted_first_.budget_violations += charges.add(*each) ? 1 : 0;
  for (const auto& each : victims)
    if (evict(*each, nullptr))
      evicted_first_.victims.push_back(each);
}

plugins::attempt_ptr gang_trial::next_attempt() {
  while (member_ || call_next_member()) {
    if (member_->is_over()) {
      end_member();
      continue;
    }
    auto attempt = member_->next_attempt();
    if (!attempt || known_refusals_.empty() || member_->extenders() != nullptr)
      return attempt;
    const auto alike = known_refusals_.find(likeness_of(*attempt));
    if (alike == known_refusals_.end())
      return attempt;
    auto why = result_.others[alike->second].why;
    result_.others.push_back({std::move(attempt), std::move(why)});
    member_.reset();
  }
  return nullptr;
}

bool gang_trial::call_next_member() {
  const bool goes_again = (deserves_another_pass_ && passes_ < most_passes) || (evicts_ && !is_preempting_);
  if (waiting_.empty() && is_short() && goes_again) {
    is_preempting_ |= !(deserves_another_pass_ && passes_++ < most_passes);
    deserves_another_pass_ = false;
    known_refusals_.clear();
    for (const auto& each : std::exchange(result_.others, {}))
      waiting_.push_back(each.attempt->pod);
  }
  is_over_ = waiting_.empty() || (evicts_ && !is_short());
  if (is_over_)
    return false;
  assignment_ = {};
  begin_member(std::move(waiting_.front()));
  waiting_.pop_front();
  return true;
}

void gang_trial::begin_member(model::pod_ptr pod) {
  member_.emplace(setting_->context, setting_->profile, std::move(pod), within_);
  member_->set_members_to_place(count_.missing());
}

void gang_trial::record(plugins::outcome result, decision_summary summary) {
  assignment_.summary = std::move(summary);
  member_->record(std::move(result));
  if (member_->is_over())
    end_member();
}

void gang_trial::end_member() {
  if (member_->current_phase() == pod_cycle::phase::failed) {
    refuse(member_->take_failure());
    return;
  }
  assignment_.asked = member_->reserve();
  if (member_->current_phase() == pod_cycle::phase::failed) {
    result_.was_refused_a_node = true;
    refuse(member_->take_failure());
  } else {
    assignment_.chosen = member_->take_binding();
    cluster_->assume(assignment_.chosen);
    count_.add(assignment_.chosen.pod());
    result_.assigned.push_back(std::move(assignment_));
    deserves_another_pass_ |= !result_.others.empty();
    member_.reset();
  }
  known_refusals_.clear(); // The table has changed, or else it was not the filters that refused.
}

void gang_trial::refuse(plugins::failure why) {
  if (is_preempting_ && assignment_.victims.empty() && !why.victims.empty() &&
      count_.needs(*member_->pod()) && make_room(why)) {
    const auto& pod = *member_->pod();
    begin_member(as_preemptor(pod, pod.spec.priority, *why.nominated_node));
    return;
  }
  const bool is_about_this_pod = member_->extenders() != nullptr || why.is_error || has_effects(why);
  if (!assignment_.victims.empty())
    cluster_->take_back(before_evictions_);
  else if (auto likeness = is_about_this_pod ? "" : likeness_of(*member_->attempt()); !likeness.empty())
    known_refusals_.emplace(std::move(likeness), result_.others.size());
  result_.others.push_back({member_->attempt(), std::move(why)});
  member_.reset();
}

/// False if a victim is of this gang.
bool gang_trial::make_room(const plugins::failure& why) {
  if (std::ranges::any_of(why.victims, [&](const auto& each) { return group_of(*each) == setting_->in.key; }))
    return false;
  const auto* nominated = cluster_->nodes().find(*why.nominated_node);
  before_evictions_ = cluster_->mark();
  for (const auto& victim : why.victims)
    if (evict(*victim, nominated))
      assignment_.victims.push_back(victim);
  assignment_.budget_violations = why.alternatives.empty() ? 0 : why.alternatives.front().budget_violations;
  known_refusals_.clear();
  return !assignment_.victims.empty();
}

/// A victim that is only assumed does not name its node.
bool gang_trial::evict(const model::pod& victim, const plugins::node_info* likely) {
  const auto& nodes = cluster_->nodes();
  if (const auto* named = nodes.find(victim.node_name))
    return cluster_->evict(victim.uid, *named);
  return (likely != nullptr && cluster_->evict(victim.uid, *likely)) ||
         std::ranges::any_of(nodes.rows(), [&](const auto& row) { return cluster_->evict(victim.uid, row); });
}

std::vector<extender_session::call> gang_trial::take_calls() {
  return member_ ? member_->take_calls() : std::vector<extender_session::call>{};
}

void gang_trial::receive(std::size_t extender, const plugins::extender_reply& reply) {
  if (member_)
    member_->receive(extender, reply);
}

gang_assignment gang_trial::finish() {
  result_.has_minimum = count_.is_met();
  if (!result_.assigned.empty()) {
    auto& first = result_.assigned.front();
    first.victims.insert(first.victims.begin(), evicted_first_.victims.begin(), evicted_first_.victims.end());
    first.budget_violations += evicted_first_.budget_violations;
  }
  return std::move(result_);
}

} // namespace usher::scheduling
