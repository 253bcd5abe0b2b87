#pragma once

#include "usher/scheduling/engine/shard_pool.hpp"
#include "usher/scheduling/engine/shortlist.hpp"

namespace usher::scheduling {

/// The last score basis over all shards, by what it depends on. Like pods mostly find it unchanged.
using basis_memory = std::unordered_map<std::string, score_basis>;

/// One pod's rounds with the shards, and the folding of their answers into the plain loop's outcome.
///
/// Mostly one round is enough. A shard is asked again if it scored on a basis that turns out not to be the
/// overall one; all are asked again, for the reasons, if no node fits. Nothing may change in between.
class decision {
public:
  struct brief {
    std::uint64_t number = 0;     ///< For its questions.
    std::uint32_t depth = 1;      ///< Above one, it also makes a shortlist for so many placements.
    bool wants_reasons = true;    ///< Without them, the diagnosis is empty.
    bool wants_runner_up = false; ///< For each of those placements.
    bool wants_scores = false;    ///< In its summary. That needs the runner-up.

    bool by_class = false; ///< Whether the shortlist is to outlast changes to the pod's counts.

    /// How many of the best nodes it wants to know.
    std::uint32_t length() const { return depth + (wants_runner_up ? 1 : 0); }
  };

  decision(const plugins::profile& profile, plugins::attempt_ptr attempt, const shard_pool& shards,
           const plugins::node_table& nodes, basis_memory& memory, brief asked);

  const plugins::attempt_ptr& attempt() const { return attempt_.pointer(); }
  /// Null unless that shard's answer is awaited.
  const question* question_for(std::size_t shard) const;
  /// Returns the outcome once it is known.
  std::optional<plugins::outcome> record(std::size_t shard, answer reply);
  /// After the outcome. There is none unless nodes have competed by their totals.
  std::unique_ptr<shortlist> take_shortlist() { return std::move(shortlist_); }
  /// After an outcome that is a node.
  decision_summary take_summary() { return std::move(summary_); }

private:
  enum class phase : std::uint8_t { nominated, classes, all_nodes, winner, diagnosis };

  std::optional<plugins::outcome> fold(answer& last);
  void ask_about(phase next, const std::string& node);
  void ask_all(phase next);
  std::uint32_t depth_for_a_shard() const;
  std::optional<plugins::outcome> conclude_classes();
  std::optional<plugins::outcome> conclude_all_nodes();
  void make_shortlist(std::uint64_t feasible);
  std::optional<plugins::outcome> pick_winner(std::uint64_t feasible);
  /// Fills the summary from the shards' best nodes, which have their totals. Returns the winner.
  plugins::candidate& sum_up(std::vector<plugins::candidate>& all);
  plugins::diagnosis merged_diagnosis() const;
  bool ask_again_unless_on(const score_basis& overall);

  const plugins::profile* profile_;
  asked_attempt attempt_;
  const shard_pool* shards_;
  const plugins::node_table* nodes_;
  basis_memory* memory_;
  brief brief_;
  bool is_divided_; ///< Among several shards.
  std::string memory_key_;
  phase phase_ = phase::all_nodes;
  unsigned repeats_ = 0;
  std::vector<std::optional<question>> questions_;
  std::vector<answer> answers_;
  score_basis basis_; ///< Over all shards, if there are several.
  std::unique_ptr<shortlist> shortlist_;
  decision_summary summary_;
};

} // namespace usher::scheduling
