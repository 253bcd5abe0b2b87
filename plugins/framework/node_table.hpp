#pragma once

#include "usher/model/base/hash.hpp"
#include "usher/model/base/time.hpp"
#include "usher/plugins/framework/change.hpp"
#include "usher/plugins/framework/object_table.hpp"
#include "usher/plugins/framework/row_set.hpp"

#include <span>

namespace usher::plugins {

struct placed_pod {
  model::pod_ptr pod;
  std::vector<reservation> reservations;
};

/// A node and what is on it: kube-scheduler's NodeInfo.
struct node_info {
  row_id row = 0;
  /// Null while the Node is absent: its pods stay on record. Rules never see such a row.
  model::node_ptr node;
  std::vector<placed_pod> pods;
  model::pod_usage used{.request = {}}; ///< The sum over `pods`.
  std::uint64_t last_chosen = 0;        ///< Of the change that last assumed a pod here, or 0.
  /// The pending pods that are nominated to it. They are not in `used`.
  std::vector<model::pod_ptr> nominees;
  local_objects_ptr local_objects; ///< Null if it has none, or the Node is absent.
  /// One for each `room_reservation` here. They are not in `used` either.
  std::vector<model::pod_ptr> placeholders;

  /// Whether it has nominees or placeholders.
  bool has_promised_room() const { return !nominees.empty() || !placeholders.empty(); }
  bool is_in_use() const { return node || !pods.empty() || has_promised_room(); }
  void add(placed_pod placed);
  /// Returns what it removed, which has no pod if the uid is not here.
  placed_pod remove(const model::pod_uid& uid);
};

/// Something derived from a node_table and kept in step with it, so that a decision need not scan pods.
/// Each hook runs after the row has changed. An updated pod is removed and then added, unless the
/// change `is_cosmetic`. No hook runs for that, so an index that keeps a pod has to share in owning it.
/// An index whose hook throws is dropped, and built again when it is next asked for.
class table_index {
public:
  virtual ~table_index() = default;
  virtual void node_changed(const node_info& /*row*/, const model::node* /*before*/) {}
  virtual void pod_added(const node_info& /*row*/, const placed_pod& /*pod*/) {}
  virtual void pod_removed(const node_info& /*row*/, const placed_pod& /*pod*/) {}
  /// Follows each of those three, and any change to the nominees, the placeholders or the local objects.
  virtual void row_changed(const node_info& /*row*/) {}
  virtual void object_changed(const object_change& /*what*/) {}
  /// Only for pods that have a `job`, and not in a shard. Such a pod is pending until it is bound.
  virtual void pending_changed(const pending_change& /*what*/) {}
  /// If true, that is also called for the pods that are pending when the index is built, by their arrival.
  virtual bool follows_pending_jobs() const { return false; }
  /// If true, `pending_changed` is called for every pod. Such an index is built by `plugin::prepare_table`.
  virtual bool follows_all_pending() const { return false; }
  /// If true, `plugin::prepare_table` builds it, and it is dropped when the profiles are replaced.
  virtual bool is_configured() const { return false; }
};

/// Nodes, their pods, and the other objects that rules read. The coordinator has a table of everything. Each
/// shard has one of its own nodes, with the objects of the kinds that are declared `in_shards`.
///
/// A node keeps its row for as long as it, or any pod or nominee of it, exists, or until `renumber`.
class node_table {
public:
  void apply(const change& what);

  std::span<const node_info> rows() const { return rows_; }
  /// Null unless the Node exists.
  const node_info* find(const std::string& name) const;
  /// The rows whose Node exists. It has a leaf for every row.
  const row_set& present() const { return present_; }
  std::size_t node_count() const { return present_.size(); }

  /// Puts the rows in this order, which has to name each one that is in use. It drops every index.
  void renumber(std::span<const row_id> order);

  /// Null if there is none.
  const model::object* find(const model::object_key& key) const { return objects_[key].get(); }
  const auto& objects_of(model::resource kind) const { return objects_.of(kind); }
  const object_table& objects() const { return objects_; }

  /// Of any API.
  bool has_pod_groups() const { return pod_group_count_ > 0; }

  /// The placeholders of one reservation, by row. There is at least one.
  using reserved_rows = std::map<row_id, model::pod_ptr>;
  /// By their `id`.
  const std::map<std::string, reserved_rows>& reservations() const { return reservations_; }

  /// The time of day, for the rules that see the whole cluster. In a shard it stays at the start of 1970.
  model::timestamp time() const { return time_; }
  void set_time(model::timestamp now) { time_ = now; }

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
    auto* built = index_if_built<Index>();
    return built != nullptr ? *built : static_cast<Index&>(adopt(&tag_of<Index>, std::make_unique<Index>()));
  }

  template <class Index>
  Index* index_if_built() const {
    for (const auto& [type, index] : indexes_)
      if (type == &tag_of<Index>)
        return static_cast<Index*>(index.get());
    return nullptr;
  }

  void drop_configured_indexes();
  /// Tells the indexes that follow all pending pods of one that was pending before they were built.
  void repeat_pending(const model::pod_ptr& pod);

private:
  /// Its address stands for the type. Comparing typeids would compare their names.
  template <class Index>
  static inline char tag_of = 0;

  void update(const node_change& what);
  void update(const placement_change& what);
  void update(const object_change& what);
  void update(const local_objects_change& what);
  void update(const pending_change& what);
  void tell_of_any_pending(const pending_change& what);
  void update_nominee(const placement_change& what);
  void update_placeholder(node_info& row, const placement_change& what);
  node_info& row_for(const std::string& name);
  void release_if_unused(const std::string& name, const node_info& row);
  table_index& adopt(const void* type, std::unique_ptr<table_index> index) const;
  template <class Hook>
  void for_each_index(Hook hook);
  template <class Hook>
  void notify(const node_info& row, Hook hook);

  std::vector<node_info> rows_;
  std::vector<row_id> free_rows_;
  model::quick_map<std::string, row_id> by_name_;
  row_set present_;
  object_table objects_;
  std::size_t pod_group_count_ = 0;
  std::map<std::string, reserved_rows> reservations_;
  /// With the numbers of their arrival. Each key is the uid in its pod.
  model::quick_map<std::string_view, std::pair<std::uint64_t, model::pod_ptr>> pending_jobs_;
  std::uint64_t job_arrivals_ = 0;
  mutable std::vector<std::pair<const void*, std::unique_ptr<table_index>>> indexes_;
  mutable bool tells_of_all_pending_ = false;
  model::timestamp time_;
};

} // namespace usher::plugins
