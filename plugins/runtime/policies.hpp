#pragma once

#include "usher/model/write.hpp"
#include "usher/plugins/framework/node_table.hpp"
#include "usher/plugins/framework/plugin.hpp"
#include "usher/plugins/indexes/refused_choices.hpp"
#include "usher/plugins/runtime/profile.hpp"

#include <boost/intrusive/list_hook.hpp>

/// How a plugin shares the cluster among tenants: whose pod is next, and whose pod may be evicted. Both run
/// in the coordinator, and are asked only about pods that have a `job`. A policy learns of placements and of
/// pending pods from a `table_index` of its own.
namespace usher::plugins {

/// A pod's place in a `pod_order`. The caller owns it, and keeps it where it is from `add` to `remove`.
struct ordered_pod
  : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
  void* list = nullptr; ///< The order's to set.
};

/// The ready pods of one scheduler that a `queue_policy` orders.
class pod_order {
public:
  virtual ~pod_order() = default;

  /// False for a pod that it does not order, which then has its turn at once.
  virtual bool add(const model::pod& pod, ordered_pod& place, const node_table& cluster) = 0;
  /// For one that has been added.
  virtual void remove(ordered_pod& place) = 0;
  /// There is at least one. It is asked before each turn, so it can go by the placements so far.
  virtual ordered_pod& next(const node_table& cluster) = 0;
};

/// What has to be done about changes to the tenants' standing.
struct policy_news {
  std::vector<model::pod_uid> due;       ///< Pending pods that deserve another try.
  std::vector<model::object_key> groups; ///< Those whose `admission` has changed.
};

/// How a pod group stands with its tenant.
struct group_admission {
  bool is_admitted = true; ///< Its operator may create its pods.
  bool has_ended = false;  ///< It has had members on nodes, and has no member left.
  std::string refusal;     ///< Why it is not admitted.
};

/// What a tenant has and may have.
struct tenant_report {
  struct line {
    std::string resource;
    std::int64_t allocated = 0;
    std::int64_t demand = 0; ///< With what is allocated.
    double share = 0;
    std::optional<std::int64_t> capability;
  };

  std::string name;
  std::string parent;
  std::string problem; ///< Why it admits nothing. Empty if it does.
  std::size_t waiting_jobs = 0;
  std::vector<line> resources;
};

struct tenant_standing {
  tenant_report tenant;
  std::size_t place =
    0; ///< Of the pod's job among the `waiting_jobs`, from 1. It is 0 if the job does not wait.
  std::vector<std::string> asked_for; ///< The resources of the pod. The `tenant` has a line for each.
  bool lacks_share = false; ///< Other tenants have borrowed room, which the job is too large to take back.
};

class queue_policy : public virtual plugin {
public:
  /// Whether the cluster has its API. Nothing else is asked otherwise.
  virtual bool is_in_use(const node_table& cluster) const = 0;
  virtual std::unique_ptr<pod_order> make_order() const = 0;

  /// Why the pod's group gets no turn at all. Empty if it does. The policy wakes the pod by its `news`.
  virtual std::string why_held_back(const model::pod& member, const node_table& cluster) const = 0;
  /// The alternatives in the pod's ResourceClaims that would take its tenant over a limit.
  virtual refused_choices::list choices_refused_to(const model::pod& pod,
                                                   const node_table& cluster) const = 0;

  /// Gangs that wait for room are served in the order of this, from the highest, and then by age.
  virtual std::pair<bool, std::int32_t> importance_of(const model::pod& member,
                                                      const node_table& cluster) const = 0;
  /// For a gang that would not fit even if all pods ended, or no longer is such a one.
  virtual void note_hopeless(const model::object_key& group, bool is_hopeless,
                             const node_table& cluster) const = 0;

  virtual group_admission admission_of(const model::object_key& group, const node_table& cluster) const = 0;
  /// Whether `take_news` may have any. That takes time in proportion to the jobs that wait.
  virtual bool has_news(const node_table& cluster) const = 0;
  virtual policy_news take_news(const node_table& cluster) const = 0;

  /// Those that bring the tenants' statuses up to date, and have not been returned before.
  virtual std::vector<model::write> take_status_writes(const node_table& cluster) const = 0;
  /// By name.
  virtual std::vector<tenant_report> report(const node_table& cluster) const = 0;
  /// Nothing for a pod of no tenant.
  virtual std::optional<tenant_standing> standing_of(const model::pod& pod,
                                                     const node_table& cluster) const = 0;
};

/// That of the first profile which has one, if the cluster has its API. Otherwise null.
inline const queue_policy* queue_policy_in_use(const profile_set& profiles, const node_table& cluster) {
  for (const auto& each : profiles.all)
    if (each.queueing.plugin != nullptr)
      return each.queueing->is_in_use(cluster) ? each.queueing.plugin : nullptr;
  return nullptr;
}

/// Who may be evicted for one pod, on the cluster as it is now.
class eviction_rules {
public:
  using pods = std::span<const model::pod_ptr>;

  /// Lower goes first, in the order of the members.
  struct standing {
    std::int64_t rank = 0;
    std::int32_t priority = 0;
    bool takes_whole_gang = false; ///< If its loss breaks its gang, the other members go too.
  };

  virtual ~eviction_rules() = default;

  /// Nothing if the pod stays.
  virtual std::optional<standing> standing_of(const model::pod& victim) const = 0;
  /// Whether `more`, which are of one job, may go once `taken` have.
  virtual bool allows(pods /*taken*/, pods /*more*/) const { return true; }

  // For a limit that is not a node's, such as a quota, and that PreFilter has refused the pod for.
  /// Whether the pod is within it once these have gone.
  virtual bool is_within_limit(pods /*victims*/) const { return true; }
  virtual bool helps_with_limit(pods /*victims*/, const model::pod& /*more*/) const { return false; }
  /// The pods on any node that count against it.
  virtual std::vector<model::pod_ptr> pods_under_limit() const { return {}; }
};

class preemption_policy : public virtual plugin {
public:
  /// Nothing if priority alone decides for this pod. False if it may evict nobody. It has to be quick.
  virtual std::optional<bool> may_evict(const model::pod& preemptor, const node_table& cluster) const = 0;
  /// Only for a pod for which that has an answer.
  virtual std::unique_ptr<eviction_rules> rules_for(const model::pod& preemptor,
                                                    const node_table& cluster) const = 0;

  /// How a pod stands to a nominee or a placeholder. If it is `greater` it may take that room, and if it is
  /// `less` it could be that one's victim. Nothing if their priorities decide.
  virtual std::optional<std::strong_ordering> precedence(const model::pod& pod, const model::pod& waiting,
                                                         const node_table& cluster) const = 0;
};

} // namespace usher::plugins
