#include "usher/plugins/census/pod_census.hpp"
#include "usher/plugins/pod_affinity/inter_pod_affinity.hpp"
#include "usher/plugins/pod_affinity/terms.hpp"

namespace usher::plugins {
namespace {

using model::affinity_term;

struct pull {
  domain_counts counts;
  std::int32_t weight = 0; ///< For each pod.
};

using pulls = std::vector<pull>;

points bounded(double sum) {
  constexpr double limit = INT32_MAX;
  return static_cast<points>(sum > limit ? limit : sum < -limit ? -limit : sum);
}

} // namespace

inter_pod_affinity::inter_pod_affinity(const model::field& args, const features& /*enabled*/) {
  args.allow_only({"hardPodAffinityWeight", "ignorePreferredTermsOfExistingPods"});
  hard_affinity_weight_ = args["hardPodAffinityWeight"].integer_in(0, 100, 1);
  scores_only_with_own_terms_ = args["ignorePreferredTermsOfExistingPods"].boolean();
}

pre_score_result inter_pod_affinity::pre_score(const model::pod& pod, const node_table& cluster) const {
  if (scores_only_with_own_terms_ &&
      std::ranges::all_of(pod.spec.affinity_terms, &affinity_term::is_required))
    return {verdict::skip()};
  pulls note;
  const auto add = [&](pod_group group, const affinity_term& term, std::int32_t weight) {
    if (auto found = count_around(std::move(group), term.topology_key, cluster); found.total > 0)
      note.push_back({std::move(found.counts), term.repels ? -weight : weight});
  };
  for (const auto& term : pod.spec.affinity_terms)
    if (!term.is_required)
      add(query_of(term, cluster), term, term.weight);
  for (const auto* term :
       cluster.index<pod_census>().terms_about(pod, labels_of_namespace(pod.namespace_name, cluster)))
    if (const auto weight = !term->is_required ? term->weight
                            : term->repels     ? 0
                                               : hard_affinity_weight_;
        weight > 0)
      add(*term, *term, weight);
  if (note.empty())
    return {verdict::skip()};
  return {.note = state::of(std::move(note))};
}

points inter_pod_affinity::score(const subject& who, const node_info& node) const {
  double sum = 0;
  for (const auto& [counts, weight] : who.note.as<pulls>())
    sum += static_cast<double>(weight) * counts.around(who.nodes, node);
  return bounded(sum);
}

bool inter_pod_affinity::score_scan(const subject& who, instruction_set set, std::span<points> raw) const {
  std::vector<double> storage(raw.size());
  const std::span sums = storage;
  for (const auto& each : who.note.as<pulls>()) {
    const auto column = each.counts.scan(who.nodes, set);
    vectorised(set, [sums, pods = column.pods.data(), weight = static_cast<double>(each.weight)] {
      for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i] += weight * pods[i];
    });
  }
  vectorised(set, [sums, raw] {
    for (std::size_t i = 0; i < raw.size(); ++i)
      raw[i] = bounded(sums[i]);
  });
  return true;
}

std::optional<signature> inter_pod_affinity::score_signature(const model::pod& /*pod*/,
                                                             const state& note) const {
  return signature::with_pods(note);
}

points inter_pod_affinity::normalize(points raw, score_range range) const {
  const double lowest = range.lowest;
  // The division comes first, as in kube-scheduler: 29 of 100 gives 28.
  return range.highest == range.lowest
           ? 0
           : static_cast<points>(max_points * ((raw - lowest) / (range.highest - lowest)));
}

} // namespace usher::plugins
