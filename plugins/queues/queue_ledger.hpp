#pragma once

#include "usher/plugins/queues/claim_charges.hpp"
#include "usher/plugins/queues/job.hpp"
#include "usher/plugins/queues/pod_shapes.hpp"

#include <unordered_set>

namespace usher::plugins {

/// Every job and queue, with what it uses, asks for and deserves. As an index of the table it follows
/// tentative placements and evictions too. Its hooks only take notes, and `refresh` does the sums.
class queue_ledger final : public table_index {
public:
  /// How many pods of the job have been placed since the last `refresh`, if nothing else has changed.
  /// Otherwise 0.
  std::size_t placements_of(const job& owner) const;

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
  const job_member* find(const model::pod_uid& pod) const;
  std::unordered_map<model::object_key, job>& jobs() { return jobs_; }
  /// Calls `visit(member)` for each pod of a job that is on a node.
  template <class Visitor>
  void for_each_placed(Visitor visit) const {
    for (const auto& [uid, each] : members_)
      if (each->booked.is_placed)
        visit(*each);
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
  bool follows_pending_jobs() const override { return true; }

private:
  job_member& member_for(const model::pod_ptr& pod);
  job& touch(const model::object_key& key);
  void mark_stale(job_member& changed);
  void mark_stale(job& changed);
  void refresh_room(const node_table& cluster, cel::dialect spoken);
  void renumber();
  void count(const job_member& pod, int sign);
  /// These two make it a member of its job, and undo that. It is not counted before the first or the second.
  void join(job_member& own);
  void leave(job_member& own);
  bool could_start(const job_member& own, const node_table& cluster);
  void settle(job_member& own, const node_table& cluster);
  void settle(job& changed, const node_table& cluster);
  void unbook(job& changed);
  void rebuild_tree(const node_table& cluster);
  void note_use(const queue_account& queue);

  resource_numbers numbers_;
  usable_room room_;
  pod_shapes shapes_{room_, numbers_};
  claim_charges claims_{room_, numbers_, [this](job_member& each) { mark_stale(each); }};
  queue_tree tree_;
  queue_account unqueued_;
  amounts total_;
  std::unordered_map<model::object_key, job> jobs_;
  /// Each key is the uid in its `latest`.
  model::quick_map<std::string_view, std::unique_ptr<job_member>> members_;
  std::unordered_map<row_id, std::vector<model::pod_ptr>> nominees_;
  std::unordered_map<const queue_account*, waiting_list> waiting_;
  std::set<const queue_account*> borrowers_;

  std::vector<job_member*> stale_members_;
  const job* growing_ = nullptr; ///< If all of those are its pods, and have only been placed.
  std::vector<job*> stale_jobs_;
  /// They get their tickets by name, as a whole table's objects are replayed in no order.
  std::vector<job*> new_groups_;
  bool are_classes_stale_ = false;
  bool is_tree_stale_ = true;
  bool are_shares_stale_ = true;
  std::uint64_t tickets_ = 0;
  std::uint64_t edition_ = 0;
  std::uint64_t terms_edition_ = 0;
};

} // namespace usher::plugins
