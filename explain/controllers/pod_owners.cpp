#include "usher/explain/controllers/pod_owners.hpp"

#include <algorithm>

namespace usher::model {

workload_name pod_owners::name_in(const pod_record& record) const {
  const auto& labels = record.pod->labels;
  workload_name own{record.facts.owner_kind, record.pod->namespace_name, record.facts.owner_name};
  if (const auto* role = find_label(labels, "training.kubeflow.org/replica-type"); role && own.kind != "Job")
    own.role = *role;
  if (own.kind != "ReplicaSet")
    return own;
  if (const auto* stored = catalog_.find(own))
    return parent_of(*stored).value_or(own);
  for (const auto& [kind, key] :
       {std::pair{"Deployment", "pod-template-hash"}, {"Rollout", "rollouts-pod-template-hash"}})
    if (const auto* revision = find_label(labels, key);
        revision != nullptr && own.name.ends_with('-' + *revision))
      return {kind, own.namespace_name, own.name.substr(0, own.name.size() - revision->size() - 1)};
  return own;
}

void pod_owners::catch_up() {
  using enum pod_facts::owner;
  for (auto id = owners_.size(); id < cluster_.pods().size(); ++id) {
    const auto& record = cluster_[id];
    auto& owner = owners_.emplace_back();
    if (record.facts.kept_by == nobody)
      unowned_[record.pod->namespace_name].push_back(id);
    if (record.facts.kept_by == nobody || record.facts.kept_by == kubelet)
      continue;
    const auto entry = pods_.try_emplace(name_in(record)).first;
    entry->second.push_back(id);
    owner = &entry->first;
  }
}

const workload_name* pod_owners::owner_of(pod_id id) {
  catch_up();
  return owners_[id];
}

const std::vector<pod_id>& pod_owners::pods_of(const workload_name& id) {
  catch_up();
  return pods_[id];
}

std::vector<workload_name> pod_owners::all() {
  catch_up();
  std::vector<workload_name> names;
  for (const auto& [name, own] : pods_)
    if (!own.empty())
      names.push_back(name);
  return names;
}

void pod_owners::assign(pod_id pod, const workload_name& id) {
  const auto* before = owner_of(pod);
  if (before != nullptr && *before == id)
    return;
  if (before != nullptr)
    std::erase(pods_[*before], pod);
  const auto entry = pods_.try_emplace(id).first;
  entry->second.push_back(pod);
  owners_[pod] = &entry->first;
}

void pod_owners::adopt(const workload_spec& workload) {
  catch_up();
  const auto& id = workload.id;
  const auto is_selected = [&](pod_id pod) {
    return cluster_[pod].is_active() && workload.selector.matches(cluster_[pod].pod->labels);
  };
  if (workload.controller == workload_spec::type::deployment) {
    for (auto each = pods_.lower_bound({"ReplicaSet", id.namespace_name, id.name});
         each != pods_.end() && each->first.kind == "ReplicaSet" &&
         each->first.namespace_name == id.namespace_name && each->first.name.starts_with(id.name);
         ++each)
      if (std::ranges::all_of(each->second, is_selected))
        for (const auto pod : std::exchange(each->second, {}))
          assign(pod, id);
  } else if (workload.controller != workload_spec::type::daemon_set) {
    std::erase_if(unowned_[id.namespace_name], [&](pod_id pod) {
      if (!is_selected(pod))
        return false;
      cluster_.edit(pod).facts.kept_by = pod_facts::owner::controller;
      assign(pod, id);
      return true;
    });
  }
}

} // namespace usher::model
