#include "usher/plugins/legacy/peer_score.hpp"

#include "usher/plugins/census/pod_census.hpp"

#include <algorithm>

namespace usher::plugins {

void peer_score::tally::add(const std::string& name, std::int32_t peers) {
  auto at = std::ranges::lower_bound(domains, name, {}, &domain::name);
  if (at == domains.end() || at->name != name)
    at = domains.insert(at, {name});
  most = std::max(most, at->peers += peers);
  total += peers;
}

std::int32_t peer_score::tally::operator[](const std::string& name) const {
  const auto at = std::ranges::lower_bound(domains, name, {}, &domain::name);
  return at != domains.end() && at->name == name ? at->peers : 0;
}

state peer_score::survey(const subject& who, std::span<const node_info* const> feasible) const {
  const auto& counts = who.nodes.index<pod_census>().by_row(who.nodes, who.note.as<pod_query>());
  tallies found(divisions());
  for (const auto* node : feasible)
    if (const auto peers = counts[node->row]; peers > 0)
      for (std::size_t division = 0; division < found.size(); ++division)
        if (const auto name = domain_of(*node->node, division))
          found[division].add(*name, peers);
  return state::of(std::move(found));
}

state peer_score::survey_blocks(const subject& who, const row_set& /*feasible*/) const {
  return who.note.as<pod_query>().counts == pod_query::counting::none ? state::of(tallies(divisions()))
                                                                      : state{};
}

state peer_score::merge_surveys(const state& a, const state& b) const {
  auto both = a.as<tallies>();
  for (std::size_t division = 0; division < both.size(); ++division)
    for (const auto& [name, peers] : b.as<tallies>()[division].domains)
      both[division].add(name, peers);
  return state::of(std::move(both));
}

pre_score_result peer_score::peers_by(const model::pod& pod, model::label_selector selector) {
  using enum pod_query::counting;
  if (selector.requirements.empty())
    return {.note = state::of(pod_query{.counts = none})};
  return {.note = state::of(pod_query{{pod.namespace_name}, false, std::move(selector), unless_terminating})};
}

double peer_score::rest_of(std::int32_t whole, std::int32_t part) {
  // A survey that is only a guess may make the part the larger. That score is discarded, but has to be valid.
  return whole <= 0 ? max_points : max_points * (static_cast<double>(std::max(whole - part, 0)) / whole);
}

} // namespace usher::plugins
