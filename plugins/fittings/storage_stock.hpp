#pragma once

#include "usher/model/object.hpp"

#include <map>
#include <set>
#include <unordered_map>

namespace usher::plugins {

/// By size and then by name, which is the order in which a claim takes volumes.
struct is_smaller_volume {
  using is_transparent = void;
  bool operator()(const model::object_ptr& a, const model::object_ptr& b) const;
  bool operator()(const model::object_ptr& a, std::int64_t bytes) const;
};

struct has_earlier_name {
  bool operator()(const model::object_ptr& a, const model::object_ptr& b) const;
};

/// The labels of a node that say which host it is, each as `key=value`.
std::vector<std::string> host_labels_of(const model::node& node);

/// The volumes that claims can have, and the room for new ones, arranged so that none has to be searched for.
///
/// What only some hosts can reach is local, and is found by a host label. The rest is shared, and is found by
/// class. Which labels name hosts is a guess, and a wrong one costs only time.
class storage_stock {
public:
  using volume_set = std::set<model::object_ptr, is_smaller_volume>;
  using capacity_set = std::set<model::object_ptr, has_earlier_name>;
  /// Volumes that the same nodes can reach are together.
  using volume_groups = std::map<std::string, volume_set>;

  /// These take any object, and return the host labels whose local stock has changed.
  std::vector<std::string> add(const model::object_ptr& object) { return file(object, true); }
  std::vector<std::string> remove(const model::object_ptr& object) { return file(object, false); }

  const volume_set& local_volumes(const std::string& host) const;
  const capacity_set& local_capacities(const std::string& host) const;
  const volume_groups& shared_volumes(const std::string& storage_class) const;
  const capacity_set& shared_capacities(const std::string& storage_class) const;
  /// Those whose `claimRef` has this namespace and name.
  const volume_set& set_aside_for(const model::object_key& claim) const;

private:
  std::vector<std::string> file(const model::object_ptr& object, bool is_added);

  std::unordered_map<std::string, volume_set> local_volumes_;
  std::unordered_map<std::string, capacity_set> local_capacities_;
  std::unordered_map<std::string, volume_groups> shared_volumes_;
  std::unordered_map<std::string, capacity_set> shared_capacities_;
  std::unordered_map<std::string, volume_set> set_aside_;
};

} // namespace usher::plugins
