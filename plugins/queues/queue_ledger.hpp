#pragma once

#include "usher/plugins/queues/job.hpp"
#include "usher/plugins/queues/usable_room.hpp"

#include <unordered_set>

namespace usher::plugins {

/// Every job and queue, with what it uses, asks for and deserves. As an index of the table it follows
/// tentative placements and evictions too. Its hooks only take notes, and `refresh` does the sums.
class queue_ledger final : public table_index {
public:
  struct member {
    model::pod_ptr pod;
    job* owner = nullptr;
    amounts charge;

    bool is_placed() const { return booked.is_placed; }
    /// Whether its queue's use has it already.
    bool counts_as_used() const { return booked.is_placed || booked.is_nominated; }

  private:
    friend class queue_ledger;
    struct place {
      bool is_pending = false;
      bool is_placed = false;
      bool is_nominated = false;
    };

    model::pod_ptr latest; ///< It becomes `pod` at the next `refresh`, as `now` becomes `booked`.
    place now;
    place booked;
    bool is_stale = false;
    bool is_provisional = false; ///< Its `charge` may change with its claims, or with the largest node.
    bool is_oversized = false;   ///< It waits, and no node is large enough.
  };

  /// Call it before anything below, after any change to the table.
  void refresh(const node_table& cluster, cel::dialect spoken);

  queue_tree& tree() { return tree_; }
  const usable_room& room() const { return room_; }
  /// The usable room, less that of the jobs whose queue is missing.
  const amounts& total() const { return total_; }
  resource_numbers& numbers() { return numbers_; }
  /// Whether some queue without children has more than its share.
  bool has_borrowers() const { return !borrowers_.empty(); }
  const std::set<const queue_account*>& borrowers() const { return borrowers_; }

  /// These are null if there is none.
  job* find(const model::object_key& key);
  const member* find(const model::pod_uid& pod) const;
  std::unordered_map<model::object_key, job>& jobs() { return jobs_; }
  /// Calls `visit(member)` for each pod of a job that is on a node.
  template <class Visitor>
  void for_each_placed(Visitor visit) const {
    for (const auto& [uid, each] : members_)
      if (each.booked.is_placed)
        visit(each);
  }

  /// The jobs of one queue that are not admitted, and whether they have to be looked at again.
  struct waiting_list {
    std::unordered_set<job*> jobs;
    bool is_stale = true;
    /// The first that only lacks room under a ceiling, and the resources that it lacks. Later jobs of its
    /// priority leave those to it.
    std::optional<std::pair<std::int32_t, amounts>> first;
  };
  waiting_list& waiting_in(const queue_account& queue) { return waiting_[&queue]; }
  /// After a change to the job's own flags.
  void rebook(job& changed);

  /// It grows with each change that `refresh` has found, and `terms_edition` with each change to a Queue's
  /// terms.
  std::uint64_t edition() const { return edition_; }
  std::uint64_t terms_edition() const { return terms_edition_; }

  void node_changed(const node_info& row, const model::node* /*before*/) override {
    room_.note_node(row.row);
  }
  void pod_added(const node_info& row, const placed_pod& placed) override;
  void pod_removed(const node_info& row, const placed_pod& placed) override;
  void row_changed(const node_info& row) override;
  void object_changed(const object_change& what) override;
  void pending_changed(const pending_change& what) override;

private:
  member& touch(const model::pod_ptr& pod);
  void mark_stale(member& changed);
  /// Returns whether their total has changed.
  bool refresh_room(const node_table& cluster, cel::dialect spoken);
  job& touch(const model::object_key& key);
  void count(const member& pod, int sign);
  void settle(const model::pod_uid& uid, const node_table& cluster);
  void settle(job& changed, const node_table& cluster);
  void unbook(job& changed);
  void rebuild_tree(const node_table& cluster);
  void note_use(const queue_account& queue);

  resource_numbers numbers_;
  usable_room room_;
  queue_tree tree_;
  queue_account unqueued_;
  amounts total_;
  std::unordered_map<model::object_key, job> jobs_;
  std::unordered_map<model::pod_uid, member> members_;
  std::unordered_map<row_id, std::vector<model::pod_ptr>> nominees_;
  std::unordered_map<const queue_account*, waiting_list> waiting_;
  std::set<const queue_account*> borrowers_;

  std::vector<model::pod_uid> stale_members_;
  std::unordered_set<job*> stale_jobs_;
  std::vector<job*>
    new_groups_; ///< They get their tickets by name, as a whole table is replayed in no order.
  std::vector<model::pod_uid> provisional_;
  bool is_tree_stale_ = true;
  bool are_shares_stale_ = true;
  std::uint64_t tickets_ = 0;
  std::uint64_t edition_ = 0;
  std::uint64_t terms_edition_ = 0;
};

} // namespace usher::plugins
