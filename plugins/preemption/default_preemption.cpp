#include "usher/plugins/preemption/default_preemption.hpp"

#include "usher/plugins/devices/freed_devices.hpp"
#include "usher/plugins/indexes/row_order.hpp"
#include "usher/plugins/node_resources/fit.hpp"
#include "usher/plugins/preemption/gang_losses.hpp"
#include "usher/plugins/preemption/group_victims.hpp"
#include "usher/plugins/preemption/option_memory.hpp"
#include "usher/plugins/preemption/priority_rules.hpp"
#include "usher/plugins/runtime/outcome.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::plugins {
namespace {

constexpr auto no_victims = "No preemption victims found for incoming pod";
constexpr std::string_view announcement = "preemption: found a potential placement for pod on node ";

struct target {
  plugins::preemption_cost preemption_cost;
  std::uint64_t last_chosen = 0;
  std::string node;
  std::vector<model::pod_ptr> victims;

  auto rank() const { return std::tie(preemption_cost, last_chosen, node); }
};

/// What one shard has to say.
struct finding {
  bool awaits_victims = false;
  std::vector<target> best; ///< One at most, unless extenders are to choose.
  diagnosis obstacles;      ///< Only if there is no target.
  std::uint64_t nodes = 0;
  std::vector<std::string> left_to_coordinator; ///< Further nodes.
};

/// Whether the pod's nominated node could still do, and has pods that are making way.
bool awaits_victims(const attempt& attempt, const node_info* nominated,
                    std::span<const node_info* const> resolvable) {
  const bool goes_by_priority = attempt.query.victims < victim_search::by_policy;
  return nominated != nullptr && std::ranges::find(resolvable, nominated) != resolvable.end() &&
         std::ranges::any_of(nominated->pods, [&](const placed_pod& each) {
           return each.pod->preempted &&
                  (!goes_by_priority || each.pod->spec.priority < attempt.pod->spec.priority);
         });
}

/// The search among one shard's nodes, or with `rules` among those that the shards have left.
class node_search {
public:
  node_search(const profile& profile, const attempt& attempt, const node_table& nodes,
              const eviction_rules* rules = nullptr)
    : profile_(profile), attempt_(attempt), nodes_(nodes), memory_(nodes.index<option_memory>()) {
    if (rules != nullptr)
      by_groups_.emplace(profile, attempt, nodes, *rules);
    for (const auto& each : attempt.filters)
      if (const auto& filter = profile.filter[each.position];
          profile.name_of(filter.id) == node_resources_fit::name && !by_groups_)
        fit_ = {dynamic_cast<const node_resources_fit*>(filter.plugin), filter.id};
  }

  finding run(std::span<const node_info* const> resolvable) {
    std::vector<const node_info*> outranked;
    std::ranges::copy_if(resolvable, std::back_inserter(outranked), [&](const node_info* node) {
      return by_groups_ || memory_.bounds_on(*node).least_cost(1).top_priority < attempt_.pod->spec.priority;
    });
    finding found{.nodes = resolvable.size()};
    found.obstacles.count(verdict::unresolvable(no_victims), 0, resolvable.size() - outranked.size());
    if (outranked.empty())
      return found;

    // What a policy allows, and which devices a victim frees, change with more than the node.
    const bool is_of_the_moment =
      attempt_.query.victims == victim_search::by_policy || preempts_for_devices(profile_, attempt_);
    const auto signature =
      attempt_.refusal.passed() && !is_of_the_moment ? joint_filter_signature(attempt_) : std::nullopt;
    options_ = signature ? &memory_.column_for(*signature) : &unremembered_;
    options_->resize(nodes_.rows().size());
    forget_nominated_node();
    if (is_of_the_moment)
      found.best = several_of(most_promising(outranked));
    else if (attempt_.query.eviction_plans > 0)
      found.best = several_of(outranked);
    else if (auto only = best_of(outranked))
      found.best.push_back(std::move(*only));
    if (found.best.empty())
      count_obstacles(outranked, found.obstacles);
    forget_nominated_node();
    for (const auto row : uncacheable_)
      (*options_)[row] = {};
    return found;
  }

private:
  /// A node is searched only if it could beat the best so far, and the most promising one goes first.
  std::optional<target> best_of(std::span<const node_info* const> candidates) {
    const auto& order = row_order::of(nodes_);
    using standing = std::pair<preemption_cost, row_order::turn>;
    const auto upper_bound = [&](const node_info* node) {
      standing bound{least_cost_on(*node), order.turn_of(node->row)};
      bound.first.broken_gangs = by_groups_ ? -1 : 0;
      return bound;
    };
    const node_info* best = nullptr;
    standing to_beat;
    const auto consider = [&](const node_info* node) {
      if (best != nullptr) {
        auto bound = upper_bound(node);
        if (to_beat.first.budget_violations > 0 && !by_groups_)
          bound.first.budget_violations = fewest_violations_on(*node, bound.first.victims);
        if (to_beat < bound)
          return;
      }
      const auto& option = option_on(*node);
      if (const standing own{cost_of(option), order.turn_of(node->row)};
          !option.victims.empty() && (best == nullptr || own < to_beat)) {
        best = node;
        to_beat = own;
      }
    };
    consider(std::ranges::min(candidates, {}, upper_bound));
    std::ranges::for_each(candidates, consider);
    if (best == nullptr)
      return std::nullopt;
    return target{to_beat.first, best->last_chosen, best->node->name, option_on(*best).victims};
  }

  /// Searches the nodes from that with the cheapest victim on, until enough of them would do, and returns
  /// those.
  std::vector<const node_info*> most_promising(std::span<const node_info* const> candidates) {
    constexpr std::size_t enough = 100;
    const bool needs_victim_there = attempt_.refusal.passed();
    std::vector<std::tuple<std::optional<preemption_cost>, row_order::turn, const node_info*>> ranked;
    for (const auto* node : candidates)
      if (const auto least = by_groups_->least_cost_on(*node); least || !needs_victim_there)
        ranked.emplace_back(least, row_order::of(nodes_).turn_of(node->row), node);
    std::ranges::sort(ranked);
    std::vector<const node_info*> found;
    for (const auto& [least, turn, node] : ranked)
      if (found.size() < enough && !option_on(*node).victims.empty())
        found.push_back(node);
    return found;
  }

  preemption_cost cost_of(const eviction_option& option) const {
    auto cost = option.preemption_cost;
    cost.misfit = misfit_of(option.broken_room, attempt_);
    return cost;
  }

  /// That of as many victims as the pod's requests take at least.
  const preemption_cost& least_cost_on(const node_info& node) {
    const auto& bounds = memory_.bounds_on(node);
    auto& fewest = (*options_)[node.row].fewest_victims;
    if (fewest == 0 && fit_.plugin != nullptr)
      fewest = static_cast<std::uint8_t>(std::clamp<std::int64_t>(
        fit_->fewest_to_leave({*attempt_.pod, attempt_.filter_notes[fit_.id], nodes_}, node,
                              bounds.largest_request(attempt_.pod->spec.priority)),
        1, victim_bounds::most_counted));
    return bounds.least_cost(fewest);
  }

  std::int32_t fewest_violations_on(const node_info& node, std::size_t victims) {
    const auto harmless = memory_.within_budgets(nodes_, node, attempt_.pod->spec.priority);
    return static_cast<std::int32_t>(victims - std::min(victims, harmless));
  }

  std::vector<target> several_of(std::span<const node_info* const> candidates) {
    std::vector<target> found;
    for (const auto* node : candidates)
      if (const auto& option = option_on(*node); !option.victims.empty())
        found.push_back({cost_of(option), node->last_chosen, node->node->name, option.victims});
    std::ranges::sort(found, {}, &target::rank);
    found.resize(std::min<std::size_t>(found.size(), std::max(1U, attempt_.query.eviction_plans)));
    return found;
  }

  void count_obstacles(std::span<const node_info* const> candidates, diagnosis& into) {
    for (const auto* node : candidates) {
      const auto& [verdict, plugin] = option_on(*node).obstacle;
      if (verdict.passed() && by_groups_)
        into.count(verdict::unresolvable(no_victims), 0, 1);
      else
        into.count(verdict, attempt_.refusal.passed() ? just(plugin) : attempt_.refused_by, 1);
    }
  }

  const eviction_option& option_on(const node_info& node) {
    if (!(*options_)[node.row].option) {
      auto option = by_groups_ ? by_groups_->on(node) : select_victims(profile_, attempt_, nodes_, node);
      if (option.obstacle.verdict.is_fleeting)
        uncacheable_.push_back(node.row);
      memory_.remember(*options_, node.row, std::move(option));
    }
    return *(*options_)[node.row].option;
  }

  /// Like preemptors share results, but the others count this pod on its nominated node. So that result is
  /// redone.
  void forget_nominated_node() {
    if (const auto* nominated = nodes_.find(attempt_.pod->nominated_node))
      (*options_)[nominated->row] = {};
  }

  const profile& profile_;
  const attempt& attempt_;
  const node_table& nodes_;
  option_memory& memory_;
  std::optional<victim_selection> by_groups_;
  enabled<node_resources_fit> fit_; ///< It has no plugin if that gives no bound.
  option_memory::column unremembered_;
  option_memory::column* options_ = nullptr;
  std::vector<row_id> uncacheable_; ///< Their obstacles hold for this search only.
};

post_filter_result refusal(const std::string& reason) {
  return {verdict::unschedulable("preemption: " + reason)};
}

} // namespace

default_preemption::default_preemption(const model::field& args, const features& enabled)
  : goes_by_groups_(enabled.groups_are_victims), announces_victims_(enabled.announces_victims) {
  args.allow_only({"minCandidateNodesPercentage", "minCandidateNodesAbsolute"});
  const auto share = args["minCandidateNodesPercentage"].integer_in(0, 100);
  if (args["minCandidateNodesAbsolute"].integer_in(0, INT32_MAX) == 0 && share == 0)
    args["minCandidateNodesAbsolute"].fail("is 0, and so is minCandidateNodesPercentage; raise one of them");
}

state default_preemption::search(const profile& profile, const attempt& attempt, const node_table& nodes,
                                 std::span<const node_info* const> resolvable) const {
  const auto& pod = *attempt.pod;
  if (!pod.spec.may_preempt)
    return {};
  if (awaits_victims(attempt, nodes.find(pod.nominated_node), resolvable))
    return state::of(finding{.awaits_victims = true});
  const auto how = attempt.query.victims;
  if (how == victim_search::none) {
    finding found{.nodes = resolvable.size()};
    found.obstacles.count(verdict::unresolvable(no_victims), 0, resolvable.size());
    return state::of(std::move(found));
  }
  const bool wants_devices = preempts_for_devices(profile, attempt);
  if (how == victim_search::in_shards && !goes_by_groups_ && !wants_devices)
    return state::of(node_search{profile, attempt, nodes}.run(resolvable));

  const auto is_left = [&](const node_info& node) {
    const auto& bounds = nodes.index<option_memory>().bounds_on(node);
    const bool outranks_some = bounds.least_cost(1).top_priority < pod.spec.priority;
    return how == victim_search::by_policy || (wants_devices && outranks_some) ||
           (bounds.has_group_members() && (outranks_some || goes_by_groups_));
  };
  std::vector<const node_info*> own;
  std::vector<std::string> others;
  for (const auto* node : resolvable)
    is_left(*node) ? others.push_back(node->node->name) : own.push_back(node);
  auto found = node_search{profile, attempt, nodes}.run(own);
  found.left_to_coordinator = std::move(others);
  return state::of(std::move(found));
}

state default_preemption::search_cluster(const profile& profile, const attempt& attempt,
                                         const node_table& cluster, std::span<const state> findings) const {
  std::vector<const node_info*> left;
  for (const auto& each : findings) {
    if (each.as<finding>().awaits_victims)
      return {};
    for (const auto& node_name : each.as<finding>().left_to_coordinator)
      if (const auto* node = cluster.find(node_name))
        left.push_back(node);
  }
  const auto& pod = *attempt.pod;
  if (const auto* nominated = cluster.find(pod.nominated_node);
      nominated != nullptr && preempts_for_devices(profile, attempt) &&
      !abandoned_claims(*nominated, cluster).empty())
    return state::of(finding{.awaits_victims = true});
  if (left.empty())
    return {};
  return state::of(node_search{profile, attempt, cluster, rules_for(profile, pod, cluster).get()}.run(left));
}

std::unique_ptr<eviction_rules> default_preemption::rules_for(const profile& profile,
                                                              const model::pod& preemptor,
                                                              const node_table& cluster) const {
  if (profile.evicting != nullptr && preemptor.job() != nullptr &&
      profile.evicting->may_evict(preemptor, cluster))
    return profile.evicting->rules_for(preemptor, cluster);
  return std::make_unique<priority_rules>(preemptor.spec.priority, goes_by_groups_, cluster);
}

const default_preemption* default_preemption::of(const profile& profile) {
  for (const auto& each : profile.post_filter)
    if (const auto* found = dynamic_cast<const default_preemption*>(each.plugin))
      return found;
  return nullptr;
}

post_filter_result default_preemption::post_filter(const subject& who,
                                                   std::span<const state> findings) const {
  if (!who.pod.spec.may_preempt)
    return refusal("not eligible due to preemptionPolicy=Never.");
  std::vector<const target*> best;
  diagnosis in_the_way;
  auto untried = who.nodes.node_count();
  for (const auto& each : findings) {
    const auto& found = each.as<finding>();
    if (found.awaits_victims)
      return refusal("not eligible due to a terminating pod on the nominated node.");
    for (const auto& option : found.best)
      best.push_back(&option);
    in_the_way.merge(found.obstacles);
    untried -= found.nodes;
  }
  if (!best.empty()) {
    std::ranges::sort(best, {}, &target::rank);
    post_filter_result result{.nominated_node = best.front()->node, .victims = best.front()->victims};
    if (announces_victims_)
      result.verdict.reasons = {victim_announcement(best.front()->node, result.victims.size())};
    for (const auto* option : best)
      result.alternatives.push_back(
        {option->node, option->victims, option->preemption_cost.budget_violations});
    return result;
  }

  in_the_way.count(verdict::unresolvable("Preemption is not helpful for scheduling"), 0, untried);
  auto result = refusal(none_available(who.nodes.node_count(), in_the_way.tally()));
  result.nominated_node = "";
  result.rejected_by = in_the_way.rejected_by;
  return result;
}

std::string victim_announcement(const std::string& node, std::size_t victims) {
  return fmt::format("{}{}, preempting {} victims", announcement, node, victims);
}

bool remove_victim_announcement(std::string& message) {
  const auto start = message.rfind(fmt::format(" {}", announcement));
  if (start != message.npos)
    message.resize(start);
  return start != message.npos;
}

} // namespace usher::plugins
