#include "usher/test/support/random_profiles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace usher::test {
namespace {

using namespace plugins;
using node_list = std::span<const node_info* const>;

int rank_of(const node_info& node) {
  return std::stoi(*find_label(node.node->labels, "rank"));
}

/// Its raw score depends on how many ranks the feasible nodes have, as topology spread's does on zones.
script surveyor() {
  return {.name = "Surveyor",
          .weight = 2,
          .signature = [](const model::pod&) { return signature::with_pods(); },
          .survey =
            [](node_list feasible) {
              unsigned ranks = 0;
              for (const auto* node : feasible)
                ranks |= 1U << rank_of(*node);
              return state::of(ranks);
            },
          .merge_surveys = [](const state& a,
                              const state& b) { return state::of(a.as<unsigned>() | b.as<unsigned>()); },
          .score =
            [](const subject& who, const node_info& node) {
              return static_cast<points>(node.pods.size()) * std::popcount(who.survey.as<unsigned>()) +
                     rank_of(node);
            },
          .normalize =
            [](points raw, score_range range) {
              return (range.highest - raw) * 100 / (range.highest - range.lowest + 1);
            }};
}

/// Scores by how many nodes a node beats.
script ranker() {
  return {.name = "Ranker",
          .score = [](const subject&, const node_info& node) { return 1000 * rank_of(node); },
          .normalize_all =
            [](std::span<node_score> scores) {
              const std::vector<node_score> raw(scores.begin(), scores.end());
              for (auto& each : scores)
                each.score = static_cast<points>(
                  100 *
                  std::ranges::count_if(raw, [&](const auto& other) { return other.score < each.score; }) /
                  std::ssize(raw));
            }};
}

/// Has no signature, passes a note, chooses something on the winner, and counts the curable nodes.
script picky() {
  return {
    .name = "Picky",
    .pre_filter = [](const model::pod& pod,
                     const node_table&) { return pre_filter_result{.note = state::of(pod.name.back() % 5)}; },
    .filter =
      [](const subject& who, const node_info& node) {
        return who.note.as<int>() == rank_of(node) ? verdict::unschedulable("not " + node.node->name)
                                                   : verdict{};
      },
    .choose = [](const subject&, const node_info& node) { return state::of(node.pods.size()); },
    .search = [](node_list resolvable) { return state::of(resolvable.size()); },
    .post_filter =
      [](const subject&, std::span<const state> findings) {
        std::size_t resolvable = 0;
        for (const auto& each : findings)
          resolvable += each.as<std::size_t>();
        return post_filter_result{verdict::unschedulable(fmt::format("{} curable", resolvable))};
      }};
}

/// Fails for a few pods, at each point where an error can end an attempt.
script faulty() {
  const auto is = [](const model::pod& pod, std::string_view ending) { return pod.name.ends_with(ending); };
  return {.name = "Faulty",
          .pre_filter =
            [is](const model::pod& pod, const node_table&) {
              return pre_filter_result{is(pod, "11") ? verdict::error("early") : verdict{}};
            },
          .filter =
            [is](const subject& who, const node_info& node) {
              return is(who.pod, "2") && node.pods.size() == 2 ? verdict::error("broken") : verdict{};
            },
          .signature = [](const model::pod& pod) { return signature::with_pods(pod.name.back()); },
          .pre_score =
            [is](const model::pod& pod, const node_table&) {
              return pre_score_result{is(pod, "3") ? verdict::error("late") : verdict{}};
            },
          .score =
            [is](const subject& who, const node_info& node) {
              if (is(who.pod, "5"))
                throw std::runtime_error{"thrown"};
              return is(who.pod, "4") ? 40 * rank_of(node) : 0;
            }};
}

} // namespace

const char* random_spread_defaults(dice& roll) {
  return roll.one_in(2) ? "defaultingType: System" : R"(defaultingType: List, defaultConstraints: [
    {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule},
    {maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}])";
}

profiles_ptr random_placing_profile(dice& roll) {
  const auto* enabled =
    roll.one_of({"{name: MeasuredLoad, weight: 5}", "{name: Fragmentation, weight: 5}",
                 "{name: MeasuredLoad}, {name: Fragmentation, weight: 2}", "{name: Rebalancing}"});
  const auto* strategy = roll.one_of({"strategy: Spread", "strategy: Pack, targetUtilization: {cpu: 40}"});
  const auto* limit = roll.one_of({"", "maxUtilization: {cpu: 70, memory: 90}"});
  return profile_of(fmt::format("plugins: {{multiPoint: {{enabled: [{}]}}}}, "
                                "pluginConfig: [{{name: MeasuredLoad, args: {{{}, {}}}}}, "
                                "{{name: Rebalancing, args: {{goals: [spread, consolidate]}}}}]",
                                enabled, strategy, limit),
                    {}, {.devices = {.consumable_capacity = true, .extended_resources = roll.one_in(2)}});
}

profiles_ptr random_profile(dice& roll) {
  const auto resources = [&](int weight) {
    return fmt::format("resources: [{{name: cpu, weight: {}}}, {{name: memory}}{}]", weight,
                       roll.one_of({"", "", ", {name: example.com/gpu}", ", {name: ephemeral-storage}"}));
  };
  const auto* strategy = roll.one_of(
    {"type: LeastAllocated", "type: MostAllocated",
     "type: RequestedToCapacityRatio, requestedToCapacityRatio: {shape: [{utilization: 10, score: 0}, "
     "{utilization: 70, score: 10}, {utilization: 100, score: 3}]}"});
  const auto fit_resources = resources(1 + roll.below(3));
  const auto balanced_resources = resources(1);
  const auto* spread_defaults = random_spread_defaults(roll);
  const auto hard_weight = roll.one_of({0, 1, 100});
  const auto* legacy = roll.one_of({"", "", "", "{name: SelectorSpread}, {name: MostRequestedPriority}",
                                    "{name: ServiceAffinity}, {name: ServiceSpreading}, {name: NodeLabel}"});
  const auto fields = fmt::format(R"(
    plugins: {{multiPoint: {{enabled: [{{name: NodeResourcesFit, weight: {}}}, {}]}}}},
    pluginConfig: [{{name: NodeResourcesFit, args: {{scoringStrategy: {{{}, {}}}}}}},
                   {{name: NodeLabel, args: {{presentLabelsPreference: [rack]}}}},
                   {{name: ServiceAffinity, args: {{affinityLabels: [rack], antiAffinityLabelsPreference: [rank]}}}},
                   {{name: NodeResourcesBalancedAllocation, args: {{{}}}}},
                   {{name: PodTopologySpread, args: {{{}}}}},
                   {{name: InterPodAffinity, args: {{hardPodAffinityWeight: {}}}}}])",
                                  roll.one_of({1, 1, 5, 100'000'000}), legacy, strategy, fit_resources,
                                  balanced_resources, spread_defaults, hard_weight);
  std::vector<script> outside;
  for (const auto make : {surveyor, ranker, picky, faulty})
    if (roll.one_in(4))
      outside.push_back(make());
  auto profiles = *profile_of(fields, registry_of(outside),
                              {.score_balance_by_change = roll.one_in(2), .node_declared_features = true});
  profiles.all.front().runs_all_filters = roll.one_in(8);
  return std::make_shared<const profile_set>(std::move(profiles));
}

} // namespace usher::test
