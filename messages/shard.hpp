#pragma once

#include "usher/plugins/framework/outcome.hpp"

/// Between the coordinator and a shard. All of it can be serialised, so a shard can live in another process.
///
/// A shard has at most one request outstanding. Changes travel with the next question, so that a question is
/// always answered on the state that the coordinator had when it asked.
namespace usher::messages {

/// What scoring needs to know about all the nodes that fit. Both lists are by position in `attempt::scores`.
struct score_basis {
  std::vector<plugins::score_range> ranges; ///< For the plugins that normalise by range.
  std::vector<plugins::state> surveys;      ///< For those that survey.
  bool operator==(const score_basis&) const = default;
};

struct question {
  plugins::attempt_ptr plan;
  std::optional<std::string> only_node;
  bool diagnose = false; ///< Whether to say why, if no node of this shard fits.
  /// The coordinator's best knowledge of the basis over all shards. Without it the shard uses its own.
  std::optional<score_basis> expected;
};

struct answer {
  std::uint64_t feasible = 0;
  std::string filter_error;
  std::string score_error;
  score_basis own;  ///< Over this shard's nodes.
  score_basis used; ///< The totals stand only if this is the basis over all shards.
  /// The best node. If a plugin normalises by all scores, every node that fits, with its raw scores.
  std::vector<plugins::candidate> candidates;
  plugins::diagnosis diagnosis;
};

struct shard_request {
  /// A higher epoch than the last one empties the shard, and `changes` then start with a snapshot.
  std::uint64_t epoch = 0;
  std::vector<plugins::change> changes;
  std::optional<messages::question> question;
  std::uint32_t shards = 1; ///< How many share the budget for columns in this epoch.
};

struct shard_vitals {
  std::uint64_t nodes = 0;
  std::uint64_t cached_bytes = 0;
  std::uint64_t hits = 0; ///< Among the remembered columns, since the last reply.
  std::uint64_t misses = 0;
};

struct shard_reply {
  std::uint64_t epoch = 0; ///< That of the request.
  std::optional<messages::answer> answer;
  std::int64_t busy_nanoseconds = 0;
  std::int64_t scoring_nanoseconds = 0; ///< Part of those.
  shard_vitals vitals;
};

std::string to_bytes(const shard_request& message);
std::string to_bytes(const shard_reply& message);
/// False if the bytes are not such a message.
[[nodiscard]] bool from_bytes(std::string_view bytes, shard_request& message);
[[nodiscard]] bool from_bytes(std::string_view bytes, shard_reply& message);

} // namespace usher::messages
