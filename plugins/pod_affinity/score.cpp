#include "usher/plugins/indexes/pods/count_scanner.hpp"
#include "usher/plugins/pod_affinity/inter_pod_affinity.hpp"
#include "usher/plugins/pod_affinity/terms.hpp"

namespace usher::plugins {
namespace {

using model::affinity_term;

using pulls = std::vector<term_counts>;

points bounded(double sum) {
  constexpr double limit = INT32_MAX;
  return static_cast<points>(sum > limit ? limit : sum < -limit ? -limit : sum);
}

class pull_scanner final : public scanner {
public:
  pull_scanner(const subject& who, instruction_set set)
    : pulls_(who.note.as<pulls>()), counts_(who.nodes, set), set_(set) {
    for (const auto& each : pulls_)
      counts_.add(each.counts);
  }

  score_range bounds(block rows) const override {
    auto sums = extent<double>::only(0);
    for (std::size_t at = 0; at < pulls_.size(); ++at) {
      const auto pods = counts_[at].bounds(rows);
      const auto [least, most] =
        std::minmax({force(pods.lowest, pulls_[at].weight), force(pods.highest, pulls_[at].weight)});
      sums = {sums.lowest + least, sums.highest + most};
    }
    return {bounded(sums.lowest), bounded(sums.highest)};
  }

  void read(leaf_id leaf, row_mask wanted, leaf_values& scores) const override {
    std::array<double, leaf_rows> sums;
    for_rows(set_, wanted, [&](std::size_t i) { sums[i] = 0; });
    for (std::size_t at = 0; at < pulls_.size(); ++at) {
      counts_[at].read(leaf, scores);
      for_rows(set_, wanted,
               [&, weight = pulls_[at].weight](std::size_t i) { sums[i] += force(scores[i], weight); });
    }
    for_rows(set_, wanted, [&](std::size_t i) { scores[i] = bounded(sums[i]); });
  }

private:
  static double force(points pods, double weight) { return weight * (pods > 0 ? pods : 0); }

  const pulls& pulls_;
  count_readers counts_;
  instruction_set set_;
};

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
  auto note = count_terms_about(pod, cluster, [this](const affinity_term& term) {
    if (term.is_required)
      return term.repels ? 0 : hard_affinity_weight_;
    return term.repels ? -term.weight : term.weight;
  });
  for (const auto& term : pod.spec.affinity_terms)
    if (!term.is_required)
      if (auto found = count_around(query_of(term, cluster), term.topology_key, cluster); found.total > 0)
        note.push_back({std::move(found.counts), term.repels ? -term.weight : term.weight});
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

std::optional<signature> inter_pod_affinity::score_signature(const model::pod& /*pod*/,
                                                             const state& note) const {
  return signature::with_volatile_counts(model::hash_of(note.as<pulls>()));
}

count_list inter_pod_affinity::score_counts(const state& note) const {
  count_list all;
  for (const auto& each : note.as<pulls>())
    all.push_back(&each.counts);
  return all;
}

scanner_ptr inter_pod_affinity::score_scanner(const subject& who, instruction_set set) const {
  return std::make_unique<pull_scanner>(who, set);
}

points inter_pod_affinity::normalize(points raw, score_range range) const {
  const double lowest = range.lowest;
  // The division comes first, as in kube-scheduler: 29 of 100 gives 28.
  return range.highest == range.lowest
           ? 0
           : static_cast<points>(max_points * ((raw - lowest) / (range.highest - lowest)));
}

} // namespace usher::plugins
