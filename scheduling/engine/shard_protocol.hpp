#pragma once

#include "usher/plugins/runtime/outcome.hpp"
#include "usher/plugins/runtime/profile.hpp"

/// Between the coordinator and a shard. All of it can be serialised, so a shard can live in another process.
///
/// A shard has at most one request outstanding. Questions travel with the last of the changes before them, so
/// that a question is always answered on the state that the coordinator had when it asked.
namespace usher::scheduling {

/// What scoring needs to know about all the nodes that fit. Both lists are by position in `attempt::scores`.
struct score_basis {
  std::vector<plugins::score_range> ranges; ///< For the plugins that normalise by range.
  std::vector<plugins::state> surveys;      ///< For those that survey.
  bool operator==(const score_basis&) const = default;
};

/// The score that counts, for a plugin that does not normalise by all scores.
inline plugins::points normalized(const plugins::score_plugin& plugin, plugins::points raw,
                                  plugins::score_range overall) {
  if (plugin.normalizes() != plugins::normalization::by_range)
    return raw;
  return raw == plugins::no_score ? 0 : plugin.normalize(raw, overall);
}

/// An attempt on its way to the shards. It is turned into bytes once, however many workers are sent it.
class asked_attempt {
public:
  asked_attempt() = default;
  asked_attempt(plugins::attempt_ptr attempt) : attempt_(std::move(attempt)) {}

  const plugins::attempt& operator*() const { return *attempt_; }
  const plugins::attempt* operator->() const { return attempt_.get(); }
  const plugins::attempt_ptr& pointer() const { return attempt_; }

  /// For this one and the copies that follow.
  void encode_now() { bytes_ = std::make_shared<const std::string>(to_bytes()); }
  std::string to_bytes() const;
  static asked_attempt from_bytes(const std::string& bytes);

private:
  plugins::attempt_ptr attempt_;
  std::shared_ptr<const std::string> bytes_;
};

struct question {
  asked_attempt attempt;
  std::optional<std::string> only_node;
  bool diagnose = false; ///< Whether to say why, if no node of this shard fits.
  /// The coordinator's best knowledge of the basis over all shards. Without it the shard uses its own.
  std::optional<score_basis> expected;
  std::uint32_t depth = 1;   ///< How many of the best nodes to name.
  std::uint64_t number = 0;  ///< Of the decision that asks.
  bool wants_scores = false; ///< Whether the best two nodes are to have their normalised scores.
  bool by_class = false;     ///< Whether it is for a `class_shortlist`.
};

/// One class of a shard's nodes.
struct class_answer {
  std::uint64_t digest = 0; ///< Nodes of different shards that have the same one are of one class.
  std::uint64_t size = 0;
  std::vector<plugins::candidate> best; ///< In order, with their bases as totals.
};

struct answer {
  std::uint64_t feasible = 0;
  std::string filter_error;
  std::string score_error;
  score_basis own;  ///< Over this shard's nodes.
  score_basis used; ///< The totals stand only if this is the basis over all shards.
  /// The best nodes in order, and for the first its choices. If a plugin normalises by all scores, every node
  /// that fits, with its raw scores.
  std::vector<plugins::candidate> candidates;
  plugins::diagnosis diagnosis;
  std::uint64_t number = 0; ///< That of the question.
  /// For a question `by_class`, whose counting filters have no part in `feasible`. None if they are too many.
  std::vector<class_answer> classes;
};

/// Over all shards.
score_basis merged_basis(const plugins::profile& profile, const plugins::attempt& attempt,
                         std::span<const answer> answers);

struct shard_request {
  /// A higher epoch than the last one empties the shard, and `changes` then start with a snapshot.
  std::uint64_t epoch = 0;
  std::vector<plugins::change> changes;
  std::vector<question> questions;
  std::uint32_t shards = 1; ///< How many share the budget for columns in this epoch.
};

struct shard_vitals {
  std::uint64_t nodes = 0;
  std::uint64_t pods = 0;
  std::uint64_t cached_bytes = 0;
  std::uint64_t hits = 0; ///< Among the remembered columns, since the last reply.
  std::uint64_t misses = 0;
};

struct shard_reply {
  std::uint64_t epoch = 0;     ///< That of the request.
  std::vector<answer> answers; ///< If they take long, only for the first questions.
  std::int64_t busy_nanoseconds = 0;
  std::int64_t scoring_nanoseconds = 0; ///< Part of those.
  shard_vitals vitals;
};

} // namespace usher::scheduling
