#include "usher/plugins/census/domain_counts.hpp"
#include "usher/plugins/census/pod_census.hpp"
#include "usher/plugins/topology_spread/pod_topology_spread.hpp"

#include <cmath>

namespace usher::plugins {
namespace {

struct soft_constraint {
  domain_counts counts;
  std::int32_t max_skew = 1;

  bool is_by_host() const { return counts.scope.topology_key == model::hostname_label; }
};

struct soft_constraints {
  std::vector<soft_constraint> all;
  bool needs_every_key = true; ///< Then a node that lacks one is set aside.
};

/// The feasible nodes that are not set aside.
struct feasible_domains {
  std::uint64_t nodes = 0;
  std::vector<std::vector<std::string>> values; ///< Sorted, for each constraint that is not by host.

  double weight_of(const soft_constraints& constraints, std::size_t i) const {
    return std::log(static_cast<double>((constraints.all[i].is_by_host() ? nodes : values[i].size()) + 2));
  }
};

double cost(std::int32_t pods, double weight, std::int32_t max_skew) {
  return pods * weight + (max_skew - 1);
}

/// Halves go up. The sum is not negative, and adding 0.5 to it could itself round.
points rounded(double sum) {
  const double bounded = sum < INT32_MAX ? sum : INT32_MAX;
  const auto whole = static_cast<points>(bounded);
  return whole + (bounded - whole >= 0.5 ? 1 : 0);
}

void sort_uniquely(std::vector<std::string>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

} // namespace

pre_score_result pod_topology_spread::pre_score(const model::pod& pod, const node_table& cluster) const {
  soft_constraints note;
  for (auto& rule : constraints_.rules_for(pod, spread_constraints::kind::soft, cluster)) {
    note.needs_every_key = !rule.nodes.needed_keys.empty();
    auto& [pods, nodes, max_skew, min_domains] = rule;
    note.all.push_back({nodes.topology_key == model::hostname_label
                          ? domain_counts::by_node(std::move(pods), nodes.topology_key)
                          : count_by_domain(cluster, std::move(pods), std::move(nodes)).counts,
                        max_skew});
  }
  if (note.all.empty())
    return {verdict::skip()};
  return {.note = state::of(std::move(note))};
}

state pod_topology_spread::survey(const subject& who, std::span<const node_info* const> feasible) const {
  const auto& [constraints, needs_every_key] = who.note.as<soft_constraints>();
  const auto topology_of = [&](const soft_constraint& each) -> const topology& {
    return who.nodes.index<pod_census>().topology_of(who.nodes, each.counts.scope.topology_key);
  };
  std::vector<row_id> rows(feasible.size());
  std::ranges::transform(feasible, rows.begin(),
                         [first = who.nodes.rows().data()](const node_info* node) { return node - first; });
  if (needs_every_key)
    for (const auto& each : constraints)
      std::erase_if(
        rows, [&domains = topology_of(each)](row_id row) { return domains.domain_of(row) == no_domain; });

  feasible_domains found{rows.size()};
  for (const auto& each : constraints) {
    auto& values = found.values.emplace_back();
    if (each.is_by_host())
      continue;
    const auto& domains = topology_of(each);
    std::vector<std::uint8_t> seen(domains.id_limit());
    for (const auto row : rows)
      seen[domains.domain_of(row)] = 1;
    for (domain_id id = 0; id < seen.size(); ++id)
      if (seen[id] != 0)
        values.push_back(domains.value_of(id));
    sort_uniquely(values);
  }
  return state::of(std::move(found));
}

state pod_topology_spread::merge_surveys(const state& a, const state& b) const {
  auto merged = a.as<feasible_domains>();
  const auto& other = b.as<feasible_domains>();
  merged.nodes += other.nodes;
  for (std::size_t i = 0; i < merged.values.size(); ++i) {
    merged.values[i].insert(merged.values[i].end(), other.values[i].begin(), other.values[i].end());
    sort_uniquely(merged.values[i]);
  }
  return state::of(std::move(merged));
}

points pod_topology_spread::score(const subject& who, const node_info& node) const {
  const auto& note = who.note.as<soft_constraints>();
  double sum = 0;
  for (std::size_t i = 0; i < note.all.size(); ++i) {
    const auto& [counts, max_skew] = note.all[i];
    if (counts.domain_of(*node.node) != nullptr)
      sum +=
        cost(counts.around(who.nodes, node), who.survey.as<feasible_domains>().weight_of(note, i), max_skew);
    else if (note.needs_every_key)
      return no_score;
  }
  return rounded(sum);
}

bool pod_topology_spread::score_scan(const subject& who, instruction_set set, std::span<points> raw) const {
  const auto& note = who.note.as<soft_constraints>();
  // A node that is set aside is told by a sum that no constraint can bring back above zero.
  const double without_key = note.needs_every_key ? -1e300 : 0;
  std::vector<double> storage(raw.size());
  auto* sums = storage.data();
  for (std::size_t at = 0; at < note.all.size(); ++at) {
    const auto column = note.all[at].counts.scan(who.nodes, set);
    vectorised(set, [sums, without_key, rows = raw.size(), pods = column.pods.data(),
                     domains = column.domains.data(),
                     weight = who.survey.as<feasible_domains>().weight_of(note, at),
                     max_skew = note.all[at].max_skew] {
      for (std::size_t i = 0; i < rows; ++i) {
        const auto with_key = cost(pods[i], weight, max_skew);
        sums[i] += domains[i] != no_domain ? with_key : without_key;
      }
    });
  }
  vectorised(set, [sums, raw] {
    for (std::size_t i = 0; i < raw.size(); ++i) {
      const auto score = rounded(sums[i] > 0 ? sums[i] : 0);
      raw[i] = sums[i] < 0 ? no_score : score;
    }
  });
  return true;
}

std::optional<signature> pod_topology_spread::score_signature(const model::pod& /*pod*/,
                                                              const state& note) const {
  return signature::with_pods(note);
}

points pod_topology_spread::normalize(points raw, score_range range) const {
  return range.highest == 0 ? max_points : scale_to_max(range.highest - raw + range.lowest, range);
}

} // namespace usher::plugins
