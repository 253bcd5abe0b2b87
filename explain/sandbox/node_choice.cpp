#include "usher/explain/sandbox/node_choice.hpp"

#include "usher/model/pinned_pods.hpp"
#include "usher/model/taint_meaning.hpp"
#include "usher/plugins/node_unschedulable.hpp"

#include <algorithm>

namespace usher::explain {

namespace {

bool requires_platform(const model::pod& pod) {
  const auto in_selector = [](const model::label& each) {
    return is_about_platform(model::requirement{each.key, model::selector_operator::in, {each.value}});
  };
  const auto in_term = [](const model::node_selector_term& term) {
    return std::ranges::any_of(term.labels.requirements,
                               [](const auto& each) { return is_about_platform(each); });
  };
  const auto& terms = pod.spec.affinity.required.terms;
  return std::ranges::any_of(pod.spec.node_selector, in_selector) ||
         (terms && std::ranges::any_of(*terms, in_term));
}

} // namespace

bool selects(const model::pod& pod, const model::node& node) {
  return has_labels(node.labels, pod.spec.node_selector) && pod.spec.affinity.allows(node);
}

bool tolerates(const model::pod& pod, const model::node& node) {
  return !model::keeps_off(node.taints, pod.spec.tolerations) &&
         (!node.unschedulable ||
          model::tolerates(pod.spec.tolerations, {std::string{plugins::cordon_taint}}));
}

bool tolerates_pool(const model::pod& pod, const model::node& node) {
  return std::ranges::none_of(node.taints, [&](const model::taint& mark) {
    return model::keeps_off({&mark, 1}, pod.spec.tolerations) &&
           meaning_of(mark) == model::taint_meaning::lasting;
  });
}

std::string own_node_of(const model::pod& pod) {
  const auto named = pod.spec.affinity.named_nodes();
  return named && named->size() == 1 && !pod.spec.controller ? named->front() : "";
}

bool comes_with_node(const model::pod& pod, const std::string& node) {
  return find_label(pod.labels, "pod-template-generation") != nullptr || belongs_to(pod, node);
}

pod_platforms::pod_platforms(const model::pod& pod, const plugins::node_table& cluster) {
  std::vector<model::platform> selected, tolerated;
  for (const auto& row : cluster.rows()) {
    if (!row.node)
      continue;
    const auto own = model::platform::of(*row.node);
    const bool is_selected = selects(pod, *row.node), is_tolerated = tolerates_pool(pod, *row.node);
    auto& list = is_selected && is_tolerated ? known_ : is_selected ? selected : tolerated;
    if ((is_selected || is_tolerated) && std::ranges::count(list, own) == 0)
      list.push_back(own);
  }
  if (known_.empty())
    known_ = std::move(selected);
  if (known_.empty() && !requires_platform(pod)) // No remedy takes such a requirement away.
    known_ = std::move(tolerated);
}

bool pod_platforms::has(const model::node& node) const {
  const auto own = model::platform::of(node);
  return known_.empty() || std::ranges::any_of(known_, [&](const auto& each) { return each.may_be(own); });
}

} // namespace usher::explain
