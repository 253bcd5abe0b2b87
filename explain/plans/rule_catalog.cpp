#include "usher/explain/plans/rule_catalog.hpp"

#include "usher/plugins/pod_affinity/terms.hpp"
#include "usher/plugins/topology_spread/pod_topology_spread.hpp"

namespace usher::explain {
namespace {

using scheduling::pod_rule;

std::uint64_t hash_for_rules(const model::pod& pod, std::uint64_t seed) {
  const auto& spec = pod.spec;
  for (const auto part : {pod.labels.hash(), spec.spread.hash(), spec.affinity_terms.hash(),
                          spec.node_selector.hash(), spec.tolerations.hash(), spec.controller.hash()})
    seed = model::mix(seed, part);
  return hash_of(spec.affinity.required,
                 model::hash_bytes(pod.namespace_name, model::hash_bytes(spec.scheduler_name, seed)));
}

std::uint64_t hash_of_rule(const pod_rule& rule) {
  return model::hash_of(rule);
}

/// Null if no profile has the plugin.
const plugins::spread_constraints* constraints_for(const model::pod& pod,
                                                   const plugins::profile_set& profiles) {
  const auto* own = profiles.of(pod);
  for (const auto& each : (own != nullptr ? *own : profiles.all.front()).instances)
    if (each.name == plugins::pod_topology_spread::name && each.points.any())
      return &each.as<plugins::pod_topology_spread>()->constraints();
  return nullptr;
}

} // namespace

bool rule_catalog::pod_rules::carries(const pod_rule& rule) const {
  return std::ranges::count(carried, &rule, &scheduling::rule_ptr::get) > 0;
}

const rule_catalog::pod_rules* rule_catalog::add(pod_index index, const model::pod_ptr& pod,
                                                 const model::pod& replacement) {
  const auto own = hash_for_rules(*pod, 0);
  const auto of_replacement = hash_for_rules(replacement, 0);
  auto*& known = sorts_by_hash_[model::mix(own, of_replacement)];
  if (known == nullptr) {
    known = &sorts_.emplace_back(sort_of_pod{.example = pod});
    if (replacement.labels != pod->labels)
      known->relabelled = std::make_shared<const model::pod>(replacement);
    add_constraints(*pod, known->rules);
    add_terms(*pod, known->rules);
    if (own != of_replacement) {
      add_constraints(replacement, known->rules);
      add_terms(replacement, known->rules);
    }
  }
  known->rules.pods.push_back(index);
  return &known->rules;
}

void rule_catalog::add_constraints(const model::pod& pod, pod_rules& into) {
  using kind = plugins::spread_constraints::kind;
  const auto* source = constraints_for(pod, profiles_);
  if (source == nullptr || source->has_system_defaults(pod))
    return;
  for (const auto which : {kind::hard, kind::soft})
    for (auto& each : source->rules_for(pod, which, cluster_))
      add_rule({pod_rule::kind::spread, std::move(each.pods), std::move(each.nodes), which == kind::hard,
                each.max_skew, which == kind::hard ? each.min_domains : 1},
               into);
}

void rule_catalog::add_terms(const model::pod& pod, pod_rules& into) {
  // As for the filter, a pod has to match all terms of affinity to count for any.
  plugins::pod_query company{.any_namespace = true};
  for (const auto& term : pod.spec.affinity_terms)
    if (term.is_required && !term.repels)
      company = intersection(std::move(company), plugins::query_of(term, cluster_));
  for (const auto& term : pod.spec.affinity_terms) {
    if (!(term.is_required || term.repels) || !term.selector)
      continue;
    const auto counted = term.repels ? plugins::query_of(term, cluster_) : company;
    add_rule({.type = term.repels ? pod_rule::kind::anti_affinity : pod_rule::kind::affinity,
              .counted = counted,
              .nodes = plugins::node_scope{term.topology_key, {term.topology_key}},
              .is_hard = term.is_required,
              .carriers = term,
              .counts_carriers = counted.selects(pod)},
             into);
  }
}

void rule_catalog::add_rule(pod_rule rule, pod_rules& into) {
  auto*& known = entries_by_hash_[hash_of_rule(rule)];
  if (known == nullptr)
    known = &entries_.emplace_back(entry{std::make_shared<const pod_rule>(std::move(rule))});
  if (!into.carries(*known->rule))
    into.carried.push_back(known->rule);
}

void rule_catalog::finish() {
  plugins::query_index<entry> by_label;
  for (auto& each : entries_)
    by_label.add(&each, std::get<plugins::pod_query>(*each.rule->counted));
  for (auto& [rules, example, relabelled] : sorts_) {
    std::map<std::uint64_t, entry*> found; // In an order that no address bears on.
    for (const auto& each : rules.carried)
      found[hash_of_rule(*each)] = entries_by_hash_.at(hash_of_rule(*each));
    for (const auto& pod : {example, relabelled})
      for (auto* each : pod ? by_label.candidates_for(*pod) : plugins::postings<entry>::item_list{})
        if (each->rule->counts(*pod))
          found[hash_of_rule(*each->rule)] = each;
    for (const auto& [hash, each] : found) {
      rules.all.push_back(each->rule);
      each->concerned.push_back(&rules);
    }
  }
}

} // namespace usher::explain
