#pragma once

#include "usher/actors/coordinator/clients/clients.hpp"
#include "usher/actors/coordinator/pod_group_cache.hpp"
#include "usher/plugins/gangs/gang_reservation.hpp"

namespace usher::actors {

/// Looks after the gangs that have members on nodes. It keeps a lost member's room for its replacement and
/// the unused part of `minResources` for the members to come, and reports or releases a gang that stays below
/// its minimum.
///
/// Only `note_*` may be called while a cycle freezes the cache. The caller publishes the changes.
class running_gangs {
public:
  running_gangs(clients& peers, pod_group_cache& groups, run_policy policy, model::logger log)
    : peers_(peers), groups_(groups), policy_(policy), log_(std::move(log)) {}

  /// For a member that has left its node. A `review` of its group has to follow.
  void note_member_gone(const model::pod_ptr& member);
  void note_node_changed(const plugins::node_info& row);

  /// After a change to the group or to its members.
  void review(const model::object_key& group);
  /// Reviews the groups whose time has come, or whose nodes have changed.
  void advance();
  std::optional<model::instant> next_deadline() const {
    return due_.empty() ? std::nullopt : std::optional{due_.begin()->first};
  }

  void add_to(model::readings& result) const;

private:
  struct lost_member {
    model::pod_ptr pod;
    model::instant at;
  };

  struct record {
    std::vector<lost_member> lost; ///< The earliest is first.
    /// What its members requested, and its terms, when its `minResources` were last planned for.
    std::optional<std::pair<model::resource_list, model::resource_list>> planned_for;
    bool had_min_resources = false;
    std::optional<model::instant> below_minimum_since;
    bool is_broken = false;
    std::optional<std::multimap<model::instant, model::object_key>::iterator> due;
  };
  using settings = plugins::gang_reservation::settings;

  void keep_lost_room(const model::object& group, const settings& given, record& own);
  void keep_min_resources(const model::object_ptr& group, const plugins::profile& profile, record& own);
  void check_if_broken(const model::object& group, const settings& given, record& own);
  void report_broken(const model::object& group, const settings& given);
  void review_at(model::instant when, const model::object_key& group, record& own);
  void forget(const model::object_key& group);

  clients& peers_;
  pod_group_cache& groups_;
  run_policy policy_;
  model::logger log_;
  std::unordered_map<model::object_key, record> records_;
  std::multimap<model::instant, model::object_key> due_;
  std::size_t released_ = 0;
};

} // namespace usher::actors
