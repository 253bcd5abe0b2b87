#pragma once

#include "usher/messages/internal/queue.hpp"

#include <span>
#include <unordered_map>

namespace usher::actors {

/// The victims that are not yet known to be on their way out, and the preemptors that wait for them.
///
/// A preemptor stays out of the queue until then. Tried any earlier, it would see no sign of its own
/// preemption and could evict a second set of pods.
class eviction_tracker {
public:
  /// Ordered from the best for the preemptor to the worst.
  enum class fate : std::uint8_t {
    off_the_node,
    terminating,
    spared,
  };

  /// Returns the victims that nobody was evicting yet. `afterwards` is how the preemptor goes back to the
  /// queue, but for its `reason`.
  std::vector<model::pod_ptr> open(const model::pod_ptr& preemptor, messages::returned_pod afterwards,
                                   std::span<const model::pod_ptr> victims);

  /// For whom a pod is being evicted, or null.
  model::pod_ptr preemptor_of(const model::pod_uid& victim) const;

  /// Returns the preemptors that this was the last victim of. Any other pod is ignored.
  std::vector<messages::returned_pod> settle(const model::pod_uid& victim, fate outcome);

  /// For a pod that no longer needs room. Any other pod is ignored.
  void close(const model::pod_uid& preemptor);

  bool holds_back(const model::pod_uid& preemptor) const { return preemptors_.contains(preemptor); }
  bool has_preemptor_with_job() const {
    return std::ranges::any_of(victims_, [](const auto& each) {
      return std::ranges::any_of(each.second, [](const model::pod_ptr& by) { return by->job() != nullptr; });
    });
  }
  bool empty() const { return victims_.empty(); }

private:
  struct wait {
    messages::returned_pod afterwards;
    std::vector<model::pod_uid> victims;
    fate worst = fate::off_the_node;
  };

  std::unordered_map<model::pod_uid, std::vector<model::pod_ptr>> victims_; ///< Each with its preemptors.
  std::unordered_map<model::pod_uid, wait> preemptors_;
};

} // namespace usher::actors
