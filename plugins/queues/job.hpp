#pragma once

#include "usher/plugins/queues/job_member.hpp"
#include "usher/plugins/queues/queue_tree.hpp"

#include <boost/intrusive/list.hpp>

#include <set>

namespace usher::plugins {

/// What a queue orders and admits: one of Volcano's PodGroups, or a pod that is in a queue by itself.
struct job {
  /// Pods, and the sum of what they count as.
  struct pod_sum {
    std::size_t pods = 0;
    amounts sum;

    void add(const amounts& charge, int sign) {
      pods += sign;
      sum.add(charge, sign);
    }
  };

  enum class admission : std::uint8_t {
    refused,
    /// Only the size of the cluster is in its way, and it has its pods. It has turns, and so can reserve
    /// room.
    on_trial,
    admitted,
  };

  /// Its PodGroup's key, or that of a pod with the uid for a name.
  static model::object_key key_for(const model::pod& member);

  model::object_key key;
  model::object_ptr group;        ///< Null for a lone pod, and while the PodGroup is missing.
  std::string queue_name;         ///< Empty while the PodGroup is missing.
  queue_account* queue = nullptr; ///< Null if there is no such queue.
  std::uint64_t ticket = 0;
  std::int32_t priority = 0; ///< That of its group's class, or else the highest of its pods.
  std::map<std::int32_t, std::size_t> pod_priorities;

  pod_sum placed;
  pod_sum leaving;
  pod_sum waiting;       ///< Pending, and on no node.
  pod_sum nominated;     ///< Among those.
  pod_sum misfits;       ///< Likewise: those that are gated, or that no node would ever take.
  amounts undecided;     ///< The part of `waiting` that is for choices of devices.
  std::size_t bound = 0; ///< Among the placed ones. The others may be tentative.
  std::size_t succeeded = 0;
  boost::intrusive::list<job_member, boost::intrusive::constant_time_size<false>> pending;
  std::optional<amounts> least_member; ///< No member has counted as less of anything.
  amounts min_resources;

  bool has_run = false;           ///< A member has been bound.
  bool had_min_resources = false; ///< Its bound members have come to that much.
  bool is_hopeless = false;       ///< It would not fit even if all pods ended.
  bool exceeds_cluster = false;   ///< Its minimum is more than all the nodes offer.
  admission state = admission::refused;
  amounts admitted_need;     ///< If its `need` grows beyond this before it starts, it is admitted anew.
  bool was_admitted = false; ///< Its phase does not go back, as its operator has acted on it.
  std::string refusal;

  std::optional<job_entry> booked; ///< In its `queue`.
  bool is_stale = false;

  bool is_lone_pod() const { return key.kind == model::resource::pods; }
  std::size_t minimum() const { return group ? group->as<model::pod_group>().terms.minimum : 1; }
  bool is_whole() const { return placed.pods + succeeded >= minimum(); }
  bool has_ended() const { return has_run && placed.pods + waiting.pods == 0; }
  /// Whether nothing refers to it any more.
  bool is_void() const { return !group && pod_priorities.empty() && succeeded == 0; }
  /// Lower is older.
  std::pair<std::int64_t, std::uint64_t> age() const {
    return {group ? group->as<model::pod_group>().created_at : INT64_MAX, ticket};
  }

  /// What its minimum takes at least, with its `minResources` while those hold. Nothing for a pod that waits
  /// alone.
  amounts need() const;
  /// What it asks for with its next turn: the rest of its need, and at least `request`.
  amounts next_step(const amounts& request) const;
  job_entry entry() const;
};

} // namespace usher::plugins
