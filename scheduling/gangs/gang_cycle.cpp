#include "usher/scheduling/gangs/gang_cycle.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/devices/freed_devices.hpp"
#include "usher/plugins/preemption/gang_losses.hpp"
#include "usher/plugins/runtime/guard.hpp"
#include "usher/plugins/runtime/unfinished.hpp"

#include <algorithm>
#include <set>

namespace usher::scheduling {
namespace {

using ending = gang_outcome::ending;
using pod_list = std::vector<model::pod_ptr>;

pod_list victims_of(const gang_assignment& members) {
  pod_list victims;
  for (const auto& each : members.assigned)
    victims.insert(victims.end(), each.victims.begin(), each.victims.end());
  return victims;
}

} // namespace

gang_cycle::gang_cycle(gang_setting setting, std::vector<plugins::domain> domains, transaction& cluster)
  : setting_(std::move(setting)), cluster_(&cluster), room_(setting_, cluster.nodes()),
    orders_(setting_.who, cluster.nodes()),
    may_stop_early_(std::ranges::all_of(setting_.profile->placement_score,
                                        [](const auto& each) { return each->favours_whole_gangs(); })) {
  for (const auto& member : setting_.who.pending)
    cluster.end_nomination(*member);
  before_evictions_ = cluster.mark();
  outcome_.domains = domains.size();
  options_ = options_for(setting_, std::move(domains), room_, cluster.nodes());
}

std::vector<plugins::domain> gang_cycle::take_domains() {
  std::vector<plugins::domain> all;
  all.reserve(options_.size());
  for (auto& each : options_)
    all.push_back(std::move(each.where));
  return all;
}

plugins::attempt_ptr gang_cycle::next_attempt() {
  try {
    while (!is_over() && (trial_ || go_on())) {
      if (auto attempt = trial_->next_attempt(); attempt || !trial_->is_over()) {
        ++decisions_;
        return attempt;
      }
      end_trial();
    }
  } catch (const plugins::plugin_fault& fault) {
    abandon();
    outcome_ = {.error = fault.what()};
  }
  return nullptr;
}

std::vector<extender_session::call> gang_cycle::take_calls() {
  return trial_ ? trial_->take_calls() : std::vector<extender_session::call>{};
}

void gang_cycle::receive(std::size_t extender, const plugins::extender_reply& reply) {
  if (trial_)
    trial_->receive(extender, reply);
}

void gang_cycle::abandon() {
  if (trial_)
    end_trial();
  unreserve_last();
  cluster_->take_back();
  stage_ = stage::over;
}

// -- The stages ---------------------------------------------------------------------------------------------

bool gang_cycle::go_on() {
  return (stage_ == stage::narrowing && go_on_narrowing()) || (stage_ == stage::fitting && go_on_fitting()) ||
         (stage_ == stage::repeating && end_repeating()) || (stage_ == stage::evicting && go_on_evicting()) ||
         (stage_ == stage::explaining && go_on_explaining());
}

bool gang_cycle::go_on_narrowing() {
  if (tried_ == nullptr)
    preferred_ = preferred_options(options_, setting_, cluster_->nodes());
  for (; position_ < preferred_.size(); ++position_) {
    auto& each = preferred_[position_];
    if (try_next_order(each, false))
      return true;
    if (takes_minimum(each.fitted) && each.fitted->others.empty()) {
      begin_stage(stage::repeating);
      return false;
    }
  }
  if (may_stop_early_)
    rank_options(options_, setting_, cluster_->nodes());
  begin_stage(stage::fitting);
  return false;
}

bool gang_cycle::go_on_fitting() {
  for (; position_ < options_.size(); ++position_) {
    auto& each = options_[position_];
    if (each.bound >= setting_.who.needed() && each.resource_gap.empty() &&
        (try_next_order(each, false) || try_packing(each)))
      return true;
    if (each.fitted && setting_.on_domain_tried)
      setting_.on_domain_tried(takes_minimum(each.fitted));
    if (may_stop_early_ && each.fitted && each.fitted->assigned.size() == setting_.who.pending.size())
      break;
  }
  auto* winner = best_option(options_, setting_, cluster_->nodes());
  // One that is unfinished may yet fit with no eviction.
  if (winner == nullptr && (outcome_.is_unfinished || !setting_.may_preempt())) {
    begin_stage(stage::explaining);
    return false;
  }
  if (winner == nullptr) {
    std::ranges::stable_sort(
      options_, {}, [](const domain_option& each) -> auto& { return each.where.label.value; });
    begin_stage(stage::evicting);
    discount_earlier_victims();
    return false;
  }
  begin_stage(stage::repeating);
  if (winner == tried_)
    return false;
  // Later trials have unreserved the winner's members, so its trial is run again: a plugin may count on
  // having seen Reserve, and no Unreserve since, for a pod that is bound.
  winner->fitted.reset();
  begin_trial(*winner, winner->last_order, false);
  return true;
}

bool gang_cycle::end_repeating() {
  const bool fits = takes_minimum(tried_->fitted); // An extender may have changed its mind.
  conclude(fits ? ending::placed : ending::unplaced, *tried_, std::move(*tried_->fitted));
  return false;
}

bool gang_cycle::go_on_evicting() {
  const auto is_way = [&](const domain_option& each) {
    return takes_minimum(each.evicted) && (has_earlier_victims_ || cost_of(*each.evicted));
  };
  for (; position_ < options_.size(); ++position_) {
    auto& each = options_[position_];
    if (each.orders_tried == 0 && decisions_ > most_decisions_for_less_cost &&
        std::ranges::any_of(options_, is_way))
      break;
    if ((each.orders_tried > 0 || may_gain_by_evicting(each)) && try_next_order(each, true))
      return true;
    if (is_way(each) && try_with_fewer_victims(each))
      return true;
    if (is_way(each) && !cost_of(*each.evicted))
      break;
  }
  domain_option* least = nullptr;
  for (auto& each : options_)
    if (is_way(each) && (least == nullptr || cost_of(*each.evicted) < cost_of(*least->evicted)))
      least = &each;
  if (least != nullptr) {
    const auto how = cost_of(*least->evicted) ? ending::preempts : ending::awaits_victims;
    conclude(how, *least, std::move(*least->evicted));
    return false;
  }
  cluster_->take_back(before_evictions_);
  begin_stage(stage::explaining);
  return false;
}

/// Those that are leaving the members' nominated nodes count as gone. So the gang evicts nobody else while
/// their room will do, and keeps no nomination once it will not.
void gang_cycle::discount_earlier_victims() {
  const auto rank = setting_.rank();
  const plugins::node_info* one_of_them = nullptr;
  std::set<const plugins::node_info*> with_devices;
  for (const auto& member : setting_.who.pending) {
    const auto* node = cluster_->nodes().find(member->nominated_node);
    if (node == nullptr)
      continue;
    for (const auto& each : std::vector{node->pods})
      if (each.pod->preempted && (each.pod->spec.priority < rank || setting_.is_governed()) &&
          cluster_->evict(each.pod->uid, *node))
        one_of_them = node;
    if (!node->local_objects || node->local_objects->pools.empty() || !with_devices.insert(node).second)
      continue;
    for (const auto& claim : abandoned_claims(*node, cluster_->nodes())) {
      cluster_->deallocate(claim);
      one_of_them = node;
    }
  }
  has_earlier_victims_ = one_of_them != nullptr;
  std::ranges::stable_partition(options_, [&](const domain_option& each) {
    return std::ranges::count(each.where.nodes, one_of_them) > 0;
  });
}

bool gang_cycle::may_gain_by_evicting(const domain_option& each) const {
  const auto has_victims = [](const unassigned_member& member) { return !member.why.victims.empty(); };
  if (!each.resource_gap.empty())
    return false;
  if (each.fitted && orders_.are_all_alike() && !has_earlier_victims_ &&
      setting_.rank() <= setting_.who.pending.back()->spec.priority &&
      std::ranges::none_of(each.fitted->others, has_victims))
    return false;
  return room_.in(each.where, true) >= setting_.who.needed();
}

bool gang_cycle::go_on_explaining() {
  const auto assigned = [](const domain_option& each) {
    return each.fitted ? std::ssize(each.fitted->assigned) : -1;
  };
  const auto promise = [](const domain_option& each) {
    return each.fitted ? -1 : static_cast<std::ptrdiff_t>(each.bound);
  };
  auto& best = *std::ranges::max_element(options_, {}, assigned);
  if (auto& untried = *std::ranges::max_element(options_, {}, promise); promise(untried) > assigned(best)) {
    begin_trial(untried, orders_(0, {}), false);
    return true;
  }
  conclude(ending::unplaced, best, std::move(*best.fitted));
  return false;
}

void gang_cycle::begin_stage(stage next) {
  stage_ = next;
  position_ = decisions_ = 0;
  for (auto& each : options_) {
    each.orders_tried = 0;
    each.has_had_last_try = false;
  }
}

bool gang_cycle::wins_outright(const gang_assignment& members) const {
  const bool has_all = members.assigned.size() == setting_.who.pending.size();
  const auto is_rival = [](const domain_option& each) { return takes_minimum(each.fitted); };
  if (stage_ == stage::fitting)
    return members.has_minimum &&
           (options_.size() == 1 || (has_all && may_stop_early_ && std::ranges::none_of(options_, is_rival)));
  return members.has_minimum && (stage_ == stage::repeating || (stage_ == stage::narrowing && has_all));
}

bool gang_cycle::has_resources() const {
  const auto is_passed_over = [&](const domain_option& each) {
    return each.bound < setting_.who.needed() || !each.resource_gap.empty();
  };
  const auto is_short = [&](const auto& member) {
    return (member.second.blockers.plugins & room_.resource_plugins()) != 0;
  };
  return orders_.are_all_alike() && std::ranges::none_of(options_, is_passed_over) &&
         std::ranges::none_of(blockers_, is_short);
}

void gang_cycle::conclude(ending how, const domain_option& chosen, gang_assignment members) {
  if (members.has_minimum)
    outcome_.resource_gap = chosen.resource_gap;
  outcome_.how = how;
  outcome_.within = chosen.within;
  outcome_.members = std::move(members);
  outcome_.has_resources = how == ending::unplaced && has_resources();
  outcome_.blockers = std::move(blockers_);
  if (outcome_.how == ending::placed)
    reserved_.clear();
  if (has_left_placements_)
    stage_ = stage::over;
  else
    abandon();
}

// -- Trials -------------------------------------------------------------------------------------------------

std::optional<plugins::preemption_cost> gang_cycle::cost_of(const gang_assignment& members) const {
  auto victims = victims_of(members);
  std::int32_t violations = 0;
  for (const auto& each : members.assigned)
    violations += each.budget_violations;
  return victims.empty() ? std::nullopt
                         : std::optional{weigh_with_gangs(victims, violations, cluster_->nodes())};
}

bool gang_cycle::try_next_order(domain_option& each, bool evicts) {
  const auto& best = evicts ? each.evicted : each.fitted;
  auto members = takes_minimum(best) ? pod_list{} : orders_(each.orders_tried++, best);
  if (members.empty())
    return false;
  begin_trial(each, std::move(members), evicts);
  return true;
}

/// Each member of the packing is nominated to its node for the trial, which then runs every filter there.
bool gang_cycle::try_packing(domain_option& each) {
  if (takes_minimum(each.fitted) || orders_.are_all_alike() || std::exchange(each.has_had_last_try, true))
    return false;
  const gang_room room{setting_, smallest_minimum_of(setting_.who), cluster_->nodes()};
  pod_list members;
  std::set<std::string_view> packed;
  for (const auto& [member, node] : pack_members(
         room, room.nodes_of(each.where), [&](const auto& row) { return room.free_on(row); },
         packing_steps_)) {
    auto nominated = std::make_shared<model::pod>(*member);
    nominated->nominated_node = node->node->name;
    packed.insert(members.emplace_back(std::move(nominated))->uid);
  }
  if (members.empty())
    return false;
  std::ranges::copy_if(setting_.who.pending, std::back_inserter(members),
                       [&](const auto& pod) { return !packed.contains(pod->uid); });
  begin_trial(each, std::move(members), false);
  return true;
}

/// Victims are chosen member by member, and the cheap ones first. If a gang then has to be broken after all,
/// its room may do without them.
bool gang_cycle::try_with_fewer_victims(domain_option& each) {
  if (std::exchange(each.has_had_last_try, true))
    return false;
  auto victims = victims_of(*each.evicted);
  plugins::gang_losses losses{cluster_->nodes()};
  for (const auto& victim : victims)
    losses.add(*victim);
  const auto is_spared = [&](const model::pod_ptr& victim) {
    return std::ranges::count(losses.broken(), group_of(*victim).value_or(model::object_key{})) == 0;
  };
  if (losses.broken().empty() || std::erase_if(victims, is_spared) == 0)
    return false;
  begin_trial(each, each.last_order, true);
  trial_->evict_first(victims);
  return true;
}

void gang_cycle::begin_trial(domain_option& each, member_orders::order members, bool evicts) {
  unreserve_last();
  tried_ = &each;
  each.last_order = members;
  trial_.emplace(setting_, *cluster_, std::move(members), each.where, evicts);
}

void gang_cycle::end_trial() {
  auto members = trial_->finish();
  has_left_placements_ = setting_.may_leave_placements && wins_outright(members);
  if (!has_left_placements_)
    cluster_->take_back(trial_->began_at());
  trial_.reset();
  for (const auto& each : members.assigned)
    reserved_.push_back(each.chosen);
  for (const auto& [attempt, why] : members.others) {
    auto& [blockers, notes, post_filter_effects] = blockers_[attempt->pod->uid];
    if (post_filter_effects.writes.empty() && post_filter_effects.signals.empty())
      post_filter_effects = why.effects;
    blockers.add(why.rejected_by);
    outcome_.is_unfinished |= is_unfinished(why);
    for (const auto& [plugin, note] : attempt->filter_notes.entries)
      if (notes[plugin].empty() && plugin != setting_.in.plugin.id)
        notes.set(plugin, note);
  }
  auto& best = stage_ == stage::evicting ? tried_->evicted : tried_->fitted;
  const auto extent = [](const gang_assignment& each) {
    return std::pair{each.has_minimum, each.assigned.size()};
  };
  const auto harm = [&](const gang_assignment& each) {
    const auto cost = cost_of(each).value_or(plugins::preemption_cost{});
    return std::tuple{cost.budget_violations, cost.top_priority, cost.broken_gangs, cost.victims};
  };
  if (stage_ == stage::evicting && takes_minimum(best) ? members.has_minimum && harm(members) <= harm(*best)
                                                       : !best || extent(members) > extent(*best))
    best = std::move(members);
}

/// Nothing has been written or promised for a tentative placement, so there is no effect to carry out.
void gang_cycle::unreserve_last() {
  for (; !reserved_.empty(); reserved_.pop_back())
    unreserve(reserved_.back());
}

} // namespace usher::scheduling
