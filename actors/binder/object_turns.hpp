#pragma once

#include "usher/model/write.hpp"

#include <deque>
#include <unordered_map>
#include <utility>

namespace usher::actors {

/// Pods that amend the same volume or claim take turns, in the order in which they came. Each writes on the
/// version that the last one left, as their writes would otherwise all conflict.
class object_turns {
public:
  void join(const model::object_key& key, const model::pod_uid& pod) { queues_[key].pods.push_back(pod); }
  /// The object has to have been joined, here and in `latest`.
  bool is_first(const model::object_key& key, const model::pod_uid& pod) const;
  /// What the last turn left. Null during the first.
  const model::object_ptr& latest(const model::object_key& key) const { return queues_.at(key).latest; }

  /// The pod has had its turn, and `left` is the newest version that it saw.
  void end_turn(const model::pod_uid& pod, const model::object_ptr& left);
  /// The pod gives up before its turn.
  void withdraw(const model::object_key& key, const model::pod_uid& pod);

  bool has_woken() const { return !woken_.empty(); }
  /// The pods whose turn has come since the last call.
  [[nodiscard]] std::vector<model::pod_uid> take_woken() { return std::exchange(woken_, {}); }
  bool empty() const { return queues_.empty(); }

private:
  struct pod_queue {
    std::deque<model::pod_uid> pods;
    model::object_ptr latest;
  };

  std::unordered_map<model::object_key, pod_queue> queues_;
  std::vector<model::pod_uid> woken_;
};

} // namespace usher::actors
