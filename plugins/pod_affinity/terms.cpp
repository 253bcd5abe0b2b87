#include "usher/plugins/pod_affinity/terms.hpp"

#include <algorithm>

namespace usher::plugins {

using model::resource;

const model::label_set& labels_of_namespace(const std::string& name, const node_table& cluster) {
  static const model::label_set none;
  const auto* found = cluster.find(model::object_key{resource::namespaces, "", name});
  return found == nullptr ? none : found->as<model::namespace_labels>().labels;
}

pod_query query_of(const model::affinity_term& term, const node_table& cluster) {
  if (!term.selector)
    return {};
  pod_query query{.namespaces = term.namespaces, .labels = *term.selector};
  if (!term.namespace_selector)
    return query;
  // kube-scheduler 1.34 also tries the selector on an empty set of labels. So one that only excludes, with
  // NotIn or DoesNotExist, selects every namespace.
  if (term.namespace_selector->matches({}))
    return {.any_namespace = true, .labels = *term.selector};
  for (const auto& [key, each] : cluster.objects_of(resource::namespaces))
    if (term.namespace_selector->matches(each->as<model::namespace_labels>().labels))
      query.namespaces.push_back(key.name);
  std::ranges::sort(query.namespaces);
  return query;
}

pod_query intersection(pod_query a, const pod_query& b) {
  if (a.any_namespace)
    a.namespaces = b.namespaces;
  else if (!b.any_namespace)
    std::erase_if(a.namespaces,
                  [&](const auto& name) { return !std::ranges::binary_search(b.namespaces, name); });
  a.any_namespace = a.any_namespace && b.any_namespace;
  std::ranges::copy(b.labels.requirements, std::back_inserter(a.labels.requirements));
  return a;
}

domain_report count_around(pod_matcher group, const std::string& topology_key, const node_table& cluster) {
  return count_by_domain(cluster, std::move(group), {topology_key, {topology_key}});
}

} // namespace usher::plugins
