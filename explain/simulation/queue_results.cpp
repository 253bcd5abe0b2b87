#include "usher/explain/simulation/queue_results.hpp"

#include "usher/explain/sandbox/sandbox.hpp"

namespace usher::explain {

std::vector<plugins::tenant_report> queue_results(const plugins::profile_set& profiles,
                                                  const model::cluster_state& cluster) {
  if (std::ranges::none_of(cluster.pods(), [](const auto& each) { return each.pod->job() != nullptr; }))
    return {};
  sandbox copy{cluster.contents(), profiles};
  const auto* policy = plugins::queue_policy_in_use(profiles, copy.nodes());
  if (policy == nullptr)
    return {};
  policy->take_news(copy.nodes()); // It admits the jobs.
  return policy->report(copy.nodes());
}

} // namespace usher::explain
