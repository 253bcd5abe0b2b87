#pragma once

#include "usher/explain/state/cluster_edit.hpp"

#include <map>
#include <set>
#include <unordered_map>

namespace usher::model {

/// The objects other than nodes and pods, and which of them a scheduler has yet to be told of.
class object_store {
public:
  explicit object_store(const std::vector<object_ptr>& objects);

  /// Null if there is none.
  object_ptr find(const object_key& key) const;
  /// In the order in which they came.
  std::vector<object_ptr> all() const;
  /// Those that a scheduler has made for the pod's extended resources.
  std::vector<object_ptr> extended_claims_of(const pod_uid& pod) const;

  void put(object_ptr added);
  void erase(const object_key& key);
  /// For what the scheduler has written itself.
  void follow(object_ptr written);

  void take_unsent(cluster_edit& into);

  void begin_trial() { undo_.emplace(); }
  /// All that has changed since `begin_trial`.
  void take_back();

private:
  std::size_t assign(const object_key& key, object_ptr value);

  std::vector<std::pair<object_key, object_ptr>> slots_;
  std::unordered_map<object_key, std::size_t> by_key_;
  std::unordered_map<pod_uid, std::set<std::size_t>> extended_claims_;
  std::set<std::size_t> unsent_;
  std::optional<std::map<std::size_t, object_ptr>> undo_;
};

} // namespace usher::model
