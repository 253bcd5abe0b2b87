#include "usher/plugins/topology_spread/skew_describer.hpp"

#include "usher/model/words.hpp"
#include "usher/plugins/indexes/pods/domain_counts.hpp"
#include "usher/plugins/rivals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace usher::plugins {
namespace {

constexpr std::size_t most_domains_shown = 5;

std::string domain_text(std::string_view value) {
  return value.empty() ? R"("")" : std::string{value};
}

/// One hard constraint, and how its pods are spread.
struct spread_case {
  spread_rule rule;
  domain_counts counts;
  std::int32_t emptiest = 0;
  std::string summary;
};

spread_case count_for(const spread_rule& rule, const node_table& cluster) {
  auto report = count_by_domain(cluster, rule.pods, rule.nodes);
  std::map<std::string_view, std::int32_t> by_domain;
  for (const auto& row : cluster.rows())
    if (const auto* domain = row.node ? report.counts.domain_of(*row.node) : nullptr;
        domain != nullptr && rule.nodes.admits(*row.node))
      by_domain[*domain] = report.counts.around(cluster, row);
  std::vector<std::pair<std::string_view, std::int32_t>> domains{by_domain.begin(), by_domain.end()};
  if (domains.size() > most_domains_shown)
    std::ranges::stable_sort(domains, {}, [](const auto& each) { return each.second; });
  std::vector<std::string> shown(domains.size());
  for (std::size_t i = 0; i < std::min(domains.size(), most_domains_shown); ++i)
    shown[i] = fmt::format("{} has {}", domain_text(domains[i].first), domains[i].second);
  const bool has_enough = std::cmp_greater_equal(report.domains, rule.min_domains);
  return {
    rule, std::move(report.counts), has_enough ? report.lowest.first : 0,
    model::listed(shown, domains.size() > most_domains_shown ? 2 : most_domains_shown) +
      (has_enough ? "" : fmt::format("; minDomains is {}, so the emptiest counts as 0", rule.min_domains))};
}

/// The edit cannot reach a constraint that comes from the profile. It then does not help, and is dropped.
edit to_constraint(std::string text, double cost, const std::string& key,
                   std::function<void(model::spread_constraint&)> alter) {
  return edit::to_pod(std::move(text), cost, [key, alter = std::move(alter)](model::pod& pod) {
    pod.spec.spread.edit([&](auto& all) {
      for (auto& each : all)
        if (each.is_hard && each.topology_key == key)
          alter(each);
    });
  });
}

void add_skew(const subject& who, const spread_case& spread, const node_info& row, obstacles& into) {
  const auto& key = spread.rule.nodes.topology_key;
  const auto soften = to_constraint(fmt::format("spread by {} with ScheduleAnyway", key), 1.75, key,
                                    [](auto& each) { each.is_hard = false; });
  const auto* domain = spread.counts.domain_of(*row.node);
  if (domain == nullptr) {
    into.push_back({"spread label " + key, fmt::format("has no label {} to spread by", key), {soften}});
    return;
  }
  const auto rivals = rivals_on(who.pod, row);
  std::vector<const model::pod*> nominees;
  for (const auto& each : std::span{rivals}.subspan(row.pods.size()))
    nominees.push_back(each.get());
  const auto count = spread.counts.around(who.nodes, row) +
                     spread.counts.shift(what_if{{}, nominees}, *row.node) +
                     (spread.rule.pods.selects(who.pod) ? 1 : 0);
  const auto skew = count - spread.emptiest;
  if (skew <= spread.rule.max_skew)
    return;
  const auto excess = skew - spread.rule.max_skew;
  into.push_back({"skew " + key,
                  fmt::format("{} would have {} with {}: a skew of {}, above maxSkew {} ({})",
                              domain_text(*domain), model::counted(count, "pod"),
                              to_text(spread.rule.pods.labels), skew, spread.rule.max_skew, spread.summary),
                  {to_constraint(fmt::format("raise maxSkew to {} for {}", skew, key), 1 + 0.2 * excess, key,
                                 [skew](auto& each) { each.max_skew = skew; }),
                   soften},
                  static_cast<double>(excess)});
}

} // namespace

describer skew_describer(const subject& who, const spread_constraints& constraints) {
  std::vector<spread_case> cases;
  for (const auto& rule : constraints.rules_for(who.pod, spread_constraints::kind::hard, who.nodes))
    cases.push_back(count_for(rule, who.nodes));
  return [who, cases = std::move(cases)](const node_info& row, const verdict&) {
    obstacles found;
    for (const auto& each : cases)
      add_skew(who, each, row, found);
    return found;
  };
}

} // namespace usher::plugins
