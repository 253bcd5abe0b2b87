#include "usher/plugins/indexes/pods/count_scanner.hpp"
#include "usher/plugins/topology_spread/pod_topology_spread.hpp"

#include <cmath>

namespace usher::plugins {
namespace {

struct soft_constraint {
  domain_counts counts;
  std::int32_t max_skew = 1;

  bool is_by_host() const { return counts.scope->topology_key == model::hostname_label; }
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

template <class List>
void sort_uniquely(List& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

class spread_scanner final : public scanner {
public:
  spread_scanner(const subject& who, instruction_set set) : counts_(who.nodes, set), set_(set) {
    const auto& note = who.note.as<soft_constraints>();
    for (std::size_t at = 0; at < note.all.size(); ++at) {
      counts_.add(note.all[at].counts);
      terms_.push_back({who.survey.as<feasible_domains>().weight_of(note, at), note.all[at].max_skew,
                        note.needs_every_key ? set_aside : 0});
    }
  }

  score_range bounds(block rows) const override {
    auto sums = extent<double>::only(0);
    for (std::size_t at = 0; at < terms_.size(); ++at) {
      const auto pods = counts_[at].bounds(rows);
      sums = {sums.lowest + terms_[at].of(pods.lowest), sums.highest + terms_[at].of(pods.highest)};
    }
    return {score_of(sums.lowest), score_of(sums.highest)};
  }

  void read(leaf_id leaf, row_mask wanted, leaf_values& scores) const override {
    std::array<double, leaf_rows> sums;
    std::optional<double> common = 0; // While every row has the same sum.
    for (std::size_t at = 0; at < terms_.size(); ++at) {
      const auto alike = counts_[at].read_unless_alike(leaf, scores);
      const auto each = terms_[at];
      if (alike && common)
        *common += each.of(*alike);
      else if (alike)
        for_rows(set_, wanted, [&, more = each.of(*alike)](std::size_t i) { sums[i] += more; });
      else if (const auto before = std::exchange(common, std::nullopt))
        for_rows(set_, wanted,
                 [&, each, base = *before](std::size_t i) { sums[i] = base + each.of(scores[i]); });
      else
        for_rows(set_, wanted, [&, each](std::size_t i) { sums[i] += each.of(scores[i]); });
    }
    if (common)
      scores.fill(score_of(*common));
    else
      for_rows(set_, wanted, [&](std::size_t i) { scores[i] = score_of(sums[i]); });
  }

private:
  /// No other term can bring such a sum back above zero.
  static constexpr double set_aside = -1e300;

  struct term {
    double weight;
    std::int32_t max_skew;
    double without_domain;

    double of(points pods) const {
      const auto with_domain = cost(pods, weight, max_skew);
      return pods != count_reader::without_domain ? with_domain : without_domain;
    }
  };

  static points score_of(double sum) {
    const auto score = rounded(sum > 0 ? sum : 0);
    return sum < 0 ? no_score : score;
  }

  count_readers counts_;
  boost::container::small_vector<term, 2> terms_;
  instruction_set set_;
};

/// Finds the domains of the feasible nodes. A block that is all in one domain, or in those that have
/// been found, counts as a whole.
class block_survey {
public:
  block_survey(const subject& who, const row_set& feasible)
    : note_(who.note.as<soft_constraints>()), feasible_(feasible), pin_(who.nodes.index<pod_counts>()) {
    for (const auto& each : note_.all) {
      auto& domains = who.nodes.index<pod_counts>().topology_of(who.nodes, each.counts.scope->topology_key);
      keys_.push_back({&domains, &domains.summarise(who.nodes.present()), !each.is_by_host()});
    }
  }

  feasible_domains run() {
    feasible_.descend(feasible_.root(), [this](block rows) { return enter(rows); });
    for (const auto leaf : mixed_leaves_) // By now most of their domains have been found elsewhere.
      is_known({0, leaf}) ? add_whole({0, leaf}) : add_each(leaf);
    feasible_domains found{nodes_};
    found.values.reserve(keys_.size());
    for (auto& each : keys_) {
      sort_uniquely(each.seen);
      auto& values = found.values.emplace_back();
      values.reserve(each.seen.size());
      for (const auto id : each.seen)
        values.push_back(each.domains->value_of(id));
      sort_uniquely(values);
    }
    return found;
  }

private:
  struct key {
    const topology* domains;
    const block_summaries<extent<domain_id>>* ids;
    bool is_listed;
    boost::container::small_vector<domain_id, 8> seen;
    std::uint64_t first_seen = 0; ///< A bit for each of the lowest ids.

    void note(domain_id id) {
      if (id < 64 ? (first_seen & bit_of(id)) == 0 : seen.empty() || seen.back() != id)
        seen.push_back(id);
      first_seen |= id < 64 ? bit_of(id) : 0;
    }

    bool has_seen(extent<domain_id> range) const {
      return range.highest < 64 && (~first_seen & (2 * bit_of(range.highest) - bit_of(range.lowest))) == 0;
    }
  };

  bool is_known(block rows) const {
    return std::ranges::all_of(keys_, [&](const key& each) {
      const auto ids = (*each.ids)[rows];
      return ids.is_single() ||
             ((!each.is_listed || each.has_seen(ids)) && (!note_.needs_every_key || ids.lowest != no_domain));
    });
  }

  bool enter(block rows) {
    if (is_known(rows))
      add_whole(rows);
    else if (rows.is_leaf())
      mixed_leaves_.push_back(rows.index);
    else
      return true;
    return false;
  }

  void add_whole(block rows) {
    const auto domain = [&](const key& each) { return (*each.ids)[rows].lowest; };
    if (note_.needs_every_key && std::ranges::count(keys_, no_domain, domain) > 0)
      return;
    nodes_ += feasible_.count(rows);
    for (auto& each : keys_)
      if (each.is_listed)
        each.note(domain(each));
  }

  void add_each(leaf_id leaf) {
    auto rows = feasible_.mask(leaf);
    for (const auto& each : keys_)
      if (note_.needs_every_key && (*each.ids)[{0, leaf}].lowest == no_domain)
        for_each_bit(rows, [&](std::uint32_t i) {
          rows &= each.domains->domains_in(leaf)[i] == no_domain ? ~bit_of(i) : whole_leaf;
        });
    nodes_ += std::popcount(rows);
    for (auto& each : keys_)
      if (each.is_listed)
        for_each_bit(rows, [&, ids = each.domains->domains_in(leaf)](std::uint32_t i) { each.note(ids[i]); });
  }

  const soft_constraints& note_;
  const row_set& feasible_;
  pod_counts::pin pin_;
  boost::container::small_vector<key, 2> keys_;
  boost::container::small_vector<leaf_id, 8> mixed_leaves_;
  std::uint64_t nodes_ = 0;
};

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

state pod_topology_spread::recount_soft(const state& note, const node_table& cluster) {
  const auto& earlier = note.as<soft_constraints>();
  soft_constraints now{.needs_every_key = earlier.needs_every_key};
  now.all.reserve(earlier.all.size());
  for (const auto& each : earlier.all)
    now.all.push_back({each.is_by_host()
                         ? each.counts
                         : count_by_domain(cluster, each.counts.group, each.counts.scope).counts,
                       each.max_skew});
  return state::of(std::move(now));
}

state pod_topology_spread::survey(const subject& who, std::span<const node_info* const> feasible) const {
  const auto& [constraints, needs_every_key] = who.note.as<soft_constraints>();
  feasible_domains found{.values = decltype(found.values)(constraints.size())};
  for (const auto* row : feasible) {
    const auto domain = [&](const soft_constraint& each) { return each.counts.domain_of(*row->node); };
    if (needs_every_key && std::ranges::count(constraints, nullptr, domain) > 0)
      continue;
    ++found.nodes;
    for (std::size_t i = 0; i < constraints.size(); ++i)
      if (const auto* value = domain(constraints[i]); !constraints[i].is_by_host())
        found.values[i].push_back(value != nullptr ? *value : "");
  }
  for (auto& values : found.values)
    sort_uniquely(values);
  return state::of(std::move(found));
}

state pod_topology_spread::survey_blocks(const subject& who, const row_set& feasible) const {
  return state::of(block_survey{who, feasible}.run());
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

std::string pod_topology_spread::survey_key(const state& note) const {
  std::string key;
  for (const auto& each : note.as<soft_constraints>().all)
    model::wire::put(key, each.counts.scope->topology_key);
  return key;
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

std::optional<signature> pod_topology_spread::score_signature(const model::pod& /*pod*/,
                                                              const state& note) const {
  return signature::with_volatile_counts(model::hash_of(note.as<soft_constraints>()));
}

count_list pod_topology_spread::score_counts(const state& note) const {
  count_list all;
  for (const auto& each : note.as<soft_constraints>().all)
    all.push_back(&each.counts);
  return all;
}

scanner_ptr pod_topology_spread::score_scanner(const subject& who, instruction_set set) const {
  return std::make_unique<spread_scanner>(who, set);
}

points pod_topology_spread::normalize(points raw, score_range range) const {
  return range.highest == 0 ? max_points : scale_to_max(range.highest - raw + range.lowest, range);
}

} // namespace usher::plugins
