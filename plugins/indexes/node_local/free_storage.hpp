#pragma once

#include "usher/plugins/indexes/node_local/rare_labels.hpp"

#include <map>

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

/// The volumes that claims can have, and the room for new ones, arranged so that none has to be searched for.
///
/// What is local is found by one of the `rare_labels`, and the rest by its class.
class free_storage {
public:
  using volume_set = std::set<model::object_ptr, is_smaller_volume>;
  using capacity_set = std::set<model::object_ptr, has_earlier_name>;
  /// Volumes that the same nodes can reach are together.
  using volume_groups = std::map<std::string, volume_set>;

  /// These return the rows whose local stock may have changed. They take any object.
  std::vector<row_id> add(const model::object_ptr& object) { return file(object, true); }
  std::vector<row_id> remove(const model::object_ptr& object) { return file(object, false); }
  std::vector<row_id> node_changed(const node_info& row, const model::node* before);

  /// Sets `free_volumes` and `capacities`.
  void find_local(const model::node& node, node_storage& into) const;
  const volume_groups& shared_volumes(const std::string& storage_class) const;
  const capacity_set& shared_capacities(const std::string& storage_class) const;
  /// Those whose `claimRef` has this namespace and name.
  const volume_set& set_aside_for(const model::object_key& claim) const;

private:
  std::vector<row_id> file(const model::object_ptr& object, bool is_added);
  std::optional<std::vector<std::string>> pins_for(const model::object& object,
                                                   const model::node_selector& nodes, bool is_added);

  rare_labels labels_{8}; ///< Few, as each of those nodes gets a list of all its volumes at each change.
  /// What each local object is filed under. Its selector would give other pins once a label is rare again.
  std::unordered_map<model::object_key, std::vector<std::string>> pins_;
  std::unordered_map<std::string, volume_set> local_volumes_;
  std::unordered_map<std::string, capacity_set> local_capacities_;
  std::unordered_map<std::string, volume_groups> shared_volumes_;
  std::unordered_map<std::string, capacity_set> shared_capacities_;
  std::unordered_map<std::string, volume_set> set_aside_;
};

} // namespace usher::plugins
