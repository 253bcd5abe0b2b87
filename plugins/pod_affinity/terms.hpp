#pragma once

#include "usher/plugins/indexes/pods/domain_counts.hpp"

#include <functional>

/// From affinity terms to counts of placed pods.
namespace usher::plugins {

/// Empty for a namespace that is not known.
const model::label_set& labels_of_namespace(const std::string& name, const node_table& cluster);

/// The pods that a term of the incoming pod selects.
pod_query query_of(const model::affinity_term& term, const node_table& cluster);

/// The pods that both select.
pod_query intersection(pod_query a, const pod_query& b);

/// On all nodes that have the key.
domain_report count_around(const pod_set& group, const std::string& topology_key, const node_table& cluster);

struct term_counts {
  domain_counts counts;
  std::int32_t weight = 0; ///< For each pod.
};

/// The placed pods that carry a term which applies to this pod, but for the terms that weigh nothing. Many
/// terms with one topology key and weight are counted together.
std::vector<term_counts>
count_terms_about(const model::pod& pod, const node_table& cluster,
                  const std::function<std::int32_t(const model::affinity_term&)>& weigh);

} // namespace usher::plugins
