#include "usher/explain/plans/goals.hpp"
#include "usher/explain/plans/misplacements.hpp"
#include "usher/scheduling/moves/owner_health.hpp"

#include <fmt/core.h>

#include <queue>

namespace usher::explain {
namespace {

using scheduling::pod_rule;
using scheduling::skew_counts;

/// One constraint's counts, laid out for a pass over the nodes.
struct domain_sizes {
  domain_sizes(const pod_rule& rule, const plugins::node_table& table)
    : nodes(&rule.eligible(table)), pods(nodes->domains().id_limit()) {
    rule.tally(table).by_domain().copy_to(pods);
  }

  /// Negative for a node that is not taken into account.
  std::int32_t around(plugins::row_id row) const {
    const auto domain = scheduling::domain_among(*nodes, row);
    return domain == plugins::no_domain ? -1 : pods[domain];
  }

  const plugins::eligible_nodes* nodes;
  std::vector<std::int32_t> pods;
};

class spreader {
public:
  spreader(working_cluster& cluster, mover& moves, variant way)
    : cluster_(cluster), mover_(moves), way_(way) {}

  unmet_goals run() && {
    std::vector<const rule_catalog::entry*> constraints;
    for (const auto& each : cluster_.rules().entries())
      if (each.rule->type == pod_rule::kind::spread)
        constraints.push_back(&each);
    // A move between zones can mend the hosts too, and so the wider domains come first.
    std::ranges::stable_sort(constraints, {}, [&](const rule_catalog::entry* each) {
      const auto& rule = *each->rule;
      return std::tuple{!rule.is_hard, way_.number % 2 == 1 ? way_.noise(model::hash_of(rule)) : 0,
                        rule.eligible(cluster_.table()).domain_count(), model::hash_of(rule)};
    });
    for (auto before = SIZE_MAX; std::exchange(before, cluster_.steps().size()) != cluster_.steps().size();) {
      unmet_.clear();
      mend_affinities();
      for (const auto* each : constraints)
        even_out(*each);
    }
    return std::move(unmet_);
  }

private:
  std::int32_t pods_around(const pod_rule& rule, const plan_pod& pod) const {
    const auto& tally = rule.tally(cluster_.table());
    const auto domain = scheduling::domain_among(tally.nodes(), cluster_.node(pod.node).row->row);
    return domain != plugins::no_domain && rule.counts(*pod.placed) ? tally[domain] : 0;
  }

  /// What the pod's going could do for its other constraints, at best.
  std::pair<std::int64_t, std::int64_t> relief_by(const plan_pod& pod, const pod_rule* but) {
    std::pair<std::int64_t, std::int64_t> sum;
    for (const auto& rule : pod.rules->all) {
      if (rule->type != pod_rule::kind::spread || rule.get() == but)
        continue;
      const auto pods = pods_around(*rule, pod);
      const auto [entry, is_new] = reliefs_.try_emplace({rule.get(), pods});
      if (is_new)
        entry->second = skew_counts{*rule, cluster_.table()}.best_gain_from(pods);
      sum.first += entry->second;
      sum.second += pods;
    }
    return sum;
  }

  /// With a `main` constraint, it goes only to a domain of that which has no more than `most` pods.
  bool move(pod_index index, std::string why, const pod_rule* main, std::int32_t most) {
    const auto sizes = main != nullptr ? std::optional{domain_sizes{*main, cluster_.table()}} : std::nullopt;
    std::vector<domain_sizes> others;
    for (const auto& rule : cluster_.pod(index).rules->all)
      if (rule->type == pod_rule::kind::spread && rule.get() != main)
        others.emplace_back(*rule, cluster_.table());
    const auto rank = [&](node_index host) {
      const auto row = cluster_.node(host).row->row;
      const auto pods = sizes ? sizes->around(row) : 0;
      if (pods < 0 || pods > most)
        return move_order::never;
      std::int32_t more = 0;
      for (const auto& each : others)
        more += std::max(each.around(row), 0);
      // The emptiest domain may have room that another workload needs more.
      return (way_.number % 8 == 6 ? 0 : 0x1p21 * pods) + 0x1p20 * mover_.cost_of_filling(host) + more +
             (way_.number > 0 ? way_.noise(cluster_.pod(index), host) : mover_.usual_rank(index, host));
    };
    move_order order{.goal = plugins::goal::spread,
                     .why = std::move(why),
                     .rank = rank,
                     .choices = others.empty() && way_.number > 0 ? 1
                                : others.empty()                  ? mover_.usual_choices()
                                                                  : 8,
                     .spares_soft_rules = true,
                     .load_gap = 0};
    reliefs_.clear();
    if (mover_.move(index, order))
      return true;
    if (main != nullptr && !main->is_hard)
      return false;
    // A hard rule counts for more than a soft one, or than load.
    const auto is_soft = [](const scheduling::rule_ptr& each) { return !each->is_hard; };
    order.spares_soft_rules = false;
    order.load_gap.reset();
    return (cluster_.has_load() || std::ranges::any_of(cluster_.pod(index).rules->all, is_soft)) &&
           mover_.move(index, order);
  }

  /// The pod with the most conflicts goes first, as that ends them all.
  void mend_affinities() {
    misplacements found{cluster_};
    const auto urgency = [&](pod_index index) {
      const auto& pod = cluster_.pod(index);
      const auto [priority, cost, youth] = pod.cost();
      return std::tuple{found.faults_of(index),
                        relief_by(pod, nullptr).first,
                        way_.noise(pod, no_node),
                        -std::int64_t{priority},
                        -std::int64_t{cost},
                        -youth,
                        std::pair{pod.owner, pod.node},
                        index};
    };
    std::priority_queue<decltype(urgency(0))> waiting;
    for (const auto index : found.all())
      waiting.push(urgency(index));
    std::vector<std::pair<pod_index, std::string>> stuck;
    while (!waiting.empty()) {
      const auto index = std::get<7>(waiting.top());
      const auto faults = std::get<0>(waiting.top());
      waiting.pop();
      if (const auto now = found.faults_of(index); now < faults) {
        if (now > 0)
          waiting.push(urgency(index));
        continue;
      }
      const auto [before, from] = std::pair{cluster_.pod(index).placed, cluster_.pod(index).node};
      if (move(index, found.reason_for(index), nullptr, 0))
        found.forget(index, *before, from);
      else
        stuck.emplace_back(index, mover_.refusal());
    }
    for (const auto& [index, refusal] : stuck)
      if (found.faults_of(index) > 0)
        unmet_.push_back({plugins::goal::spread, cluster_.pod(index).original->full_name(),
                          fmt::format("{}, but {}", found.reason_for(index), refusal)});
  }

  void even_out(const rule_catalog::entry& constraint) {
    const auto& rule = *constraint.rule;
    failures_.clear();
    obstacle_.clear();
    const auto first_skew = skew_counts{rule, cluster_.table()}.skew();
    for (auto skew = first_skew; skew > rule.max_skew; skew = skew_counts{rule, cluster_.table()}.skew()) {
      if (!move_one(constraint, fmt::format("{} has a skew of {}, and maxSkew is {}", rule.text(), first_skew,
                                            rule.max_skew))) {
        unmet_.push_back(
          {plugins::goal::spread, rule.text(),
           fmt::format("its skew is {}, and maxSkew is {}; {}", skew, rule.max_skew,
                       obstacle_.empty() ? "no domain with fewer pods would take one" : obstacle_)});
        return;
      }
    }
  }

  /// If nodes are to be emptied, a pod that leaves a nearly empty one serves both goals.
  std::size_t left_to_empty(node_index host) const {
    if (!cluster_.pursues(plugins::goal::consolidate))
      return 0;
    const auto& pods = cluster_.node(host).workloads;
    const auto is_pinned = [&](pod_index each) { return !cluster_.pod(each).pin.empty(); };
    return std::ranges::any_of(pods, is_pinned) ? SIZE_MAX : pods.size();
  }

  /// From the fullest domain that has a pod to spare, to the emptiest that takes it.
  bool move_one(const rule_catalog::entry& constraint, const std::string& why) {
    const auto& rule = *constraint.rule;
    const skew_counts counts{rule, cluster_.table()};
    const domain_sizes sizes{rule, cluster_.table()};
    std::map<std::int32_t, std::vector<pod_index>, std::greater<>> by_size;
    for (const auto* sort : constraint.concerned) {
      for (const auto index : sort->pods) {
        const auto pods = sizes.around(cluster_.node(cluster_.pod(index).node).row->row);
        if (pods >= counts.lowest() + 2)
          by_size[pods].push_back(index);
      }
    }
    return std::ranges::any_of(by_size, [&](const auto& each) {
      const auto most = counts.fullest_useful_target(each.first);
      return most >= 0 && move_one_of(each.second, rule, each.first, most, counts.lowest(), why);
    });
  }

  bool move_one_of(const std::vector<pod_index>& pods, const pod_rule& rule, std::int32_t size,
                   std::int32_t most, std::int32_t lowest, const std::string& why) {
    const auto merit = [&](pod_index index) {
      const auto& pod = cluster_.pod(index);
      const auto [gain, crowding] = relief_by(pod, &rule);
      return std::tuple{-gain,
                        pod.moves == 0,
                        way_.noise(pod, no_node),
                        std::pair{-crowding, left_to_empty(pod.node)},
                        pod.cost(),
                        std::pair{pod.owner, pod.node},
                        index};
    };
    std::vector<decltype(merit(0))> order;
    for (const auto index : pods) {
      const auto& pod = cluster_.pod(index);
      if (pod.may_move() && rule.counts(*pod.placed))
        order.push_back(merit(index));
      else if (obstacle_.empty() && !pod.pin.empty())
        obstacle_ = pod.original->full_name() + ' ' + pod.pin;
    }
    std::ranges::make_heap(order, std::greater{});
    for (; !order.empty(); order.pop_back()) {
      std::ranges::pop_heap(order, std::greater{});
      const auto index = std::get<6>(order.back());
      const auto& pod = cluster_.pod(index);
      // Replicas mostly fare alike, so on a large cluster a few stand for all.
      auto& failures = failures_[{scheduling::owner_name_of(*pod.original), size}];
      if (failures >= 2 + cluster_.effort())
        continue;
      const bool is_filtered = rule.is_hard && pod.rules->carries(rule);
      if (move(index, why, &rule, is_filtered ? std::min(most, lowest + rule.max_skew - 1) : most))
        return true;
      ++failures;
      obstacle_ = fmt::format("{} cannot go: {}", pod.original->full_name(), mover_.refusal());
    }
    return false;
  }

  working_cluster& cluster_;
  mover& mover_;
  variant way_;
  /// By a constraint and the size of a domain. It lasts until the next move.
  boost::unordered_flat_map<std::pair<const pod_rule*, std::int32_t>, std::int64_t> reliefs_;
  /// These two are of the constraint in hand. The first is by owner, and by the size of the pod's domain.
  std::map<std::pair<std::string, std::int32_t>, unsigned> failures_;
  std::string obstacle_;
  unmet_goals unmet_;
};

/// What is left to mend, with the gravest first.
std::tuple<std::size_t, std::int64_t, std::int64_t> faults_in(const working_cluster& cluster) {
  std::int64_t hard = 0, soft = 0;
  for (const auto& each : cluster.rules().entries())
    if (each.rule->type == pod_rule::kind::spread)
      (each.rule->is_hard ? hard : soft) += skew_counts{*each.rule, cluster.table()}.excess();
  return {misplacements{cluster}.all().size(), hard, soft};
}

} // namespace

unmet_goals spread(working_cluster& cluster, mover& moves) {
  if (faults_in(cluster) == decltype(faults_in(cluster)){})
    return {};
  return best_variant(
    cluster,
    [&](variant way) {
      return spreader{cluster, moves, way}.run();
    },
    [&] { return faults_in(cluster); });
}

} // namespace usher::explain
