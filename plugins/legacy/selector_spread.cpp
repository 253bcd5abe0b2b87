#include "usher/plugins/legacy/selector_spread.hpp"

#include "usher/plugins/indexes/pods/workloads.hpp"

namespace usher::plugins {

pre_score_result selector_spread::pre_score(const model::pod& pod, const node_table& cluster) const {
  return pod.spec.spread.empty() ? peers_by(pod, selector_of(pod, cluster))
                                 : pre_score_result{verdict::skip()};
}

points selector_spread::points_for(const findings& all, std::int32_t on_node,
                                   std::span<const std::int32_t> around) const {
  constexpr double zone_share = 2.0 / 3.0;
  const auto own = rest_of(all.most_on_a_node, on_node);
  if (around[0] == outside)
    return static_cast<points>(own);
  return static_cast<points>(own * (1 - zone_share) +
                             zone_share * rest_of(all.by_division[0].most, around[0]));
}

model::label_selector selector_spread::selector_of(const model::pod& pod, const node_table& cluster) const {
  return workload_selector(pod, cluster);
}

model::label_selector service_spreading::selector_of(const model::pod& pod, const node_table& cluster) const {
  return service_selector(pod, cluster);
}

} // namespace usher::plugins
