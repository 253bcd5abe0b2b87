#pragma once

#include "usher/actors/coordinator/clients/decision_log.hpp"
#include "usher/actors/coordinator/list_progress.hpp"
#include "usher/actors/shadow/ranker.hpp"
#include "usher/explain/sandbox/sandbox.hpp"
#include "usher/messages/cluster.hpp"
#include "usher/messages/scheduler.hpp"
#include "usher/model/base/logger.hpp"
#include "usher/scheduling/cycle/cache.hpp"

#include <deque>
#include <list>

namespace usher::actors {

/// Judges the bindings of another scheduler as the watch shows them. It has no way to write.
///
/// The two never see quite the same cluster, so a node that does not fit is at first only suspect. It was a
/// *race* if it fits in some state that the other may have seen, within `window` of the binding:
///
/// - **Before.** The other's cache lagged, so changes are taken back, the latest first. It knows its own
///   bindings from the moment of deciding, so those are taken back only if they fit when made afterwards.
/// - **After.** Our cache lagged, for a node or another object. Or a pod that was pending already has been
/// bound,
///   and may have been decided first. Other changes to pods do not count, as one watch shows them in order.
///
/// Failing that it is a *disagreement*. Time spent judging does not count towards the window, as the watch of
/// the pods falls behind the others meanwhile.
class shadow {
public:
  static constexpr std::size_t most_remembered_changes = 10'000;
  static constexpr std::size_t most_suspects = 10'000;
  static constexpr std::size_t most_examples = 20;

  shadow(plugins::profiles_ptr profiles, model::duration window, model::clock clock, model::logger log);

  void receive(const messages::cluster_changes& batch);
  void adopt(plugins::profiles_ptr profiles);
  /// Concludes about the suspects whose time is up, and logs the lists that are overdue.
  void settle();
  std::optional<model::instant> next_deadline() const;

  bool has_lists() const { return lists_.is_complete(); }
  const model::kind_table& kinds() const { return profiles_->decoding.kinds; }
  messages::health health() const;
  messages::shadow_tally tally() const;
  model::readings measure() const;
  messages::snapshot snapshot(const messages::take_snapshot& wanted) const;

private:
  /// Why a node does not fit.
  struct objection {
    plugins::plugin_set plugins = 0; ///< None if the node is not known.
    plugins::verdict verdict;
    plugins::plugin_states notes;
  };

  struct suspect {
    model::pod_ptr pod; ///< As if pending.
    std::string node;
    std::shared_ptr<const plugins::profile> profile;
    objection latest;
    messages::shadow_tally::disagreement account; ///< As things stood when the binding was seen.
    model::instant seen_at;
    std::uint64_t number = 0; ///< Of the update that showed it.
  };

  struct past_change {
    plugins::change inverse;
    model::instant at;
  };

  model::instant own_time() const { return started_at_.value_or(clock_()) - busy_; }
  void apply(const model::update<model::pod>& update);
  /// `pending_since` is set for the changes that a binding of the other scheduler makes.
  void pass_changes_on(std::optional<std::uint64_t> pending_since = {});

  void judge(const model::update<model::pod>& binding, std::uint64_t pending_since);
  std::optional<objection> object_to(const suspect& binding);
  std::string rank(const suspect& binding);
  bool may_be_helped(const suspect& binding, const plugins::change& what) const;
  /// Asks again. If there still is an objection, it notes that one.
  bool is_resolved(suspect& binding);
  bool fitted_before(suspect binding);
  bool was_overtaken(suspect binding, std::uint64_t pending_since);
  void count_race(const suspect& binding);
  void count_disagreement(const suspect& binding);
  void record(const suspect& binding, std::string finding);

  plugins::profiles_ptr profiles_;
  model::duration window_;
  model::clock clock_;
  model::logger log_;
  scheduling::cache cache_;
  std::optional<ranker> ranker_; ///< Made anew for new profiles.
  explain::sandbox cluster_;     ///< The same once more, to be changed for a moment.
  list_progress lists_;

  std::uint64_t updates_ = 0;
  boost::unordered_flat_map<model::pod_uid, std::uint64_t> pending_since_;
  std::deque<past_change> past_;
  std::deque<suspect> bindings_; ///< Those within the window, suspect or not.
  std::list<suspect> suspects_;
  std::optional<model::instant> started_at_; ///< Of the batch in hand.
  model::duration busy_{};

  messages::shadow_tally tally_;
  model::readings readings_;
  decision_log recent_;
};

} // namespace usher::actors
