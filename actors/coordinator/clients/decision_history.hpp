#pragma once

#include "usher/apiclient/flow_control.hpp"
#include "usher/messages/internal/kept_decision.hpp"
#include "usher/plugins/runtime/binding.hpp"
#include "usher/scheduling/engine/decision_summary.hpp"

namespace usher::actors {

/// Why the latest pods were given their nodes, within the `decision_budget`.
///
/// The node, its total and the number of nodes that fit come with every decision. The runner-up and the
/// points by plugin cost the shards more work, so in a burst only some decisions have them.
class decision_history {
public:
  /// Names an entry. Zero names none.
  using entry_number = std::uint64_t;

  /// Unless it `is_on`, it keeps nothing and wants no scores.
  explicit decision_history(bool is_on) : is_on_(is_on) {}

  bool wants_scores(model::instant now) const { return is_on_ && scoring_.ready_at() <= now; }
  /// For every summary, even one of a gang's trial that will be taken back.
  void count_work(const scheduling::decision_summary& summary, model::instant now) {
    if (!summary.best.empty())
      scoring_.take(now);
  }

  /// For a pod that is assumed. If the history is full, the oldest entry goes.
  entry_number add(const plugins::binding& chosen, const scheduling::decision_summary& summary,
                   model::timestamp now);
  /// For a binding that has failed. The entry may have gone already.
  void forget(entry_number entry);

  /// The latest for a pod of that NAMESPACE/NAME, or null. It is good until the next `add`.
  const messages::kept_decision* find(std::string_view pod) const;

private:
  using budget = messages::decision_budget;

  std::shared_ptr<const messages::kept_scores> scores_of(const plugins::binding& chosen,
                                                         const scheduling::decision_summary& summary);

  bool is_on_;
  apiclient::token_bucket scoring_{{budget::scored_a_second, budget::scored_at_once}};
  /// A ring. An entry's strings are written over, so once it is full a plain pod allocates nothing here.
  std::vector<messages::kept_decision> entries_;
  entry_number last_ = 0;
  std::shared_ptr<const std::vector<std::string>> last_plugins_;
};

} // namespace usher::actors
