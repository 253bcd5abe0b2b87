#include "usher/plugins/indexes/pods/query_index.hpp"

namespace usher::plugins {

std::vector<key_list> covers_of(const pod_query& query) {
  std::vector<key_list> covers;
  for (const auto& [label, op, values] : query.labels.requirements)
    if (op == model::selector_operator::in)
      for (auto& cover = covers.emplace_back(); const auto& value : values)
        cover.push_back(keys::of_label(label, value));
  if (!query.any_namespace && !query.selected_namespaces)
    for (auto& cover = covers.emplace_back(); const auto& name : query.namespaces)
      cover.push_back(keys::of_namespace(name));
  if (covers.empty())
    covers.push_back({keys::any});
  return covers;
}

void add_interest(event_set events, const pod_matcher& group, interest_list& into) {
  const auto* query = std::get_if<pod_query>(&group);
  for (const auto covers = query != nullptr ? covers_of(*query)
                                            : std::vector{key_list{keys::has_affinity_terms}};
       const auto key : covers.front())
    into.push_back({events, key});
}

} // namespace usher::plugins
