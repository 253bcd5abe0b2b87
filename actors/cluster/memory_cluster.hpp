#pragma once

#include "usher/messages/cluster.hpp"
#include "usher/model/base/hash.hpp"
#include "usher/plugins/framework/object_table.hpp"

#include <deque>
#include <set>
#include <unordered_set>

namespace usher::actors {

/// Objects in memory, with the API server's answers to the writes that a scheduler makes. Events and
/// plugins' own calls are accepted and not kept. A victim is gone at once, and is deducted from its budgets.
/// A claim is bound as soon as a volume or a node is chosen for it, and a device is ready as soon as it is
/// reserved. It has one subscriber at a time, which sees changes in the order made. A pod without a uid is
/// given one.
class memory_cluster {
public:
  /// Without this, binding and provisioning claims and preparing devices is left to whoever edits the
  /// cluster.
  bool binds_claims = true;

  void edit(const messages::edit_cluster& edits);
  model::write_result apply(const model::write& what);

  /// The oldest changes that have not been taken, in a batch of bounded size. The first batch that leaves
  /// none behind ends the first lists.
  std::optional<messages::cluster_changes> take_changes();
  /// For a new subscriber. Its changes begin with every object.
  void start_over();
  /// The next such batch ends the lists once more.
  void catch_up();
  messages::cluster_contents contents() const;
  /// For `list_contents::only_news`.
  messages::cluster_contents take_news();

private:
  struct stored_pod {
    model::pod_ptr pod;
    std::uint64_t created = 0;
  };

  model::write_result bind(const model::bind_pod& what);
  model::write_result confirm(const model::confirm_unbound& what);
  model::write_result mark(const model::mark_unscheduled& what);
  model::write_result evict(const model::delete_preempted& what);
  model::write_result amend(const model::amend_object& what);
  model::write_result create(const model::object& claim);
  model::write_result discard(const model::delete_extended_claim& what);
  model::write_result read(const model::object_key& key) const;
  void bind_claim(const model::object& amended, const model::amendment& change);
  std::vector<model::object_ptr> budgets_without(const model::pod& victim) const;
  std::vector<const stored_pod*> pods_in_order(bool only_pending) const;
  model::pod_ptr with_uid(model::pod pod);
  void put(model::object_ptr object);
  void put(model::pod_ptr pod);
  /// Stores and announces a copy, which the caller may change until the next batch is taken.
  model::pod& new_version_of(stored_pod& stored);
  /// Null unless the pod of that name has that uid.
  stored_pod* look_up(const model::pod& named);
  model::write_result not_there(const model::pod& named) const;

  model::quick_map<std::string, model::node_ptr> nodes_;
  model::quick_map<std::string, stored_pod> pods_;
  plugins::object_table objects_;
  std::vector<model::pod_ptr> bound_;
  std::vector<model::delete_preempted> preempted_;
  /// What `take_news` has yet to tell.
  struct news {
    std::size_t bound = 0, preempted = 0; ///< How many of those above it has told.
    std::set<std::string> marked;
    std::unordered_set<model::object_key> amended;
  };
  std::optional<news> news_; ///< Unset until it is first called.
  std::deque<model::object_update> untaken_;
  bool has_given_changes_ = false;
  std::uint64_t version_ = 0;
  std::uint64_t deallocations_ = 0;
  bool listed_ = false;
  bool is_catching_up_ = false;
};

} // namespace usher::actors
