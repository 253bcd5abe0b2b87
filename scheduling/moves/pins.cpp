#include "usher/scheduling/moves/pins.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/model/taint_meaning.hpp"
#include "usher/plugins/indexes/pods/group_members.hpp"
#include "usher/plugins/indexes/pods/selecting_objects.hpp"
#include "usher/plugins/rebalancing/rebalancing.hpp"
#include "usher/scheduling/cycle/extender_session.hpp"
#include "usher/scheduling/moves/replacement.hpp"

#include <fmt/core.h>

namespace usher::scheduling {
namespace {

using model::resource;
using plugins::node_table;

/// The budgets that select all pods of their namespace.
class whole_budgets final : public plugins::table_index {
public:
  void object_changed(const plugins::object_change& what) override {
    if (what.key().kind != resource::disruption_budgets)
      return;
    by_name.erase({what.key().namespace_name, what.key().name});
    if (const auto* budget = content_of<model::disruption_budget>(what.after);
        budget != nullptr && budget->selector.requirements.empty() && !budget->lacks_selector)
      by_name[{what.key().namespace_name, what.key().name}] = what.after.get();
  }

  std::map<std::pair<std::string, std::string>, const model::object*> by_name;
};

/// How many of each Deployment's ReplicaSets want pods.
class active_revisions final : public plugins::table_index {
public:
  void object_changed(const plugins::object_change& what) override {
    count(what.before, -1);
    count(what.after, 1);
  }

  /// Empty for an owner that is no revision of something. A CronJob's Jobs are not.
  static std::string key_of(const model::object& any) {
    const auto* owner = plugins::owner_in(any);
    if (owner == nullptr ||
        !(owner->parent.starts_with("Deployment ") || owner->parent.starts_with("Rollout ")))
      return {};
    auto key = owner->parent;
    return key.insert(key.find(' ') + 1, any.key.namespace_name + '/');
  }

  model::quick_map<std::string, int> counts;

private:
  void count(const model::object_ptr& any, int step) {
    const auto key = any && !is_built_in(any->key.kind) ? key_of(*any) : "";
    if (key.empty() || plugins::owner_in(*any)->replicas == 0)
      return;
    counts[key] += step;
    if (counts[key] == 0)
      counts.erase(key);
  }
};

bool is_protected(const model::pod& pod, model::timestamp now) {
  const auto& facts = pod.details->moves;
  return !facts->protection.empty() &&
         (facts->protected_seconds == 0 ||
          std::chrono::system_clock::to_time_t(now) - facts->protected_seconds < pod.started_at);
}

/// Whether each term names one node, or one value of the host's label.
bool is_on_one_node(const model::persistent_volume& volume) {
  const auto names_one = [](const model::requirement& each) {
    return each.op == model::selector_operator::in && each.values.size() == 1 &&
           (each.key == model::hostname_label || each.key == "metadata.name");
  };
  const auto& terms = volume.nodes.terms;
  return terms && terms->size() == 1 &&
         (std::ranges::any_of(terms->front().labels.requirements, names_one) ||
          std::ranges::any_of(terms->front().names, names_one));
}

std::string storage_pin_of(const model::pod& pod, const node_table& cluster) {
  if (const auto& volume = pod.details->moves->local_volume; !volume.empty())
    return "has local storage in the " + volume;
  for (const auto& use : pod.spec.volume_claims) {
    const auto* claim = content_of<model::volume_claim>(
      cluster.objects()[{resource::volume_claims, pod.namespace_name, use.name}]);
    const auto* volume =
      claim != nullptr
        ? content_of<model::persistent_volume>(cluster.objects()[{resource::volumes, "", claim->volume_name}])
        : nullptr;
    if (volume != nullptr && is_on_one_node(*volume))
      return "has local storage in the PersistentVolumeClaim " + use.name;
  }
  return {};
}

std::string gang_pin_of(const model::pod& pod, const node_table& cluster) {
  if (pod.job() != nullptr && !pod.job()->is_preemptable)
    return "is marked as not preemptable";
  const auto key = group_of(pod);
  const auto* group = key ? content_of<model::pod_group>(cluster.objects()[*key]) : nullptr;
  if (group == nullptr)
    return key ? "is in the gang " + key->name + ", whose PodGroup is not known" : "";
  if (group->terms.is_evicted_whole)
    return "is in the gang " + key->name + ", which is only evicted whole";
  const auto& members = cluster.index<plugins::group_members>();
  const auto lacks_spares = [&](const model::role_count& each) {
    return pod.job() != nullptr && each.role == pod.job()->role &&
           std::cmp_less_equal(members.count(*key, each.role), each.count);
  };
  if (std::cmp_less_equal(members.count(*key), group->terms.minimum) ||
      std::ranges::any_of(group->terms.role_minimums, lacks_spares))
    return "is in the gang " + key->name + ", which is at its minimum";
  return {};
}

std::size_t own_claims_of(const model::pod& pod) {
  return std::ranges::count_if(pod.spec.resource_claims, &model::claim_use::is_generated);
}

std::string owner_pin_of(const model::pod& pod, bool needs_owner, const node_table& cluster) {
  const auto key = plugins::owner_key_of(pod);
  const auto* object = key ? cluster.find(*key) : nullptr;
  const auto its_owner = [&](std::string_view state) {
    return fmt::format("is of the {} {}, which {}", pod.details->moves->owner_kind, key->name, state);
  };
  if (object == nullptr)
    return key && needs_owner ? its_owner("has not been read") : "";
  const auto& owner = *plugins::owner_in(*object);
  if (owner.makes_no_pods || owner.replicas == 0)
    return its_owner("would make no other");
  if (owner.spare_pods <= 0)
    return its_owner("could fail if it lost a pod");
  if (const auto rolling = rollout_of(*object, cluster); !rolling.empty())
    return fmt::format("is of the {}, which is rolling out", rolling);
  if (owner.model && !owner.model->node_name.empty())
    return its_owner("names the node of its pods");
  if (owner.model && own_claims_of(*owner.model) > own_claims_of(pod))
    return its_owner("now asks for other devices");
  return {};
}

std::string scheduler_pin_of(const model::pod& pod, const plugins::profile_set& profiles) {
  const auto* profile = profiles.of(pod);
  if (profile == nullptr)
    return "belongs to the scheduler " + model::quoted(pod.spec.scheduler_name);
  if (!plugins::rebalancing::of(*profile))
    return "belongs to the profile " + model::quoted(pod.spec.scheduler_name) + ", which does not rebalance";
  if (extender_session::is_needed(*profile, pod))
    return "needs the word of an extender, and a plan asks none";
  return {};
}

} // namespace

std::string pin_of(const model::pod& placed, const pin_rules& rules, const node_table& cluster) {
  const auto& facts = placed.details->moves;
  if (facts->comes_with_node())
    return facts->owner_kind == "Node" ? "is a static pod" : "is a DaemonSet's";
  if (facts->owner_kind.empty())
    return "has no controller";
  if (placed.terminating)
    return "is terminating";
  if (!placed.spec.rare->unreadable.empty())
    return "cannot be read";
  if (facts->is_system_critical)
    return "is system-critical";
  if (is_protected(placed, cluster.time()))
    return "has " + facts->protection;
  if (facts->runs_to_completion && !rules.moves_jobs)
    return "runs to completion, as a Job's pod does";
  auto pin = storage_pin_of(placed, cluster);
  if (pin.empty())
    pin = gang_pin_of(placed, cluster);
  if (pin.empty())
    pin = owner_pin_of(placed, rules.needs_owners, cluster);
  return pin.empty() ? scheduler_pin_of(placed, *rules.profiles) : pin;
}

std::string pin_of(const model::node& node) {
  for (const auto key : plugins::rebalancing::node_protections)
    if (const auto* value = find_label(node.annotations, key); value != nullptr && *value == "true")
      return fmt::format("has {}=true", key);
  if (node.conditions.not_ready)
    return "is not ready";
  return is_going_away(node) ? "is being drained already" : "";
}

bool is_good_target(const model::node& node) {
  return !node.unschedulable && node.conditions == model::node_conditions{} &&
         std::ranges::all_of(node.taints, [](const model::taint& each) {
           return meaning_of(each) == model::taint_meaning::lasting;
         });
}

std::vector<const model::object*> budgets_of(const model::pod& pod, const node_table& cluster) {
  auto found =
    cluster.index<plugins::selecting_objects<resource::disruption_budgets, model::disruption_budget>>()
      .selecting(pod);
  const auto& whole = cluster.index<whole_budgets>().by_name;
  for (auto each = whole.lower_bound({pod.namespace_name, ""});
       each != whole.end() && each->first.first == pod.namespace_name; ++each)
    found.push_back(each->second);
  return found;
}

std::string budget_pin_of(const model::pod& pod, const node_table& cluster) {
  const auto budgets = budgets_of(pod, cluster);
  if (budgets.size() > 1)
    return "has more than one PodDisruptionBudget, so the Eviction API refuses it";
  if (!budgets.empty() && budgets.front()->as<model::disruption_budget>().disruptions_allowed <= 0)
    return "is under the PodDisruptionBudget " + budgets.front()->key.name + ", which allows no disruption";
  return {};
}

std::string rollout_of(const model::object& owner, const node_table& cluster) {
  const auto parent = active_revisions::key_of(owner);
  const auto* own = plugins::owner_in(owner);
  if (own != nullptr && own->is_updating)
    return parent.empty() ? "StatefulSet " + owner.key.full_name() : parent;
  const auto& counts = cluster.index<active_revisions>().counts;
  const auto found = counts.find(parent);
  return found != counts.end() && found->second > 1 ? parent : "";
}

} // namespace usher::scheduling
