#pragma once

#include "usher/plugins/framework/node_table.hpp"

#include <map>
#include <set>

namespace usher::plugins {

/// The members of each pod group that count towards its minimum: those that are on a node and are not
/// terminating, and those that have succeeded. A pod that the two watches show as both counts once.
class group_members final : public table_index {
public:
  using members = std::map<model::pod_uid, std::pair<model::pod_ptr, row_id>>;

  /// What all members of a native group have to agree on.
  struct traits {
    std::string scheduler_name;
    std::int32_t priority = 0;
    bool may_preempt = true;

    static traits of(const model::pod& pod) {
      return {pod.spec.scheduler_name, pod.spec.priority, pod.spec.may_preempt};
    }
    std::strong_ordering operator<=>(const traits&) const = default;
  };

  /// Those on nodes.
  const members& of(const model::object_key& group) const { return find(group).pods; }
  /// How many of those have each.
  const std::map<traits, std::size_t>& traits_of(const model::object_key& group) const {
    return find(group).counts;
  }
  /// The sum of their requests.
  const model::resource_list& request_of(const model::object_key& group);
  bool has_succeeded(const model::object_key& group, const model::pod_uid& member) const {
    return find(group).succeeded.contains(member);
  }

  std::size_t count(const model::object_key& group) const { return find(group).counted; }
  /// Those with one role.
  std::size_t count(const model::object_key& group, const std::string& role) const;
  /// What its roles lack of their own minimums.
  std::vector<model::role_count> role_needs(const model::object& group) const;
  /// Whether it has its minimum, and that of each role.
  bool is_whole(const model::object& group) const;

  void pod_added(const node_info& row, const placed_pod& placed) override;
  void pod_removed(const node_info& row, const placed_pod& placed) override;
  void object_changed(const object_change& what) override;

private:
  struct entry {
    members pods;
    std::map<traits, std::size_t> counts;
    std::optional<model::resource_list> request;     ///< Until `pods` changes.
    std::map<model::pod_uid, std::string> succeeded; ///< With their roles.
    std::size_t counted = 0; ///< Those of both kinds. One that is both has the role of its pod.
    std::map<std::string, std::size_t, std::less<>> by_role;

    void count(std::string_view role, int sign);
    /// For a pod that is being added to `pods`, or taken out.
    void count(const model::pod& member, int sign);
  };
  using entries = std::unordered_map<model::object_key, entry>;

  const entry& find(const model::object_key& group) const;

  entries groups_;
};

} // namespace usher::plugins
