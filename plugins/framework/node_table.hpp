#pragma once

#include "usher/plugins/framework/change.hpp"

#include <span>
#include <typeindex>
#include <unordered_map>

namespace usher::plugins {

using row_id = std::uint32_t;

struct placed_pod {
  model::pod_ptr pod;
  std::vector<reservation> reservations;
};

/// A node and what is on it.
struct node_info {
  row_id row = 0;
  model::node_ptr
    node; ///< Null while the Node is absent: its pods stay on record. Rules never see such a row.
  std::vector<placed_pod> pods;
  model::footprint used{.request = {}}; ///< The sum over `pods`.
  std::uint64_t last_chosen = 0;        ///< The number of the last hold here, or 0.
  std::vector<model::pod_ptr>
    nominees; ///< The pending pods that are nominated to it. They are not in `used`.

  void add(placed_pod placed);
  /// Returns what it removed, which has no pod if the uid is not here.
  placed_pod remove(const model::pod_uid& uid);
};

/// Something derived from a node_table and kept in step with it, so that a decision need not scan pods.
/// Each hook runs after the row has changed. An updated pod is removed and then added.
class table_index {
public:
  virtual ~table_index() = default;
  virtual void node_changed(const node_info& /*row*/, const model::node* /*before*/) {}
  virtual void pod_added(const node_info& /*row*/, const placed_pod& /*pod*/) {}
  virtual void pod_removed(const node_info& /*row*/, const placed_pod& /*pod*/) {}
  /// Follows each of those three, and any change to the nominees.
  virtual void row_changed(const node_info& /*row*/) {}
  virtual void object_changed(const object_change& /*what*/) {}
};

/// Nodes, their pods, and the other objects that rules read. The coordinator has a table of everything. Each
/// shard has one of its own nodes, with the objects that `is_read_in_shards`.
///
/// A node keeps its row for as long as it, or any pod or nominee of it, exists.
class node_table {
public:
  void apply(const change& what);

  std::span<const node_info> rows() const { return rows_; }
  /// Null unless the Node exists.
  const node_info* find(const std::string& name) const;
  std::size_t node_count() const { return node_count_; }

  /// Null if there is none.
  const model::object* find(const model::object_key& key) const;
  const auto& objects_of(model::resource kind) const { return objects_[static_cast<std::size_t>(kind)]; }

  /// Calls `visit(name, row)` for every row in use, including those whose Node is absent.
  template <class Visitor>
  void for_each_named(Visitor visit) const {
    for (const auto& [name, row] : by_name_)
      visit(name, rows_[row]);
  }

  /// This table's one Index, which is built when first asked for. This is where a plugin keeps what changes:
  /// a table belongs to one actor, whereas a plugin is shared.
  template <class Index>
  Index& index() const {
    for (const auto& [type, index] : indexes_)
      if (type == typeid(Index))
        return static_cast<Index&>(*index);
    return static_cast<Index&>(adopt(typeid(Index), std::make_unique<Index>()));
  }

private:
  void update(const node_change& what);
  void update(const placement_change& what);
  void update(const object_change& what);
  void update_nominee(const placement_change& what);
  node_info& row_for(const std::string& name);
  void release_if_unused(const std::string& name, const node_info& row);
  table_index& adopt(std::type_index type, std::unique_ptr<table_index> index) const;
  template <class Hook>
  void notify(const node_info& row, Hook hook);

  std::vector<node_info> rows_;
  std::vector<row_id> free_rows_;
  std::unordered_map<std::string, row_id> by_name_;
  std::size_t node_count_ = 0;
  std::array<std::unordered_map<model::object_key, model::object_ptr>, model::resource_count> objects_;
  mutable std::vector<std::pair<std::type_index, std::unique_ptr<table_index>>> indexes_;
};

/// Victims are searched for in the shards. Other objects are read by PreFilter and PreScore.
constexpr bool is_read_in_shards(model::resource kind) {
  return kind == model::resource::disruption_budgets;
}

} // namespace usher::plugins
