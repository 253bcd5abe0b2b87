#include "usher/plugins/indexes/pods/pod_matcher.hpp"

#include <algorithm>

namespace usher::plugins {

bool pod_query::selects(const model::pod& pod) const {
  return (any_namespace || std::ranges::binary_search(namespaces, pod.namespace_name)) &&
         labels.matches(pod.labels);
}

std::int32_t share_in(const pod_matcher& group, const model::pod& pod) {
  if (const auto* term = std::get_if<model::affinity_term>(&group))
    return static_cast<std::int32_t>(std::ranges::count(pod.spec.affinity_terms, *term));
  using enum pod_query::counting;
  const auto& query = std::get<pod_query>(group);
  const bool counts = query.counts == all || (query.counts == unless_terminating && !pod.terminating);
  return counts && query.selects(pod) ? 1 : 0;
}

bool applies_to(const model::affinity_term& term, const model::pod& pod,
                const model::label_set& namespace_labels) {
  return term.selector && term.selector->matches(pod.labels) &&
         (std::ranges::binary_search(term.namespaces, pod.namespace_name) ||
          (term.namespace_selector && term.namespace_selector->matches(namespace_labels)));
}

} // namespace usher::plugins
