#include "usher/plugins/gangs/gang_turn.hpp"

#include "usher/plugins/framework/guard.hpp"
#include "usher/plugins/framework/unfinished.hpp"
#include "usher/plugins/preemption/victims.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

using ending = gang_outcome::ending;
using pod_list = std::vector<model::pod_ptr>;

pod_list pods_of(const seating& members) {
  pod_list pods;
  pods.reserve(members.seats.size());
  for (const auto& each : members.seats)
    pods.push_back(each.chosen.plan->pod);
  return pods;
}

/// Nothing if there is no victim.
std::optional<harm> harm_of(const seating& members) {
  pod_list victims;
  std::int32_t violations = 0;
  for (const auto& each : members.seats) {
    victims.insert(victims.end(), each.victims.begin(), each.victims.end());
    violations += each.budget_violations;
  }
  return victims.empty() ? std::nullopt : std::optional{weigh(victims, violations)};
}

} // namespace

gang_turn::gang_turn(gang_setting setting, std::vector<domain> domains, draft& cluster)
  : setting_(std::move(setting)), cluster_(&cluster), room_(setting_, cluster.nodes()), orders_(setting_.who),
    may_stop_early_(std::ranges::all_of(setting_.rules->placement_score,
                                        [](const auto& each) { return each->favours_whole_gangs(); })) {
  for (const auto& member : setting_.who.pending)
    cluster.end_nomination(*member);
  before_evictions_ = cluster.mark();
  outcome_.domains = domains.size();
  for (auto& each : domains) {
    const auto bound = room_.in(each, false);
    options_.push_back({std::move(each), bound});
  }
}

attempt_ptr gang_turn::next_attempt() {
  try {
    while (!is_over() && (trial_ || go_on())) {
      if (auto plan = trial_->next_attempt(); plan || !trial_->is_over()) {
        ++decisions_;
        return plan;
      }
      end_trial();
    }
  } catch (const plugin_fault& fault) {
    abandon();
    outcome_ = {.error = fault.what()};
  }
  return nullptr;
}

std::vector<consultation::call> gang_turn::take_calls() {
  return trial_ ? trial_->take_calls() : std::vector<consultation::call>{};
}

void gang_turn::receive(std::size_t extender, const extender_reply& reply) {
  if (trial_)
    trial_->receive(extender, reply);
}

void gang_turn::abandon() {
  if (trial_)
    end_trial();
  unreserve_last();
  cluster_->take_back();
  stage_ = stage::over;
}

// -- The stages ---------------------------------------------------------------------------------------------

bool gang_turn::go_on() {
  if (stage_ == stage::fitting && tried_ == nullptr)
    rank_options();
  return (stage_ == stage::fitting && go_on_fitting()) || (stage_ == stage::repeating && end_repeating()) ||
         (stage_ == stage::evicting && go_on_evicting()) ||
         (stage_ == stage::explaining && go_on_explaining());
}

/// By the score that each would have if it took every member.
void gang_turn::rank_options() {
  if (options_.size() == 1 || !may_stop_early_)
    return;
  std::vector<proposal> hopes;
  hopes.reserve(options_.size());
  for (const auto& each : options_)
    hopes.push_back({setting_.who, each.where, setting_.who.pending});
  const auto totals = score_proposals(*setting_.rules, hopes, cluster_->nodes());
  for (std::size_t i = 0; i < options_.size(); ++i)
    options_[i].hope = totals[i];
  std::ranges::stable_sort(options_, std::greater{}, &option::hope);
}

bool gang_turn::go_on_fitting() {
  for (; position_ < options_.size(); ++position_) {
    auto& each = options_[position_];
    if (each.bound >= setting_.who.needed() && try_next_order(each, false))
      return true;
    if (may_stop_early_ && each.fitted && each.fitted->seats.size() == setting_.who.pending.size())
      break;
  }
  auto* winner = best_proposal();
  if (winner == nullptr && outcome_.is_unfinished) { // It may yet fit with no eviction.
    begin_stage(stage::explaining);
    return false;
  }
  if (winner == nullptr) {
    std::ranges::stable_sort(
      options_, {}, [](const option& each) -> auto& { return each.where.label.value; });
    begin_stage(stage::evicting);
    discount_earlier_victims();
    return false;
  }
  begin_stage(stage::repeating);
  if (winner == tried_)
    return false;
  // Its Reserve has been undone since, and a plugin may count on those two taking turns.
  winner->fitted.reset();
  begin_trial(*winner, winner->last_order, false);
  return true;
}

bool gang_turn::end_repeating() {
  const bool fits = takes_minimum(tried_->fitted); // An extender may have changed its mind.
  conclude(fits ? ending::placed : ending::unplaced, *tried_, std::move(*tried_->fitted));
  return false;
}

bool gang_turn::go_on_evicting() {
  const auto is_way = [&](const option& each) {
    return takes_minimum(each.evicted) && (has_earlier_victims_ || harm_of(*each.evicted));
  };
  for (; position_ < options_.size(); ++position_) {
    auto& each = options_[position_];
    if (each.orders_tried == 0 && decisions_ > most_decisions_for_less_harm &&
        std::ranges::any_of(options_, is_way))
      break;
    if ((each.orders_tried > 0 || may_gain_by_evicting(each)) && try_next_order(each, true))
      return true;
    if (is_way(each) && !harm_of(*each.evicted))
      break;
  }
  option* least = nullptr;
  for (auto& each : options_)
    if (is_way(each) && (least == nullptr || harm_of(*each.evicted) < harm_of(*least->evicted)))
      least = &each;
  if (least != nullptr) {
    const auto how = harm_of(*least->evicted) ? ending::preempts : ending::awaits_victims;
    conclude(how, *least, std::move(*least->evicted));
    return false;
  }
  cluster_->take_back(before_evictions_);
  begin_stage(stage::explaining);
  return false;
}

/// Those that are leaving the members' nominated nodes count as gone. So the gang evicts nobody else while
/// their room will do, and keeps no nomination once it will not.
void gang_turn::discount_earlier_victims() {
  const auto rank = setting_.rank();
  const node_info* one_of_them = nullptr;
  for (const auto& member : setting_.who.pending)
    if (const auto* node = cluster_->nodes().find(member->nominated_node))
      for (const auto& each : std::vector{node->pods})
        if (each.pod->preempted && each.pod->spec.priority < rank && cluster_->evict(each.pod->uid, *node))
          one_of_them = node;
  has_earlier_victims_ = one_of_them != nullptr;
  std::ranges::stable_partition(
    options_, [&](const option& each) { return std::ranges::count(each.where.nodes, one_of_them) > 0; });
}

bool gang_turn::may_gain_by_evicting(const option& each) const {
  const auto has_victims = [](const unseated& member) { return !member.why.victims.empty(); };
  if (each.fitted && orders_.are_all_alike() && !has_earlier_victims_ &&
      setting_.rank() <= setting_.who.pending.back()->spec.priority &&
      std::ranges::none_of(each.fitted->others, has_victims))
    return false;
  return room_.in(each.where, true) >= setting_.who.needed();
}

bool gang_turn::go_on_explaining() {
  const auto seated = [](const option& each) { return each.fitted ? std::ssize(each.fitted->seats) : -1; };
  const auto promise = [](const option& each) {
    return each.fitted ? -1 : static_cast<std::ptrdiff_t>(each.bound);
  };
  auto& best = *std::ranges::max_element(options_, {}, seated);
  if (auto& untried = *std::ranges::max_element(options_, {}, promise); promise(untried) > seated(best)) {
    begin_trial(untried, orders_(0, {}), false);
    return true;
  }
  conclude(ending::unplaced, best, std::move(*best.fitted));
  return false;
}

void gang_turn::begin_stage(stage next) {
  stage_ = next;
  position_ = decisions_ = 0;
  for (auto& each : options_)
    each.orders_tried = 0;
}

/// A tie goes to the one that takes more members, and then to the first value of the label.
gang_turn::option* gang_turn::best_proposal() {
  std::vector<option*> feasible;
  for (auto& each : options_)
    if (takes_minimum(each.fitted))
      feasible.push_back(&each);
  if (feasible.size() <= 1)
    return feasible.empty() ? nullptr : feasible.front();
  std::vector<pod_list> pods;
  std::vector<proposal> all;
  pods.reserve(feasible.size());
  all.reserve(feasible.size());
  for (const auto* each : feasible)
    all.push_back({setting_.who, each->where, pods.emplace_back(pods_of(*each->fitted))});
  const auto totals = score_proposals(*setting_.rules, all, cluster_->nodes());
  const auto beats = [&](std::size_t a, std::size_t b) {
    return std::tuple{totals[a], pods[a].size(), all[b].domain.label.value} >
           std::tuple{totals[b], pods[b].size(), all[a].domain.label.value};
  };
  std::size_t best = 0;
  for (std::size_t i = 1; i < feasible.size(); ++i)
    best = beats(i, best) ? i : best;
  return feasible[best];
}

void gang_turn::conclude(ending how, const option& chosen, seating members) {
  if (how != ending::unplaced)
    outcome_.resource_gap = resource_gap(setting_.who, members.seats, cluster_->nodes());
  outcome_.how = outcome_.resource_gap.empty() ? how : ending::unplaced;
  outcome_.domain = chosen.where.label;
  outcome_.members = std::move(members);
  outcome_.obstacles = std::move(obstacles_);
  if (outcome_.how == ending::placed)
    reserved_.clear();
  abandon();
}

// -- Trials -------------------------------------------------------------------------------------------------

bool gang_turn::takes_minimum(const std::optional<seating>& members) const {
  return members && members->seats.size() >= setting_.who.needed();
}

bool gang_turn::try_next_order(option& each, bool evicts) {
  const auto& best = evicts ? each.evicted : each.fitted;
  auto members = takes_minimum(best) ? pod_list{} : orders_(each.orders_tried++, best);
  if (members.empty())
    return false;
  begin_trial(each, std::move(members), evicts);
  return true;
}

void gang_turn::begin_trial(option& each, member_orders::order members, bool evicts) {
  unreserve_last();
  tried_ = &each;
  each.last_order = members;
  trial_.emplace(setting_, *cluster_, std::move(members), each.where.label, evicts);
}

void gang_turn::end_trial() {
  auto members = trial_->finish();
  trial_.reset();
  for (const auto& each : members.seats)
    reserved_.push_back(each.chosen);
  for (const auto& [plan, why] : members.others) {
    auto& [blockers, notes, remedy] = obstacles_[plan->pod->uid];
    if (remedy.writes.empty() && remedy.signals.empty())
      remedy = why.effects;
    blockers.add(why.rejected_by);
    outcome_.is_unfinished |= is_unfinished(why);
    for (const auto& [plugin, note] : plan->filter_notes.entries)
      if (notes[plugin].empty() && plugin != setting_.in.plugin.id)
        notes.set(plugin, note);
  }
  auto& best = stage_ == stage::evicting ? tried_->evicted : tried_->fitted;
  if (!best || members.seats.size() > best->seats.size())
    best = std::move(members);
}

/// Nothing has been written or promised for a tentative seat, so there is no effect to carry out.
void gang_turn::unreserve_last() {
  for (; !reserved_.empty(); reserved_.pop_back())
    unreserve(reserved_.back());
}

} // namespace usher::plugins
