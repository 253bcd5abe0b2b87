#include "usher/explain/plans/misplacements.hpp"

#include "usher/explain/sandbox/node_choice.hpp"

namespace usher::explain {

using scheduling::pod_rule;

misplacements::misplacements(const working_cluster& cluster) : cluster_(cluster) {
  for (const auto& pod : cluster.pods())
    if (pod.rules != nullptr)
      for (const auto& rule : pod.rules->all)
        count(*rule, *pod.placed, pod.node, 1);
}

plugins::domain_id misplacements::domain_of(const pod_rule& rule, node_index host) const {
  return scheduling::domain_among(rule.eligible(cluster_.table()), cluster_.node(host).row->row);
}

void misplacements::count(const pod_rule& rule, const model::pod& pod, node_index host, std::int32_t step) {
  if (rule.type != pod_rule::kind::anti_affinity || !rule.is_hard)
    return;
  auto& own = neighbours_[{&rule, domain_of(rule, host)}];
  own.counted += rule.counts(pod) ? step : 0;
  own.carriers += share_in(*rule.carriers, pod) > 0 ? step : 0;
}

void misplacements::forget(pod_index index, const model::pod& before, node_index from) {
  for (const auto& rule : cluster_.pod(index).rules->all)
    count(*rule, before, from, -1);
}

bool misplacements::has_left_its_selection(const plan_pod& pod) const {
  return !selects(*pod.placed, *cluster_.node(pod.node).row->node);
}

std::int32_t misplacements::faults_under(const pod_rule& rule, const plan_pod& pod) const {
  if (rule.type == pod_rule::kind::spread || !rule.is_hard)
    return 0;
  const auto domain = domain_of(rule, pod.node);
  const std::int32_t is_counted = rule.counts(*pod.placed) ? 1 : 0;
  const std::int32_t is_carrier = share_in(*rule.carriers, *pod.placed) > 0 ? 1 : 0;
  if (rule.type == pod_rule::kind::affinity) {
    const auto& tally = rule.tally(cluster_.table());
    // The first of its kind may go anywhere.
    const bool has_company =
      domain != plugins::no_domain && (tally[domain] > is_counted || (is_counted == 1 && tally.total() == 1));
    return has_company ? 0 : is_carrier;
  }
  const auto found = domain != plugins::no_domain ? neighbours_.find({&rule, domain}) : neighbours_.end();
  return found == neighbours_.end() ? 0
                                    : is_carrier * std::max(found->second.counted - is_counted, 0) +
                                        is_counted * std::max(found->second.carriers - is_carrier, 0);
}

std::int32_t misplacements::faults_of(pod_index index) const {
  const auto& pod = cluster_.pod(index);
  if (pod.rules == nullptr || pod.original->details->moves->comes_with_node())
    return 0;
  // It has to go whatever else moves, so it goes first, and may end a conflict too.
  std::int32_t faults = has_left_its_selection(pod) ? 1 << 20 : 0;
  for (const auto& rule : pod.rules->all)
    faults += faults_under(*rule, pod);
  return faults;
}

std::vector<pod_index> misplacements::all() const {
  std::vector<pod_index> found;
  for (pod_index index = 0; index < cluster_.pods().size(); ++index)
    if (faults_of(index) > 0)
      found.push_back(index);
  return found;
}

std::string misplacements::reason_for(pod_index index) const {
  const auto& pod = cluster_.pod(index);
  for (const auto& rule : pod.rules->all)
    if (!has_left_its_selection(pod) && faults_under(*rule, pod) > 0)
      return rule->text() + " does not hold";
  return "its node no longer matches its nodeSelector or node affinity";
}

} // namespace usher::explain
