#pragma once

#include "usher/actors/coordinator/group_status.hpp"
#include "usher/messages/internal/reporter.hpp"
#include "usher/model/objects/update.hpp"
#include "usher/plugins/gangs/gang_plugin.hpp"

#include <map>
#include <set>
#include <unordered_set>

namespace usher::actors {

/// The members of each pod group as the watches show them, and what is under way for them. A member that ends
/// leaves one watch and enters another, in either order. While both show it, it counts as finished.
class pod_group_cache {
public:
  /// These pass over what has nothing to do with a group.
  void observe(const model::update<model::pod>& update);
  void observe(const model::update<model::object>& update);

  /// Those of any scheduler, with or without room held, in the order of their arrival.
  std::vector<model::pod_uid> pending_in(const model::object_key& group) const;
  std::size_t count_ungated(const model::object_key& group) const;
  /// Puts the members among these pods last, in that order.
  void put_in_order(std::vector<model::pod_ptr>& pending) const;
  /// The pending members of all gangs that have some members bound or succeeded, but not their minimum.
  std::vector<model::pod_uid> of_unfinished_gangs(const plugins::object_table& objects) const;

  /// For the bindings that a gang's cycle has begun. The second says whether it was the last of them.
  void begin_bindings(const model::object_key& group, std::size_t count);
  bool end_binding(const model::object_key& group);
  /// Returns how many the pod has had by now.
  unsigned count_failed_bind(const model::pod_uid& member);
  /// Whether the gang's minimum depends on how those end. No further member can be decided until they do.
  bool is_unsettled(const model::object& group) const;
  /// The pod will be `due` once the gang is settled.
  void defer(const model::object_key& group, model::pod_uid pod);

  void note_failure(const model::object_key& group, model::scheduling_failure why);

  void note_broken(const model::object_key& group, bool is_broken);
  /// Has its status looked at again.
  void note_admission(const model::object_key& group);

  /// Whether a gang besides that one has the members for its minimum, and not the nodes. It is as of the last
  /// `news`.
  bool has_waiting_gang_besides(const model::object_key& group) const {
    return waiting_.size() > waiting_.count(group);
  }
  /// Whether this scheduler admits Volcano's groups and writes the status of its queues. It does if it has
  /// the profile `volcano`, or if no member names a scheduler that it lacks.
  bool serves_volcano(const plugins::profile_set& profiles) const;
  /// The groups of which something has changed since the last call. Some may be gone.
  std::unordered_set<model::object_key> take_touched();
  bool has_touched() const { return !touched_.empty(); }

  struct news {
    /// These deserve a try, although no change to the cluster would wake them.
    std::vector<model::pod_uid> due;
    std::vector<messages::group_report> statuses;
  };
  /// Only for a leader that has the lists. A group gets a status if one of the `writers` has to do with it.
  news take_news(const plugins::node_table& cluster, const plugins::profile_set& writers);

private:
  struct entry {
    bool exists = false;
    bool is_changed = false; ///< Whether it is in `changed_`, and likewise for `touched_`.
    bool is_touched = false;
    group_tally tally;
    std::set<std::string> schedulers;                ///< Those that its members have named.
    std::map<std::uint64_t, model::pod_uid> pending; ///< By ticket.
    bool has_lost_a_member = false;                  ///< A pending one, since the last news.
    std::int32_t counted_before = 0;                 ///< At the last news.
    std::size_t bindings = 0;
    std::set<model::pod_uid> deferred;
    status_tracker status;
  };

  void count(const model::pod& member, std::int32_t sign, group_tally& into) const;
  void count_finished(const model::object& member, std::int32_t sign);
  void remove_member(const model::pod& member, const model::pod* successor, entry& group, bool stays);
  void add_member(const model::pod_ptr& member, entry& group);
  entry& touch(const model::object_key& group);
  static void call_members(entry& group, std::int32_t minimum, std::vector<model::pod_uid>& due);
  void forget_if_void(const model::object_key& key);

  std::unordered_map<model::object_key, entry> groups_;
  /// Of the pending members. Each key is the uid in their group's `pending`.
  model::quick_map<std::string_view, std::uint64_t> tickets_;
  std::unordered_map<model::pod_uid, unsigned> failed_binds_; ///< Of some of those.
  /// As the watch of pods shows them. Each key is the uid in its pod.
  model::quick_map<std::string_view, model::pod_ptr> bound_;
  std::unordered_set<model::pod_uid> finished_;
  std::uint64_t last_ticket_ = 0;
  std::set<std::tuple<model::resource, std::string, std::string>> changed_;
  std::unordered_set<model::object_key> touched_;
  bool has_told_ = false;
  std::unordered_set<model::object_key> waiting_;
  std::map<std::string, std::size_t> volcano_schedulers_; ///< With the number of members that name each.
};

} // namespace usher::actors
