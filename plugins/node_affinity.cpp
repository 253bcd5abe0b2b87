#include "usher/plugins/node_affinity.hpp"

namespace usher::plugins {
namespace {

constexpr std::string_view required_key = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view preferred_key = "preferredDuringSchedulingIgnoredDuringExecution";

void check_term(const model::field& source, const model::node_selector_term& term) {
  source.allow_only({"matchExpressions", "matchFields"});
  for (const auto& [key, list] : source.members())
    for (const auto& expression : list.items())
      expression.allow_only({"key", "operator", "values"});
  if (!term.malformed.empty())
    source.fail(term.malformed);
}

model::node_affinity read_added_affinity(const model::field& source) {
  source.allow_only({required_key, preferred_key});
  source[required_key].allow_only({"nodeSelectorTerms"});
  auto affinity = model::decode_node_affinity(source);
  if (affinity.required.terms)
    for (std::size_t i = 0; const auto& term : source[required_key]["nodeSelectorTerms"].items())
      check_term(term, (*affinity.required.terms)[i++]);
  for (std::size_t i = 0; const auto& term : source[preferred_key].items()) {
    term.allow_only({"weight", "preference"});
    check_term(term["preference"], affinity.preferred[i++].preference);
  }
  return affinity;
}

} // namespace

node_affinity::node_affinity(const model::field& args, const features& /*enabled*/) {
  args.allow_only({"addedAffinity"});
  added_ = read_added_affinity(args["addedAffinity"]);
}

pre_filter_result node_affinity::pre_filter(const model::pod& pod, const node_table& /*cluster*/) const {
  if (!pod.spec.affinity.required.terms && !added_.required.terms && pod.spec.node_selector.empty())
    return {verdict::skip()};
  auto candidates = pod.spec.affinity.named_nodes();
  if (candidates && candidates->empty())
    return {verdict::unresolvable("pod affinity terms conflict")};
  return {.only_nodes = std::move(candidates)};
}

verdict node_affinity::filter(const subject& who, const node_info& node) const {
  const auto& spec = who.pod.spec;
  if (!added_.allows(*node.node))
    return verdict::unresolvable("node(s) didn't match scheduler-enforced node affinity");
  if (!model::has_labels(node.node->labels, spec.node_selector) || !spec.affinity.allows(*node.node))
    return verdict::unresolvable("node(s) didn't match Pod's node affinity/selector");
  return {};
}

std::optional<signature> node_affinity::filter_signature(const model::pod& pod, const state& /*note*/) const {
  return signature::of(pod.spec.node_selector, pod.spec.affinity.required);
}

pre_score_result node_affinity::pre_score(const model::pod& pod, const node_table& /*cluster*/) const {
  for (const auto& [weight, preference] : pod.spec.affinity.preferred)
    if (weight != 0 && !preference.malformed.empty())
      return {verdict::error("a preferred node affinity term is malformed: " + preference.malformed)};
  return {pod.spec.affinity.preferred.empty() && added_.preferred.empty() ? verdict::skip() : verdict{}};
}

points node_affinity::score(const subject& who, const node_info& node) const {
  return added_.preference_for(*node.node) + who.pod.spec.affinity.preference_for(*node.node);
}

std::optional<signature> node_affinity::score_signature(const model::pod& pod, const state& /*note*/) const {
  return signature::of(pod.spec.affinity.preferred);
}

} // namespace usher::plugins
