#include "usher/plugins/node_affinity.hpp"

#include "usher/model/platform.hpp"
#include "usher/model/taint_meaning.hpp"
#include "usher/model/words.hpp"
#include "usher/plugins/framework/obstacle.hpp"
#include "usher/plugins/indexes/pods/selector_scanner.hpp"

#include <fmt/core.h>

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

scanner_ptr node_affinity::filter_scanner(const subject& who, instruction_set /*set*/) const {
  constexpr points by_profile = filter_cell::first_kind;
  constexpr points by_pod = by_profile + 1;
  auto selected = std::make_unique<selector_scanner>(who.nodes);
  if (!selected->require(added_.required, by_profile) ||
      !selected->require(who.pod.spec.affinity.required, by_pod))
    return nullptr;
  selected->require(who.pod.spec.node_selector, by_pod);
  return selected;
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

// -- Numbers for explain ------------------------------------------------------------------------------------

namespace {

/// Whether the kubelet, a cloud, an autoscaler or a device's operator sets the label, to say what or where
/// the node is. Only a missing zone or region is for an operator to fill in.
bool is_set_by_controller(const model::node& node, std::string_view key) {
  constexpr auto domains = std::to_array<std::string_view>(
    {"kubernetes.io", "k8s.io", "x-k8s.io", "amazonaws.com", "aws.com", "k8s.aws", "eksctl.io",
     "karpenter.sh", "cloud.google.com", "gke.io", "azure.com", "nvidia.com", "openshift.io",
     "gardener.cloud", "digitalocean.com"});
  if (key == model::zone_label || key == model::region_label)
    return find_label(node.labels, key) != nullptr;
  const auto domain = '.' + std::string{key.substr(0, key.find('/'))};
  const auto is_under = [&](std::string_view parent) { return domain.ends_with('.' + std::string{parent}); };
  if (key.find('/') == key.npos)
    return key == "agentpool";
  return !is_under("node-role.kubernetes.io") && !is_under("node-restriction.kubernetes.io") &&
         std::ranges::any_of(domains, is_under);
}

void add_relabelling(const model::node& node, const model::requirement& wanted, std::vector<edit>& ways) {
  const auto& key = wanted.key;
  const bool sets =
    wanted.op == model::selector_operator::in || wanted.op == model::selector_operator::exists;
  if (wanted.op > model::selector_operator::does_not_exist || is_set_by_controller(node, key) ||
      is_temporary({key, ""}, node))
    return;
  const auto value = wanted.values.empty() ? "true" : wanted.values.front();
  ways.push_back(
    edit::to_node(sets ? fmt::format("label {} with {}={}", node.name, key, value)
                       : fmt::format("remove the label {} from {}", key, node.name),
                  node.name, [key, value, sets](model::node& changed) {
                    changed.labels = sets ? changed.labels.with({key, value}) : changed.labels.without(key);
                  }));
}

obstacle unmet_requirement(const model::node& node, const model::requirement& wanted, std::string_view source,
                           bool is_about_name, std::function<void(model::pod&)> drop) {
  const auto text = to_text(wanted);
  obstacle result{
    "label " + text,
    is_about_name ? fmt::format("{} needs {}", source, text)
                  : fmt::format("{} needs {}; it has {}", source, text, model::label_text(node, wanted.key)),
    {edit::to_pod(fmt::format("drop {} from the pod's {}", text, source), 1.5, std::move(drop))}};
  if (!is_about_name && is_about_platform(wanted))
    result.ways.clear();
  else if (!is_about_name)
    add_relabelling(node, wanted, result.ways);
  return result;
}

obstacles unmet_in_term(const model::node& node, const model::node_selector_term& term) {
  const auto drop = [](const model::requirement& wanted) {
    return [wanted](model::pod& pod) {
      auto& terms = pod.spec.affinity.required.terms;
      if (!terms)
        return;
      auto rest = terms->copy();
      bool admits_all = false;
      for (auto& own : rest)
        admits_all |= std::erase(own.labels.requirements, wanted) + std::erase(own.names, wanted) > 0 &&
                      own.labels.requirements.empty() && own.names.empty();
      admits_all ? terms.reset() : void(terms = std::move(rest));
    };
  };
  obstacles found;
  if (!term.malformed.empty() || (term.labels.requirements.empty() && term.names.empty()))
    return {{"malformed term", "a term of the node affinity matches no node: " +
                                 (term.malformed.empty() ? "it is empty" : term.malformed)}};
  for (const auto& each : term.labels.requirements)
    if (!each.admits(find_label(node.labels, each.key)))
      found.push_back(unmet_requirement(node, each, "node affinity", false, drop(each)));
  for (const auto& each : term.names)
    if (!each.admits(&node.name))
      found.push_back(unmet_requirement(node, each, "node affinity", true, drop(each)));
  return found;
}

} // namespace

obstacles node_affinity::describe_rejection(const subject& who, const node_info& node,
                                            const verdict& /*answer*/) const {
  const auto& spec = who.pod.spec;
  obstacles found;
  if (!added_.allows(*node.node))
    found.push_back({"added affinity", "does not match the addedAffinity of the scheduler's profile"});
  for (const auto& pair : spec.node_selector)
    if (const auto* own = find_label(node.node->labels, pair.key); own == nullptr || *own != pair.value)
      found.push_back(unmet_requirement(
        *node.node, {pair.key, model::selector_operator::in, {pair.value}}, "nodeSelector", false,
        [pair](model::pod& pod) { pod.spec.node_selector = pod.spec.node_selector.without(pair.key); }));
  if (spec.affinity.allows(*node.node))
    return found;
  obstacles nearest; // Any one term will do.
  for (std::size_t i = 0; i < spec.affinity.required.terms->size(); ++i)
    if (auto missing = unmet_in_term(*node.node, (*spec.affinity.required.terms)[i]);
        i == 0 || missing.size() < nearest.size())
      nearest = std::move(missing);
  std::ranges::move(nearest, std::back_inserter(found));
  return found;
}

} // namespace usher::plugins
