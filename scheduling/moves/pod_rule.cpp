#include "usher/scheduling/moves/pod_rule.hpp"

#include "usher/model/words.hpp"

#include <fmt/core.h>

namespace usher::scheduling {

std::string pod_rule::text() const {
  const auto& query = std::get<plugins::pod_query>(*counted);
  const auto pods =
    fmt::format("{} in {}", query.labels.requirements.empty() ? "all pods" : to_text(query.labels),
                query.any_namespace ? "any namespace" : model::listed(query.all_namespaces(), 2));
  return type == kind::spread ? fmt::format("the spread of {} over {}", pods, nodes->topology_key)
                              : fmt::format("the {}affinity to {} by {}",
                                            type == kind::affinity ? ""
                                            : is_hard              ? "anti-"
                                                                   : "preferred anti-",
                                            pods, nodes->topology_key);
}

skew_counts::skew_counts(const pod_rule& rule, const plugins::node_table& cluster)
  : max_skew_(rule.max_skew) {
  const auto& tally = rule.tally(cluster);
  tally.by_domain().for_each([&](plugins::domain_id /*domain*/, std::int32_t pods) { ++domains_[pods]; });
  const auto all = tally.nodes().domain_count();
  // With too few domains, the emptiest counts as having no pod.
  const auto without = all - tally.by_domain().size() + (std::cmp_less(all, rule.min_domains) ? 1 : 0);
  if (without > 0)
    domains_[0] = static_cast<std::int64_t>(without);
}

void skew_counts::shift(std::int32_t pods, std::int32_t step) {
  --domains_[pods];
  if (domains_[pods] <= 0)
    domains_.erase(pods);
  ++domains_[pods + step];
}

std::int64_t skew_counts::excess() const {
  std::int64_t sum = 0;
  for (const auto& [more, fuller] : domains_)
    for (auto fewer = domains_.begin(); more - fewer->first > max_skew_; ++fewer)
      sum += (more - fewer->first - max_skew_) * fuller * fewer->second;
  return sum;
}

std::int64_t skew_counts::gain(std::int32_t from, std::int32_t to) const {
  if (from - to < 2)
    return 0;
  auto after = *this;
  after.shift(from, -1);
  after.shift(to, 1);
  return excess() - after.excess();
}

std::int32_t skew_counts::fullest_useful_target(std::int32_t pods) const {
  std::int32_t found = -1;
  for (auto each = domains_.begin(); each != domains_.end() && gain(pods, each->first) > 0; ++each)
    found = each->first;
  return found;
}

std::int64_t skew_counts::best_gain_from(std::int32_t pods) const {
  return gain(pods, lowest());
}

} // namespace usher::scheduling
