#pragma once

#include "usher/plugins/framework/node_table.hpp"
#include "usher/plugins/indexes/node_local/free_storage.hpp"

#include <unordered_set>

namespace usher::plugins {

/// Works out the storage of each node, in a table of the whole cluster. It remembers which objects it has
/// read for a node, and does that node again when one of them changes.
class storage_index final : public table_index {
public:
  using row_storage = std::pair<row_id, std::shared_ptr<const node_storage>>;

  /// The nodes whose storage is no longer what their local objects say.
  std::vector<row_storage> take_changes(const node_table& cluster);

  const free_storage& free() const { return free_; }
  /// Whether any node has it among its `mounts`.
  bool is_mounted(const model::volume_id& volume) const;

  void node_changed(const node_info& row, const model::node* before) override;
  void pod_added(const node_info& row, const placed_pod& placed) override;
  void pod_removed(const node_info& row, const placed_pod& placed) override;
  void row_changed(const node_info& row) override;
  void object_changed(const object_change& what) override;

private:
  struct row_record {
    std::shared_ptr<const node_storage> storage; ///< Null stands for nothing at all.
    std::vector<model::object_key> read;
    std::vector<model::pod_ptr> nominees;
  };

  node_storage work_out(const node_table& cluster, const node_info& row,
                        std::vector<model::object_key>& read) const;
  void note_object(const model::object_ptr& object, bool is_added);
  void count_mounts(const node_storage* storage, std::int32_t sign);

  free_storage free_;
  std::vector<row_record> rows_;
  std::unordered_map<model::object_key, std::unordered_set<row_id>> readers_;
  std::unordered_map<std::string, std::set<model::object_ptr, has_earlier_name>> attachments_; ///< By node.
  boost::unordered_flat_map<std::string, std::int32_t> mounts_;                                ///< By handle.
  std::set<row_id> stale_rows_;
  std::vector<std::string> stale_nodes_;
};

} // namespace usher::plugins
