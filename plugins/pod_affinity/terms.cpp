#include "usher/plugins/pod_affinity/terms.hpp"

#include "usher/plugins/indexes/pods/pod_counts.hpp"

#include <algorithm>

namespace usher::plugins {

using model::resource;

namespace {

/// How many entries each of the next two has at most.
constexpr std::size_t most_remembered = 256;

/// What each `namespaceSelector` selects, until a namespace changes.
class namespace_selections final : public table_index {
public:
  using names = model::hashed<std::vector<std::string>>;

  const names& of(const model::label_selector& selector, const node_table& cluster) {
    if (known_.size() == most_remembered)
      known_.clear();
    auto& found = known_[selector];
    if (found)
      return found;
    std::vector<std::string> selected;
    for (const auto& [key, each] : cluster.objects_of(resource::namespaces))
      if (selector.matches(each->as<model::namespace_labels>().labels))
        selected.push_back(key.name);
    std::ranges::sort(selected);
    return found = std::move(selected);
  }

  void object_changed(const object_change& what) override {
    if (what.key().kind == resource::namespaces)
      known_.clear();
  }

private:
  model::quick_map<model::hashed<model::label_selector>, names> known_;
};

/// For each topology key, the scope of all nodes that have it.
class key_scopes final : public table_index {
public:
  shared_scope of(std::string_view key) {
    if (const auto found = known_.find(key); found != known_.end())
      return found->second;
    if (known_.size() == most_remembered)
      known_.clear();
    const std::string text{key};
    return known_[text] = node_scope{text, {text}};
  }

private:
  model::quick_map<std::string, shared_scope> known_;
};

} // namespace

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
  query.selected_namespaces = cluster.index<namespace_selections>().of(*term.namespace_selector, cluster);
  return query;
}

pod_query intersection(pod_query a, const pod_query& b) {
  if (a.any_namespace) {
    a.namespaces = b.namespaces;
    a.selected_namespaces = b.selected_namespaces;
  } else if (!b.any_namespace &&
             (a.namespaces != b.namespaces || a.selected_namespaces != b.selected_namespaces)) {
    a.namespaces = a.all_namespaces();
    a.selected_namespaces = {};
    std::erase_if(a.namespaces, [&](const auto& name) { return !b.includes(name); });
  }
  a.any_namespace = a.any_namespace && b.any_namespace;
  std::ranges::copy(b.labels.requirements, std::back_inserter(a.labels.requirements));
  return a;
}

domain_report count_around(const pod_set& group, const std::string& topology_key, const node_table& cluster) {
  return count_by_domain(cluster, group, cluster.index<key_scopes>().of(topology_key));
}

std::vector<term_counts>
count_terms_about(const model::pod& pod, const node_table& cluster,
                  const std::function<std::int32_t(const model::affinity_term&)>& weigh) {
  constexpr std::size_t most_apart = 4;
  const auto near = cluster.index<pod_counts>().terms_near(pod);
  if (near.empty())
    return {};
  const auto& namespace_labels = labels_of_namespace(pod.namespace_name, cluster);
  std::map<std::pair<std::string_view, std::int32_t>, std::vector<const pod_set*>> alike;
  for (const auto* each : near) {
    const auto& term = std::get<model::affinity_term>(**each);
    if (const auto weight = weigh(term); weight != 0 && applies_to(term, pod, namespace_labels))
      alike[{term.topology_key, weight}].push_back(each);
  }
  std::vector<term_counts> all;
  for (const auto& [key_and_weight, terms] : alike) {
    const auto scope = cluster.index<key_scopes>().of(key_and_weight.first);
    const auto add = [&, weight = key_and_weight.second](domain_report found) {
      if (found.total > 0)
        all.push_back({std::move(found.counts), weight});
    };
    if (terms.size() > most_apart)
      add(count_together(cluster, terms, scope));
    else
      for (const auto* each : terms)
        add(count_by_domain(cluster, *each, scope));
  }
  return all;
}

} // namespace usher::plugins
