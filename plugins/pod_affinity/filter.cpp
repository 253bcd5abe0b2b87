#include "usher/plugins/indexes/nominee_rows.hpp"
#include "usher/plugins/indexes/pods/count_scanner.hpp"
#include "usher/plugins/pod_affinity/inter_pod_affinity.hpp"
#include "usher/plugins/pod_affinity/terms.hpp"

namespace usher::plugins {
namespace {

using model::affinity_term;

struct requirements {
  /// One for each required affinity term. They all count the same pods: those that match every such term.
  std::vector<domain_counts> wanted;
  /// Set if the pod is one of those itself: their number, summed over the terms. At 0 it may go first.
  std::optional<std::int32_t> others_like_it;
  std::vector<domain_counts> avoided;   ///< By its own anti-affinity.
  std::vector<domain_counts> repelling; ///< By that of placed or nominated pods.
};

constexpr std::uint8_t lacks_company = filter_cell::first_kind;
constexpr std::uint8_t near_avoided = lacks_company + 1;
constexpr std::uint8_t near_repelling = lacks_company + 2;

bool forbids(const affinity_term& term) {
  return term.is_required && term.repels;
}

void count_wanted(const model::pod& pod, const node_table& cluster, requirements& into) {
  const auto attracts = [](const affinity_term& term) { return term.is_required && !term.repels; };
  if (std::ranges::none_of(pod.spec.affinity_terms, attracts))
    return;
  pod_query by_all{.any_namespace = true};
  for (const auto& term : pod.spec.affinity_terms)
    if (attracts(term))
      by_all = intersection(std::move(by_all), query_of(term, cluster));
  const bool is_one_of_them = by_all.selects(pod);
  const pod_set company = std::move(by_all);
  std::int32_t total = 0;
  for (const auto& term : pod.spec.affinity_terms) {
    if (attracts(term)) {
      auto found = count_around(company, term.topology_key, cluster);
      into.wanted.push_back(std::move(found.counts));
      total += found.total;
    }
  }
  if (is_one_of_them)
    into.others_like_it = total;
}

/// A nominee may bring a term that no placed pod has. It counts nowhere, until the nominee is put on its
/// node.
void add_terms_of_nominees(const model::pod& pod, const node_table& cluster,
                           std::vector<domain_counts>& into) {
  const auto& rows = cluster.index<nominee_rows>().all();
  if (rows.empty())
    return;
  const auto& namespace_labels = labels_of_namespace(pod.namespace_name, cluster);
  std::set<std::uint64_t> known;
  for (const auto& each : into) {
    if (const auto* terms = std::get_if<term_set>(&*each.group))
      known.insert(terms->hashes.begin(), terms->hashes.end());
    else
      known.insert(model::hash_of(std::get<affinity_term>(*each.group)));
  }
  for (const auto row : rows)
    for (const auto* waiting : {&cluster.rows()[row].nominees, &cluster.rows()[row].placeholders})
      for (const auto& nominee : *waiting)
        for (const auto& term : nominee->spec.affinity_terms)
          if (forbids(term) && applies_to(term, pod, namespace_labels) &&
              known.insert(model::hash_of(term)).second)
            into.push_back(count_around(term, term.topology_key, cluster).counts);
}

bool has_company(const subject& who, const node_info& node, const requirements& note) {
  bool in_every_domain = true;
  auto others = note.others_like_it;
  for (const auto& each : note.wanted) {
    if (each.domain_of(*node.node) == nullptr)
      return false;
    const auto shift = each.shift(who.what_if, *node.node);
    in_every_domain = in_every_domain && each.around(who.nodes, node) + shift > 0;
    if (others)
      *others += shift;
    if (others && !who.what_if.removed_elsewhere.empty())
      for (const auto& [row, far_shift] : each.shifts_elsewhere(who.what_if, *node.node))
        *others += far_shift;
  }
  return in_every_domain || others == 0;
}

bool is_near(const subject& who, const node_info& node, std::span<const domain_counts> groups) {
  return std::ranges::any_of(groups, [&](const domain_counts& each) {
    return each.around(who.nodes, node) + each.shift(who.what_if, *node.node) > 0;
  });
}

bool namespace_may_help(const model::pod& pod, const object_change& what) {
  if (what.key().kind != model::resource::namespaces)
    return false;
  const auto comes_or_goes = [&](const affinity_term& term) {
    const auto selects = [&](const model::object_ptr& version) {
      return version && term.namespace_selector->matches(version->as<model::namespace_labels>().labels);
    };
    return term.is_required && term.namespace_selector && selects(what.before) != selects(what.after);
  };
  // Placed pods select this pod's namespace by its labels too.
  return what.key().name == pod.namespace_name || std::ranges::any_of(pod.spec.affinity_terms, comes_or_goes);
}

bool node_may_help(const requirements& note, const node_change& what) {
  const auto is_redrawn = [&](const domain_counts& each) { return each.is_redrawn_by(what); };
  return !what.before || std::ranges::any_of(note.wanted, is_redrawn) ||
         std::ranges::any_of(note.avoided, is_redrawn) || std::ranges::any_of(note.repelling, is_redrawn);
}

bool pod_may_help(const requirements& note, const placement_change& what) {
  const auto shrinks = [&](const domain_counts& each) { return each.shift(what) < 0; };
  const auto company = note.wanted.empty() ? 0 : note.wanted.front().shift(what);
  return company > 0 || (company < 0 && note.others_like_it) || std::ranges::any_of(note.avoided, shrinks) ||
         std::ranges::any_of(note.repelling, shrinks);
}

} // namespace

pre_filter_result inter_pod_affinity::pre_filter(const model::pod& pod, const node_table& cluster) const {
  requirements note;
  count_wanted(pod, cluster, note);
  for (const auto& term : pod.spec.affinity_terms)
    if (forbids(term))
      note.avoided.push_back(count_around(query_of(term, cluster), term.topology_key, cluster).counts);
  for (auto& each : count_terms_about(pod, cluster, forbids))
    note.repelling.push_back(std::move(each.counts));
  // kube-scheduler 1.34 decides to skip before it has looked at any nominee.
  if (note.wanted.empty() && note.avoided.empty() && note.repelling.empty())
    return {verdict::skip()};
  add_terms_of_nominees(pod, cluster, note.repelling);
  return {.note = state::of(std::move(note))};
}

verdict inter_pod_affinity::filter(const subject& who, const node_info& node) const {
  const auto& note = who.note.as<requirements>();
  if (!has_company(who, node, note))
    return verdict::unresolvable("node(s) didn't match pod affinity rules");
  if (is_near(who, node, note.avoided))
    return verdict::unschedulable("node(s) didn't match pod anti-affinity rules");
  if (is_near(who, node, note.repelling))
    return verdict::unschedulable("node(s) didn't satisfy existing pods anti-affinity rules");
  return {};
}

scanner_ptr inter_pod_affinity::filter_scanner(const subject& who, instruction_set set) const {
  const auto& note = who.note.as<requirements>();
  auto checks = std::make_unique<count_filter>(who.nodes, set);
  for (const auto& each : note.wanted)
    checks->add(each, {.without_domain = lacks_company,
                       .within = note.others_like_it == 0 ? filter_cell::passed : lacks_company});
  for (const auto& each : note.avoided)
    checks->add(each, {.above = near_avoided});
  for (const auto& each : note.repelling)
    checks->add(each, {.above = near_repelling});
  return checks;
}

std::optional<signature> inter_pod_affinity::filter_signature(const model::pod& /*pod*/,
                                                              const state& note) const {
  return signature::with_volatile_counts(model::hash_of(note.as<requirements>()));
}

count_list inter_pod_affinity::filter_counts(const state& note) const {
  const auto& [wanted, others_like_it, avoided, repelling] = note.as<requirements>();
  count_list all;
  for (const auto* part : {&wanted, &avoided, &repelling})
    for (const auto& each : *part)
      all.push_back(&each);
  return all;
}

void inter_pod_affinity::list_interests(const rejection& earlier, interest_list& into) const {
  into.push_back({event::any_node});
  into.push_back({event::object_changed, keys::of_kind(model::resource::namespaces)});
  if (!earlier.note.empty())
    for (const auto* each : filter_counts(earlier.note))
      add_interest(event::any_placed_pod, *each->group, into);
}

bool inter_pod_affinity::may_help(const rejection& earlier, const change& what) const {
  if (const auto* object = std::get_if<object_change>(&what))
    return namespace_may_help(earlier.pod, *object);
  const auto& note = earlier.note.as<requirements>();
  if (const auto* node = std::get_if<node_change>(&what))
    return node_may_help(note, *node);
  return pod_may_help(note, std::get<placement_change>(what));
}

} // namespace usher::plugins
