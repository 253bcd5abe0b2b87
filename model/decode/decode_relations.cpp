#include "usher/model/decode/decode_relations.hpp"

#include <algorithm>

namespace usher::model {
namespace {

std::optional<label_selector> selector_if_present(const field& source) {
  return source ? std::optional{decode_label_selector(source)} : std::nullopt;
}

/// Requires, or with `not_in` forbids, the owner's own value of each key that it has.
void fold_label_keys(const field& keys, selector_operator op, const pod& owner, label_selector& into) {
  for (auto& key : keys.strings()) {
    if (const auto* value = find_label(owner.labels, key)) {
      requirement own{std::move(key), op, {*value}};
      if (std::ranges::count(into.requirements, own) == 0)
        into.requirements.push_back(std::move(own));
    }
  }
}

/// An API server folds a term's label keys in once, when the pod is created. A key may not be in the selector
/// before that, so one that is there shows that it has been done.
void fold_as_the_server_would(const field& term, const pod& owner, label_selector& into) {
  for (const auto* list : {"matchLabelKeys", "mismatchLabelKeys"})
    for (const auto& key : term[list].strings())
      if (std::ranges::count(into.requirements, key, &requirement::key) > 0)
        return;
  fold_label_keys(term["matchLabelKeys"], selector_operator::in, owner, into);
  fold_label_keys(term["mismatchLabelKeys"], selector_operator::not_in, owner, into);
}

affinity_term decode_term(const field& source, const decode_options& options, const pod& owner) {
  affinity_term term{.topology_key = source["topologyKey"].required_string(),
                     .selector = selector_if_present(source["labelSelector"]),
                     .namespaces = source["namespaces"].strings(),
                     .namespace_selector = selector_if_present(source["namespaceSelector"])};
  std::ranges::sort(term.namespaces);
  if (term.namespaces.empty() && !term.namespace_selector)
    term.namespaces.push_back(owner.namespace_name);
  if (term.selector && options.apply_defaults && owner.resource_version.empty())
    fold_as_the_server_would(source, owner, *term.selector);
  return term;
}

void decode_terms(const field& source, bool repels, const decode_options& options, const pod& owner,
                  std::vector<affinity_term>& terms) {
  for (const auto& each : source["requiredDuringSchedulingIgnoredDuringExecution"].items())
    terms.emplace_back(decode_term(each, options, owner)).repels = repels;
  for (const auto& each : source["preferredDuringSchedulingIgnoredDuringExecution"].items()) {
    auto& term = terms.emplace_back(decode_term(each["podAffinityTerm"], options, owner));
    term.repels = repels;
    term.is_required = false;
    term.weight = each["weight"].integer_in(1, 100);
  }
}

void decode_controller(const field& owners, pod& into) {
  for (const auto& owner : owners.items()) {
    if (!owner["controller"].boolean())
      continue;
    const auto kind = resource_named(owner["apiVersion"].text(), owner["kind"].text());
    if (kind == resource::replication_controllers || kind == resource::replica_sets ||
        kind == resource::stateful_sets) {
      into.spec.controller =
        hashed<object_key>::interned({*kind, into.namespace_name, owner["name"].string()});
      return;
    }
    into.other_controller = hash_bytes(owner["name"].text(), hash_bytes(owner["kind"].text()));
  }
}

} // namespace

spread_constraint decode_spread_constraint(const field& source) {
  const auto honours = [](const field& policy, bool by_default) {
    return policy ? policy.one_of({"Ignore", "Honor"}) == 1 : by_default;
  };
  return {.topology_key = source["topologyKey"].required_string(),
          .max_skew = source["maxSkew"].integer_in(1, INT32_MAX),
          .min_domains = source["minDomains"].integer_in(1, INT32_MAX, 1),
          .is_hard = source["whenUnsatisfiable"].one_of({"ScheduleAnyway", "DoNotSchedule"}) == 1,
          .honours_node_affinity = honours(source["nodeAffinityPolicy"], true),
          .honours_taints = honours(source["nodeTaintsPolicy"], false),
          .selector = selector_if_present(source["labelSelector"])};
}

void decode_relations(const field& object, const decode_options& options, pod& into) {
  const auto spec = object["spec"];
  std::vector<spread_constraint> spread;
  for (const auto& source : spec["topologySpreadConstraints"].items()) {
    auto& selector = spread.emplace_back(decode_spread_constraint(source)).selector;
    if (selector && options.spread_label_keys)
      fold_label_keys(source["matchLabelKeys"], selector_operator::in, into, *selector);
  }
  into.spec.spread = std::move(spread);
  std::vector<affinity_term> terms;
  decode_terms(spec["affinity"]["podAffinity"], false, options, into, terms);
  decode_terms(spec["affinity"]["podAntiAffinity"], true, options, into, terms);
  into.spec.affinity_terms = std::move(terms);
  decode_controller(object["metadata"]["ownerReferences"], into);
}

} // namespace usher::model
