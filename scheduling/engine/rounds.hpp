#pragma once

#include "usher/scheduling/engine/attempt_likeness.hpp"
#include "usher/scheduling/engine/decision.hpp"

#include <map>

namespace usher::scheduling {

/// Finds each pod's outcome in as few rounds with the shards as it can.
///
/// A round between processes costs as much as many decisions. So along with the pod whose turn it is, the
/// shards are asked for shortlists for the pods that follow, as things stand. When such a pod's turn comes,
/// its attempt is made afresh. If a list still serves that attempt, it needs no round.
class rounds {
public:
  static constexpr std::size_t longest_reach = 31;

  explicit rounds(const shard_pool& shards) : shards_(&shards) {}

  /// Whether the decisions from now on are to have scores and a runner-up in their summaries. That costs
  /// time, and changes no outcome.
  void want_scores(bool are_wanted) { wants_scores_ = are_wanted; }
  /// Of the node that `recall` or `record` has just returned.
  decision_summary take_summary() { return std::move(summary_); }

  /// The node for a pod whose turn has come, if a shortlist has it, or if the pod names the one node that
  /// fits.
  std::optional<plugins::candidate> recall(const plugins::profile& profile, const plugins::attempt& attempt,
                                           const plugins::node_table& nodes);

  /// How many of the following pods the next `begin` should be given. It goes by how many were of use lately.
  std::size_t choose_reach();
  /// Nothing may change until `record` has the outcome, or until `abandon`.
  void begin(const plugins::profile_set& profiles, const plugins::attempt_ptr& attempt,
             std::span<const model::pod_ptr> following, const plugins::node_table& nodes);
  /// The same for a member of a gang, which is mostly followed by its like.
  void begin_among_alike(const plugins::profile& profile, const plugins::attempt_ptr& attempt,
                         const plugins::node_table& nodes);
  bool is_under_way() const { return !open_.empty(); }
  /// Of the pod that is under way.
  const plugins::attempt_ptr& attempt() const { return open_.front().steps.attempt(); }
  std::vector<question> questions_for(std::size_t shard) const;
  /// Returns the outcome once all questions are answered, or sooner if the others have taken the shards long.
  /// It drops the answers to abandoned ones.
  std::optional<plugins::outcome> record(std::size_t shard, shard_reply reply);
  void abandon() { open_.clear(); }

  /// One of these two goes before and one after each new hold.
  void before_assume(const plugins::node_table& nodes, const std::string& node);
  void after_assume(const plugins::node_table& nodes, const std::string& node);
  /// In place of `after_assume`, if the pod has not been assumed after all.
  void not_assumed() { lists_.clear(); }
  /// For every change.
  void notice(const plugins::change& what);
  /// For new profiles.
  void forget();

private:
  /// One question to the shards, for all the pods of a run that are alike.
  struct need {
    std::optional<attempt_likeness> likeness;
    plugins::attempt_ptr attempt;
    std::uint32_t pods = 1;
    std::uint32_t last_turn = 1; ///< The position in the run of the last of them, from 1.
    bool by_class = false;
  };

  struct open_decision {
    need asked;
    decision steps;
    std::optional<plugins::outcome> result;
  };

  struct kept_list {
    attempt_likeness::key key; ///< The `shape` if it is `by_class`, and else the `exact` one.
    bool by_class = false;
    std::size_t placements_left = 0; ///< Until its last pod has had its turn.
    std::unique_ptr<shortlist> nodes;

    bool serves(const attempt_likeness& wanted) const {
      return key == (by_class ? wanted.shape : wanted.exact);
    }
  };

  std::optional<plugins::candidate> try_pinned(const plugins::profile& profile,
                                               const plugins::attempt& attempt,
                                               const plugins::node_table& nodes);
  void open(const plugins::profile& profile, need asked, const plugins::node_table& nodes);
  /// Adds what the following pods need, and returns how many of them it has seen to.
  std::size_t look_ahead(std::vector<need>& needs, const plugins::profile_set& profiles,
                         std::span<const model::pod_ptr> following, const plugins::node_table& nodes) const;
  /// How many nodes its list should start with. A pod of another kind may take one of them first.
  std::uint32_t depth_for(const need& wanted) const;
  /// Whether a list that is kept will do. It is then kept for long enough.
  bool is_met(const need& wanted);
  /// Keeps the lists for which `holds` is true.
  template <class Test>
  void sift(Test holds);

  const shard_pool* shards_;
  basis_memory bases_;
  std::vector<kept_list> lists_;    ///< None outlasts a run's worth of placements.
  std::vector<open_decision> open_; ///< They are numbered in order, up to `last_number_`.
  std::uint64_t last_number_ = 0;
  model::duration work_{}; ///< Of all shards, on the open ones.
  bool wants_scores_ = false;
  decision_summary summary_;

  std::size_t reach_ = 1;
  std::size_t foreseen_ = 0; ///< How many pods the last run looked ahead,
  std::size_t recalled_ = 0; ///< and how many have needed no round since.
  std::size_t runs_ = 0;
  std::uint32_t placements_seen_ = 1; ///< Lately, once for each list that was kept then,
  std::uint32_t nodes_taken_ = 1;     ///< and how often the node was on that list.
};

} // namespace usher::scheduling
