#include "usher/plugins/legacy/peer_score.hpp"

#include "usher/plugins/indexes/pods/pod_counts.hpp"

#include <algorithm>
#include <map>

namespace usher::plugins {
namespace {

/// The older label goes first, as it did when these rules were written.
std::string label_of(const model::node& node, std::string_view older, std::string_view newer) {
  const auto* value = find_label(node.labels, older);
  value = value != nullptr ? value : find_label(node.labels, newer);
  return value != nullptr ? *value : "";
}

bool has_peers(const state& note) {
  return std::get<pod_query>(*note.as<pod_set>()).counts != pod_query::counting::none;
}

const sparse_counts& peers_by_row(const subject& who) {
  return who.nodes.index<pod_counts>().by_row(who.nodes, who.note.as<pod_set>());
}

/// The domains of one division, by number.
struct numbering {
  std::vector<std::string> names;
  std::vector<std::int32_t> by_row;
};

/// Labels seldom change, so a numbering is simply made again when some have.
class numberings final : public table_index {
public:
  static const numbering& of(const node_table& nodes, const peer_score::division& division) {
    const auto [entry, is_new] = nodes.index<numberings>().by_label_.try_emplace(division.label);
    if (!is_new)
      return entry->second;
    auto& [names, by_row] = entry->second;
    std::map<std::string, std::int32_t> numbers;
    for (const auto& row : nodes.rows()) {
      const auto name = row.node ? division.domain_of(*row.node) : std::nullopt;
      by_row.push_back(name ? numbers.try_emplace(*name, names.size()).first->second : peer_score::outside);
      if (numbers.size() > names.size())
        names.push_back(*name);
    }
    return entry->second;
  }

  void node_changed(const node_info& row, const model::node* before) override {
    if (row.node && (before == nullptr || before->labels != row.node->labels))
      by_label_.clear();
  }

private:
  std::map<std::string, numbering> by_label_;
};

class peer_scanner final : public scanner {
public:
  peer_scanner(const peer_score& rule, const subject& who, std::span<const peer_score::division> divisions)
    : rule_(rule), all_(who.survey.as<peer_score::findings>()), on_rows_(who.nodes.rows().size()),
      around_(divisions.size()) {
    peers_by_row(who).copy_to(on_rows_);
    for (std::size_t i = 0; i < divisions.size(); ++i) {
      auto& [numbers, peers] = divisions_.emplace_back(counted{&numberings::of(who.nodes, divisions[i])});
      for (const auto& name : numbers->names)
        peers.push_back(all_.by_division[i][name]);
    }
  }

  score_range bounds(block /*rows*/) const override { return {0, max_points}; }

  void read(leaf_id leaf, row_mask wanted, leaf_values& answers) const override {
    for_each_bit(wanted, [&](std::uint32_t at) {
      const auto row = leaf * leaf_rows + at;
      for (std::size_t i = 0; i < divisions_.size(); ++i) {
        const auto number = divisions_[i].numbers->by_row[row];
        around_[i] = number == peer_score::outside ? number : divisions_[i].peers[number];
      }
      answers[at] = rule_.points_for(all_, on_rows_[row], around_);
    });
  }

private:
  struct counted {
    const numbering* numbers = nullptr;
    std::vector<std::int32_t> peers; ///< By number.
  };

  const peer_score& rule_;
  const peer_score::findings& all_;
  std::vector<std::int32_t> on_rows_;
  std::vector<counted> divisions_;
  mutable std::vector<std::int32_t> around_;
};

} // namespace

std::optional<std::string> peer_score::division::domain_of(const model::node& node) const {
  if (!label.empty()) {
    const auto* value = find_label(node.labels, label);
    return value != nullptr ? std::optional{*value} : std::nullopt;
  }
  const auto region = label_of(node, model::beta_region_label, model::region_label);
  const auto zone = label_of(node, model::beta_zone_label, model::zone_label);
  return region.empty() && zone.empty() ? std::nullopt : std::optional{region + '/' + zone};
}

peer_score::tally peer_score::tally::of(std::vector<domain> parts) {
  std::erase_if(parts, [](const domain& each) { return each.peers == 0; });
  std::ranges::sort(parts, {}, &domain::name);
  tally sums;
  for (auto& [name, peers] : parts) {
    if (sums.domains.empty() || sums.domains.back().name != name)
      sums.domains.push_back({std::move(name)});
    sums.most = std::max(sums.most, sums.domains.back().peers += peers);
  }
  return sums;
}

std::int32_t peer_score::tally::operator[](const std::string& name) const {
  const auto at = std::ranges::lower_bound(domains, name, {}, &domain::name);
  return at != domains.end() && at->name == name ? at->peers : 0;
}

state peer_score::survey(const subject& who, std::span<const node_info* const> feasible) const {
  const auto& on_rows = peers_by_row(who);
  findings found;
  std::vector<std::pair<row_id, std::int32_t>> hosts;
  for (const auto* node : feasible) {
    if (const auto peers = on_rows[node->row]; peers > 0) {
      hosts.emplace_back(node->row, peers);
      found.total += peers;
      found.most_on_a_node = std::max(found.most_on_a_node, peers);
    }
  }
  for (const auto& each : divisions_) {
    const auto& [names, by_row] = numberings::of(who.nodes, each);
    std::vector<domain> parts(names.size());
    for (const auto& [row, peers] : hosts) {
      if (by_row[row] == outside)
        continue;
      auto& part = parts[by_row[row]];
      if (part.peers == 0)
        part.name = names[by_row[row]];
      part.peers += peers;
    }
    found.by_division.push_back(tally::of(std::move(parts)));
  }
  return state::of(std::move(found));
}

state peer_score::survey_blocks(const subject& who, const row_set& /*feasible*/) const {
  return has_peers(who.note) ? state{} : survey(who, {});
}

state peer_score::merge_surveys(const state& a, const state& b) const {
  auto both = a.as<findings>();
  const auto& more = b.as<findings>();
  both.total += more.total;
  both.most_on_a_node = std::max(both.most_on_a_node, more.most_on_a_node);
  for (std::size_t i = 0; i < divisions_.size(); ++i) {
    auto parts = std::move(both.by_division[i].domains);
    parts.insert(parts.end(), more.by_division[i].domains.begin(), more.by_division[i].domains.end());
    both.by_division[i] = tally::of(std::move(parts));
  }
  return state::of(std::move(both));
}

points peer_score::score(const subject& who, const node_info& node) const {
  const auto& all = who.survey.as<findings>();
  std::vector<std::int32_t> around;
  for (const auto& each : divisions_) {
    const auto name = each.domain_of(*node.node);
    around.push_back(name ? all.by_division[around.size()][*name] : outside);
  }
  return points_for(all, has_peers(who.note) ? peers_by_row(who)[node.row] : 0, around);
}

std::optional<signature> peer_score::score_signature(const model::pod& /*pod*/, const state& note) const {
  return has_peers(note) ? signature::with_volatile_counts(note) : signature{};
}

scanner_ptr peer_score::score_scanner(const subject& who, instruction_set /*set*/) const {
  return has_peers(who.note) ? std::make_unique<peer_scanner>(*this, who, divisions_) : nullptr;
}

pre_score_result peer_score::peers_by(const model::pod& pod, model::label_selector selector) {
  using enum pod_query::counting;
  if (selector.requirements.empty())
    return {.note = state::of<pod_set>(pod_query{.counts = none})};
  return {.note = state::of<pod_set>(
            pod_query{{pod.namespace_name}, false, std::move(selector), unless_terminating})};
}

double peer_score::rest_of(std::int32_t whole, std::int32_t part) {
  // A survey that is only a guess may make the part the larger. That score is discarded, but has to be valid.
  return whole <= 0 ? max_points : max_points * (static_cast<double>(std::max(whole - part, 0)) / whole);
}

} // namespace usher::plugins
