#include "usher/plugins/indexes/pods/pod_matcher.hpp"

#include <algorithm>

namespace usher::plugins {

bool pod_query::includes(const std::string& namespace_name) const {
  return any_namespace || std::ranges::binary_search(namespaces, namespace_name) ||
         (selected_namespaces && std::ranges::binary_search(*selected_namespaces, namespace_name));
}

std::vector<std::string> pod_query::all_namespaces() const {
  if (!selected_namespaces)
    return namespaces;
  std::vector<std::string> all;
  std::ranges::set_union(namespaces, *selected_namespaces, std::back_inserter(all));
  return all;
}

bool pod_query::selects(const model::pod& pod) const {
  return labels.matches(pod.labels) && includes(pod.namespace_name);
}

std::int32_t share_in(const pod_matcher& group, const model::pod& pod) {
  const auto& own = pod.spec.affinity_terms;
  if (const auto* term = std::get_if<model::affinity_term>(&group))
    return static_cast<std::int32_t>(std::ranges::count(own, *term));
  if (const auto* terms = std::get_if<term_set>(&group))
    return static_cast<std::int32_t>(std::ranges::count_if(own, [&](const auto& each) {
      return std::ranges::binary_search(terms->hashes, model::hash_of(each));
    }));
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
