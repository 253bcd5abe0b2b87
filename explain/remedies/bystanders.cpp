#include "usher/explain/remedies/bystanders.hpp"

#include "usher/explain/sandbox/node_choice.hpp"
#include "usher/plugins/runtime/filter_on_node.hpp"
#include "usher/plugins/volumes/claims.hpp"

#include <algorithm>
#include <set>

namespace usher::explain {

namespace {

std::optional<std::string> domain_of(const model::node& node, const std::string& key) {
  const auto* value = find_label(node.labels, key);
  return value != nullptr ? std::optional{*value} : std::nullopt;
}

/// Which rules about other pods a remedy may have broken. A needless yes costs only time.
class touched_rules {
public:
  touched_rules(const edit_record& changes, const model::pod& subject, bool minds_spread,
                const plugins::node_table& cluster)
    : changes_(changes), subject_(subject), minds_spread_(minds_spread), cluster_(cluster) {}

  /// The pod's own domains for those of its rules. Empty if there is none.
  std::string domains_of(const model::pod& pod, const std::string& node) const {
    std::string domains;
    const auto add = [&](const std::string& key) {
      domains += key + '=' + domain_at(node, key).value_or("") + ' ';
    };
    for (const auto& term : pod.spec.affinity_terms)
      if (term.is_required && touches(term, node))
        add(term.topology_key);
    for (const auto& rule : pod.spec.spread)
      if (rule.is_hard && minds_spread_ && touches(rule, pod, node))
        add(rule.topology_key);
    return domains;
  }

private:
  std::optional<std::string> domain_at(const std::string& node, const std::string& key) const {
    const auto* row = cluster_.find(node);
    return row != nullptr ? domain_of(*row->node, key) : std::nullopt;
  }

  bool is_relabelled(const std::string& key) const {
    return std::ranges::any_of(changes_.changed_nodes, [&](const model::node_ptr& before) {
      return domain_of(*before, key) != domain_at(before->name, key);
    });
  }

  bool touches(const model::affinity_term& term, const std::string& node) const {
    const auto& key = term.topology_key;
    const auto is_near = [&](const auto& each) {
      return term.selector && term.selector->matches(each.first->labels) &&
             domain_at(each.second, key) == domain_at(node, key);
    };
    return is_relabelled(key) ||
           std::ranges::any_of(term.repels ? changes_.placed : changes_.removed, is_near);
  }

  bool touches(const model::spread_constraint& rule, const model::pod& pod, const std::string& node) const {
    const auto& key = rule.topology_key;
    const auto counts = [&](const auto& each) {
      return each.first->namespace_name == pod.namespace_name && rule.selector &&
             rule.selector->matches(each.first->labels);
    };
    // A change to the subject is one to its workload's template, and so its replicas get the same rule.
    const bool is_replica = pod.spec.controller && pod.spec.controller == subject_.spec.controller;
    const auto joins = [&](const auto& each) {
      return !(is_replica && each.first->uid == subject_.uid) && counts(each) &&
             domain_at(each.second, key) == domain_at(node, key);
    };
    return is_relabelled(key) || std::ranges::any_of(changes_.removed, counts) ||
           std::ranges::any_of(changes_.placed, joins);
  }

  const edit_record& changes_;
  const model::pod& subject_;
  bool minds_spread_;
  const plugins::node_table& cluster_;
};

/// To lose a taint or a cordon cannot harm the pods that are on a node.
bool may_harm_its_pods(const model::node& before, const model::node& after) {
  const auto is_new = [&](const model::taint& each) { return std::ranges::count(before.taints, each) == 0; };
  return before.labels != after.labels || before.allocatable != after.allocatable ||
         std::ranges::any_of(after.taints, is_new);
}

/// Without its claims if PreFilter refuses it, so that the other rules are still asked.
plugins::attempt attempt_in_place(const plugins::profile& profile, const model::pod_ptr& pod,
                                  const plugins::node_table& cluster) {
  if (auto attempt = prepare_to_filter(profile, pod, cluster); attempt.refusal.passed())
    return attempt;
  auto bare = std::make_shared<model::pod>(*pod);
  bare->spec.volume_claims.clear();
  bare->spec.resource_claims.clear();
  return prepare_to_filter(profile, std::move(bare), cluster);
}

} // namespace

bystanders::bystanders(const plugins::profile_set& profiles, const plugins::profile& fallback,
                       const plugins::node_table& cluster)
  : profiles_(profiles), fallback_(fallback) {
  for (const auto& row : cluster.rows())
    for (const auto& [pod, reservations] : row.pods)
      if (row.node && (std::ranges::any_of(pod->spec.affinity_terms, &model::affinity_term::is_required) ||
                       std::ranges::any_of(pod->spec.spread, &model::spread_constraint::is_hard)))
        related_.emplace_back(pod, row.node->name);
}

/// Each filter is asked alone: a pod that stays on a cordoned node still has a selector to lose.
std::vector<bystanders::breach> bystanders::breaches_of(const model::pod_ptr& pod, const std::string& node,
                                                        const plugins::node_table& cluster) const {
  const auto& row = *cluster.find(node);
  const auto* own_profile = profiles_.of(*pod);
  const auto& profile = own_profile != nullptr ? *own_profile : fallback_;
  std::vector<const plugins::placed_pod*> leaving;
  for (const auto& each : row.pods)
    if (each.pod->uid == pod->uid || (pod->node_name.empty() && each.pod->terminating))
      leaving.push_back(&each);
  auto attempt = attempt_in_place(profile, pod, cluster);
  if (!attempt.refusal.passed())
    return {{pod, node, attempt.refusal.message()}};
  std::vector<breach> found;
  const plugins::trial without{profile, attempt, cluster, row, leaving};
  for (const auto& each : std::exchange(attempt.filters, {})) {
    attempt.filters = {each};
    for (auto& reason : without.filter().verdict.reasons)
      found.push_back({pod, node, std::move(reason)});
  }
  return found;
}

std::vector<bystanders::breach> bystanders::breaches_after(const edit_record& changes,
                                                           const model::pod& subject, bool minds_spread,
                                                           const plugins::node_table& cluster) const {
  std::set<std::string_view> judged;
  for (const auto* pods : {&changes.placed, &changes.removed})
    for (const auto& [pod, node] : *pods)
      judged.insert(pod->uid);
  std::vector<breach> found;
  const auto judge = [&](const model::pod_ptr& pod, const std::string& node) {
    if (!pod->terminating && judged.insert(pod->uid).second)
      std::ranges::move(breaches_of(pod, node, cluster), std::back_inserter(found));
  };
  const auto judge_nominees = [&](const plugins::node_info* row) {
    for (std::size_t i = 0; row != nullptr && i < row->nominees.size(); ++i)
      judge(row->nominees[i], row->node->name);
  };
  for (const auto& before : changes.changed_nodes) {
    if (const auto* row = cluster.find(before->name); may_harm_its_pods(*before, *row->node)) {
      for (const auto& each : row->pods)
        judge(each.pod, before->name);
      judge_nominees(row);
    }
  }
  for (const auto& [pod, node] : changes.placed)
    judge_nominees(cluster.find(node));
  const touched_rules touched{changes, subject, minds_spread, cluster};
  std::set<std::string> sorts; // Replicas in the same domains fare alike, so one stands for all.
  for (const auto& [pod, node] : related_)
    if (const auto domains = touched.domains_of(*pod, node); !domains.empty() && !judged.contains(pod->uid))
      if (sorts.insert(domains + (pod->spec.controller ? pod->spec.controller->text() : pod->uid)).second)
        judge(pod, node);
  return found;
}

bool bystanders::has_all(std::span<const breach> found, const plugins::node_table& cluster) const {
  return std::ranges::all_of(found, [&](const breach& each) {
    return std::ranges::count(breaches_of(each.pod, each.node, cluster), each) > 0;
  });
}

bool takes_from_others(const edit_record& changes, const model::pod& subject,
                       std::span<const model::pod_ptr> pending, const plugins::node_table& cluster) {
  for (const auto& key : changes.rebound_claims)
    for (const auto& row : cluster.rows())
      for (const auto& each : row.pods)
        if (each.pod->uid != subject.uid && plugins::is_claim_of(*each.pod, key))
          return true;
  for (const auto& before : changes.changed_nodes) {
    const auto& after = *cluster.find(before->name)->node;
    const auto loses_last_node = [&](const model::pod_ptr& each) {
      return each->awaits_node() && each->uid != subject.uid && selects(*each, *before) &&
             !selects(*each, after) && std::ranges::none_of(cluster.rows(), [&](const auto& row) {
               return row.node && selects(*each, *row.node);
             });
    };
    if (before->labels != after.labels && std::ranges::any_of(pending, loses_last_node))
      return true;
  }
  return false;
}

} // namespace usher::explain
