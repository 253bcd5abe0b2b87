#pragma once

#include "usher/model/base/readings.hpp"
#include "usher/model/pod.hpp"

#include <map>
#include <unordered_map>

namespace usher::actors {

enum class queue_place : std::uint8_t {
  active,        ///< Ready, in QueueSort's order.
  backoff,       ///< Ready once its delay is over.
  unschedulable, ///< Rejected, and waiting for a change that the rejecting plugins care about.
  gated,         ///< Refused by PreEnqueue, and waiting likewise.
  in_flight,     ///< Popped, and so with the coordinator or the binder.
};

/// Counts the pods that are in each part of the queue and that have entered it, and the same for
/// kube-scheduler's *entities*: a pod group is one, and so is a pod with no group.
class queue_meter {
  using counts = std::array<std::size_t, 5>; ///< By place.
  using group_table = std::unordered_map<model::object_key, counts>;

public:
  /// What the queue keeps for the meter with each pod.
  struct tag {
    group_table::value_type* group = nullptr;
    bool lacks_group = false; ///< Its PodGroup did not exist at its last attempt.
  };

  /// These two take a pod that is in flight.
  void add(tag& own, const model::pod& pod);
  void remove(tag& own);
  void move(const tag& own, queue_place from, queue_place to);
  /// For a pod that has just been put `at` its place, or is about to be popped from there. `counted_as` is
  /// the place that kube-scheduler would name.
  void count_entry(const tag& own, queue_place at, std::string_view cause, queue_place counted_as);

  std::size_t count(queue_place where) const;
  /// `pods` are all that have been added.
  model::readings measure(std::span<const std::pair<const tag*, queue_place>> pods);

private:
  struct arrivals {
    counts pods{};
    counts lone_pods{};
    counts groups{};
  };

  void measure_arrivals(model::readings& into) const;

  counts pods_{};
  group_table groups_;
  std::map<std::string, arrivals, std::less<>> arrivals_; ///< By cause.
  bool has_had_incomplete_ = false;
};

} // namespace usher::actors
