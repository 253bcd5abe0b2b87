#include "usher/scheduling/moves/rule_check.hpp"

namespace usher::scheduling {
namespace {

std::int32_t pods_near(const plugins::domain_tally& tally, plugins::row_id row) {
  const auto domain = domain_among(tally.nodes(), row);
  return domain != plugins::no_domain ? tally[domain] : 0;
}

} // namespace

rule_check::rule_check(std::span<const rule_ptr> rules, const model::pod& older, plugins::row_id from,
                       const model::pod& replacement, const plugins::node_table& cluster)
  : pin_(cluster.index<plugins::pod_counts>()) {
  for (const auto& rule : rules) {
    if (rule->type == pod_rule::kind::anti_affinity) { // The filter holds both sides to a required term.
      if (!rule->is_hard && share_in(*rule->carriers, replacement) > 0)
        aversions_.push_back({rule.get(), &rule->tally(cluster), pods_near(rule->tally(cluster), from)});
      if (!rule->is_hard && rule->counts(replacement)) {
        const auto& carriers =
          cluster.index<plugins::pod_counts>().by_domain(cluster, rule->carriers, rule->nodes);
        aversions_.push_back({rule.get(), &carriers, pods_near(carriers, from)});
      }
      continue;
    }
    const auto& tally = rule->tally(cluster);
    const auto left = rule->counts(older) ? domain_among(tally.nodes(), from) : plugins::no_domain;
    if (rule->type == pod_rule::kind::spread) {
      auto& added = constraints_.emplace_back(constraint{rule.get(), &tally, {*rule, cluster}});
      auto before = added.without_pod;
      if (left != plugins::no_domain)
        before.shift(tally[left], 1);
      added.excess_before = before.excess();
      added.allowed_skew = std::max(rule->max_skew, before.skew());
      added.counts_replacement = rule->counts(replacement);
    } else if (left != plugins::no_domain && tally[left] <= (rule->counts_carriers ? 1 : 0) &&
               cluster.index<plugins::pod_counts>().by_domain(cluster, rule->carriers, rule->nodes)[left] >
                 0) {
      dependences_.push_back(
        {rule.get(), &tally.nodes(), rule->counts(replacement) ? std::optional{left} : std::nullopt});
    }
  }
}

move_effect rule_check::effect_on(plugins::row_id target, std::vector<const pod_rule*>* all_soft) {
  move_effect found;
  const auto harm = [&](const pod_rule* rule) {
    (rule->is_hard ? found.harmed_hard : found.harmed_soft) = rule;
    if (all_soft != nullptr && !rule->is_hard && std::ranges::count(*all_soft, rule) == 0)
      all_soft->push_back(rule);
  };
  for (const auto& [rule, nodes, domain] : dependences_)
    if (domain != domain_among(*nodes, target))
      found.harmed_hard = rule;
  for (const auto& [rule, tally, pods_before] : aversions_)
    if (const auto more = pods_near(*tally, target) - pods_before; more > 0) {
      harm(rule);
      found.crowding += more;
    }
  for (auto& each : constraints_) {
    const auto domain =
      each.counts_replacement ? domain_among(each.tally->nodes(), target) : plugins::no_domain;
    const auto pods = domain != plugins::no_domain ? (*each.tally)[domain] : -1;
    const auto [entry, is_new] = each.known.try_emplace(pods);
    auto& [is_worse, gain] = entry->second;
    if (is_new) {
      auto after = each.without_pod;
      if (pods >= 0)
        after.shift(pods, 1);
      gain = each.excess_before - after.excess();
      is_worse = gain < 0 || after.skew() > each.allowed_skew;
    }
    (each.rule->is_hard ? found.hard_gain : found.soft_gain) += gain;
    if (is_worse)
      harm(each.rule);
  }
  return found;
}

} // namespace usher::scheduling
