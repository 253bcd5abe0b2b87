#pragma once

#include "usher/plugins/indexes/pods/domain_counts.hpp"

/// From affinity terms to counts of placed pods.
namespace usher::plugins {

/// Empty for a namespace that is not known.
const model::label_set& labels_of_namespace(const std::string& name, const node_table& cluster);

/// The pods that a term of the incoming pod selects.
pod_query query_of(const model::affinity_term& term, const node_table& cluster);

/// The pods that both select.
pod_query intersection(pod_query a, const pod_query& b);

/// On all nodes that have the key.
domain_report count_around(pod_matcher group, const std::string& topology_key, const node_table& cluster);

} // namespace usher::plugins
