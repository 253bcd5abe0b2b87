#include "usher/scheduling/engine/shard_protocol.hpp"

namespace usher::scheduling {

std::string asked_attempt::to_bytes() const {
  return bytes_ ? *bytes_ : model::wire::encode(attempt_);
}

asked_attempt asked_attempt::from_bytes(const std::string& bytes) {
  return model::wire::decode<plugins::attempt_ptr>(bytes);
}

score_basis merged_basis(const plugins::profile& profile, const plugins::attempt& attempt,
                         std::span<const answer> answers) {
  score_basis overall;
  for (bool is_first = true; const auto& reply : answers) {
    if (reply.feasible == 0)
      continue;
    if (std::exchange(is_first, false)) {
      overall = reply.own;
      continue;
    }
    for (std::size_t index = 0; index < attempt.scores.size(); ++index) {
      overall.ranges[index].cover(reply.own.ranges[index]);
      if (const auto& plugin = profile.score[attempt.scores[index].position]; plugin->surveys())
        overall.surveys[index] = plugin->merge_surveys(overall.surveys[index], reply.own.surveys[index]);
    }
  }
  return overall;
}

} // namespace usher::scheduling
