#include "usher/scheduling/engine/shard_governor.hpp"

#include <algorithm>

namespace usher::scheduling {

std::size_t shard_governor::after_decision(model::duration work, std::size_t objects) {
  // The median of a few ignores what is done once, such as filling a column.
  constexpr int sample = 15;
  recent_.push_back(work);
  if (recent_.size() < sample)
    return current_;
  std::ranges::nth_element(recent_, recent_.begin() + sample / 2);
  const auto time_with = [typical = recent_[sample / 2]](std::size_t shards) {
    const auto count = static_cast<int>(shards);
    return count == 1 ? typical : typical / count + cost_of_sharing + count * cost_of_a_shard;
  };
  recent_.clear();

  std::size_t best = 1;
  for (std::size_t shards = 2; shards <= most_; ++shards)
    best = time_with(shards) < time_with(best) ? shards : best;
  const auto loss = time_with(current_) - time_with(best);
  lost_ = loss > time_with(best) / 10 ? lost_ + sample * loss : model::duration{};
  if (lost_ > static_cast<std::int64_t>(objects) * cost_of_moving) {
    lost_ = {};
    current_ = best;
  }
  return current_;
}

} // namespace usher::scheduling
