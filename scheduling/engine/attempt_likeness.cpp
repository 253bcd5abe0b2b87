#include "usher/scheduling/engine/attempt_likeness.hpp"

#include "usher/plugins/indexes/pods/domain_counts.hpp"
#include "usher/plugins/runtime/outcome.hpp"

namespace usher::scheduling {
namespace {

using model::mix;

class likeness_builder {
public:
  explicit likeness_builder(const plugins::attempt& attempt) : pod_(attempt.pod.get()) {
    // The priority says which nominees it makes way for.
    exact_ = shape_ =
      model::hash_of(attempt.only_nodes, model::hash_bytes(pod_->spec.scheduler_name, pod_->spec.priority));
    if (!attempt.exceptions.empty())
      exact_ = shape_ = model::hash_of(attempt.exceptions, exact_);
  }

  /// Returns whether the rule counts pods.
  bool add(const plugins::active_plugin& rule, const plugins::count_list& counts, const plugins::state& note,
           bool surveys) {
    auto own = rule.signature.hash() + rule.position;
    if (counts.empty() && (!rule.signature || surveys)) {
      own = model::hash_of(note, own);
      reads_whole_pod_ = true;
    }
    exact_ = mix(exact_, own);
    shape_ = mix(shape_, counts.empty() ? own : rule.position);
    for (const auto* each : counts) {
      shape_ = mix(mix(shape_, each->group.hash()), each->scope.hash() + (each->has_lone_domains ? 1 : 0));
      has_uneven_domains_ |= each->has_lone_domains && each->has_shared_domains;
    }
    has_counts_ |= !counts.empty();
    return !counts.empty();
  }

  void end_filters() {
    shape_ = mix(shape_, 0);
    exact_ = mix(exact_, 0);
  }

  attempt_likeness finish(bool has_steady_surveys) const {
    const auto* pod = reads_whole_pod_ ? pod_ : nullptr;
    return {{exact_, pod},
            {shape_, pod},
            has_counts_,
            has_counts_ && has_steady_surveys && !has_uneven_domains_ && !reads_whole_pod_};
  }

private:
  const model::pod* pod_;
  std::uint64_t exact_;
  std::uint64_t shape_;
  bool reads_whole_pod_ = false;
  bool has_counts_ = false;
  bool has_uneven_domains_ = false;
};

} // namespace

plugins::count_list filter_counts(const plugins::profile& profile, const plugins::attempt& attempt,
                                  const plugins::active_plugin& filter) {
  const auto& plugin = profile.filter[filter.position];
  return filter.signature && filter.signature->is_volatile
           ? plugin->filter_counts(attempt.filter_notes[plugin.id])
           : plugins::count_list{};
}

plugins::count_list score_counts(const plugins::profile& profile, const plugins::attempt& attempt,
                                 const plugins::active_plugin& score) {
  const auto& plugin = profile.score[score.position];
  return score.signature && score.signature->is_volatile
           ? plugin->score_counts(attempt.score_notes[plugin.id])
           : plugins::count_list{};
}

plugins::count_list all_counts(const plugins::profile& profile, const plugins::attempt& attempt) {
  plugins::count_list all;
  for (const auto& each : attempt.filters)
    std::ranges::copy(filter_counts(profile, attempt, each), std::back_inserter(all));
  for (const auto& each : attempt.scores)
    std::ranges::copy(score_counts(profile, attempt, each), std::back_inserter(all));
  return all;
}

bool is_quick_to_judge(const plugins::attempt& attempt) {
  return attempt.refusal.passed() && attempt.query.best_nodes == 0 &&
         std::ranges::none_of(attempt.filters, [](const plugins::active_plugin& filter) {
           return filter.signature && filter.signature->reads_local_objects;
         });
}

std::optional<attempt_likeness> attempt_likeness::of(const plugins::profile& profile,
                                                     const plugins::attempt& attempt) {
  if (!is_quick_to_judge(attempt) || attempt.is_pinned() || !attempt.pre_score_error.empty() ||
      !attempt.pod->nominated_node.empty() || needs_all_scores(profile, attempt))
    return std::nullopt;
  likeness_builder builder{attempt};
  bool filters_by_counts = false;
  for (const auto& each : attempt.filters)
    filters_by_counts |= builder.add(each, filter_counts(profile, attempt, each),
                                     attempt.filter_notes[profile.filter[each.position].id], false);
  builder.end_filters();
  bool surveys = false;
  for (const auto& each : attempt.scores) {
    const auto& plugin = profile.score[each.position];
    const bool has_survey = plugin->surveys();
    builder.add(each, score_counts(profile, attempt, each), attempt.score_notes[plugin.id], has_survey);
    surveys |= has_survey;
  }
  return builder.finish(!(surveys && filters_by_counts)); // Each placement would change which nodes fit.
}

} // namespace usher::scheduling
