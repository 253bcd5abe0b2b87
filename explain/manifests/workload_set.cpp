#include "usher/explain/manifests/workload_set.hpp"

#include "usher/explain/manifests/controllers.hpp"
#include "usher/explain/manifests/pod_template.hpp"
#include "usher/explain/manifests/schema.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

namespace {

std::string name_of(const document& workload) {
  return fmt::format("{} {}/{}", workload.kind, namespace_of(workload.object),
                     workload.object["metadata"]["name"].text());
}

/// Whether its controller has seen to it already.
bool is_running(const document& workload) {
  return workload.is_stored() || workload.object["status"]["observedGeneration"];
}

} // namespace

pod_origin::owner owner_of(const field& object) {
  using enum pod_origin::owner;
  const auto metadata = object["metadata"];
  for (const auto& owner : metadata["ownerReferences"].items())
    if (const auto kind = owner["kind"].text(); owner["controller"].boolean())
      return kind == "DaemonSet" ? daemon_set : kind == "Node" ? kubelet : controller;
  return metadata["annotations"]["kubernetes.io/config.mirror"] ? kubelet : nobody;
}

void workload_set::add(const document& source, role as, std::size_t position) {
  const auto& object = source.object;
  const bool is_only_selector =
    !object["spec"]["template"] && (resource_named("", source.kind) || is_running(source));
  const bool is_of_deployment = source.kind == "ReplicaSet" && owner_of(object) != pod_origin::owner::nobody;
  if (is_only_selector || is_of_deployment || object["status"]["completionTime"])
    return;
  // One that runs may be one of thousands.
  entry added{is_running(source) && as != role::change
                ? source.with(scheduling_part_of(source, name_set::all()))
                : source.kept(),
              as,
              {position, added_++}};
  const auto [known, is_new] = by_name_.try_emplace(name_of(source), all_.size());
  if (is_new) {
    all_.push_back(std::move(added));
    return;
  }
  auto& earlier = all_[known->second];
  if (as == role::change)
    added.replaced = earlier.as == role::change ? earlier.replaced : earlier.source;
  earlier = std::move(added);
}

void workload_set::add_pod(const field& source, const pod& decoded, std::size_t position) {
  for (const auto& owner : source["metadata"]["ownerReferences"].items()) {
    if (!owner["controller"].boolean())
      continue;
    const auto kind = owner["kind"].text();
    const auto name = owner["name"].text();
    pods_by_owner_[fmt::format("{} {}/{}", kind, decoded.namespace_name, name)].push_back(position);
    // A Deployment's ReplicaSet has its name, and then the revision.
    if (const auto* revision =
          kind == "ReplicaSet" ? find_label(decoded.labels, "pod-template-hash") : nullptr;
        revision != nullptr && name.ends_with('-' + *revision))
      pods_by_owner_[fmt::format("Deployment {}/{}", decoded.namespace_name,
                                 name.substr(0, name.size() - revision->size() - 1))]
        .push_back(position);
  }
}

std::span<const std::size_t> workload_set::pods_of(const document& workload) const {
  const auto found = pods_by_owner_.find(name_of(workload));
  return found == pods_by_owner_.end() ? std::span<const std::size_t>{} : found->second;
}

std::vector<pod_ptr> workload_set::expand(const host& into, const std::shared_ptr<const admission>& server) {
  auto& cluster = into.cluster;
  // Only a StatefulSet has no choice of names.
  std::ranges::stable_partition(all_, [](const entry& each) { return each.source.kind == "StatefulSet"; });
  const auto has_pod = [&](const std::string& name) { return into.pod_names.contains(name); };
  std::vector<pod_ptr> gone;
  std::size_t room = max_made_pods;
  for (const auto& each : all_) {
    const auto& source = each.source;
    if (each.as == role::live || (each.as == role::state && is_running(source) && !cluster.pods.empty())) {
      leave_running(each, into, server);
      continue;
    }
    auto [workload, removed, objects] =
      reconcile(source, {cluster, pods_of(source), each.replaced, has_pod, room}, server);
    if (server->lacks_runtime_class(source.object["spec"]["template"]))
      into.warn(unknown_runtime_caveat, source);
    if (!workload.made.empty() && !workload.made.front()->node_name.empty())
      into.warn(named_node_caveat, source);
    for (const auto position : removed)
      into.pod_names.erase(gone.emplace_back(std::exchange(cluster.pods[position], nullptr))->full_name());
    for (const auto& pod : workload.made)
      into.pod_names.try_emplace(pod->full_name());
    into.put_if_new(std::move(objects));
    room -= workload.made.size();
    expanded_.emplace(each.place, cluster.workloads.size());
    cluster.workloads.push_back(std::move(workload));
  }
  return gone;
}

/// Its further replicas are of the revision of the pod that is the likeliest to be new.
void workload_set::leave_running(const entry& workload, const host& into,
                                 const std::shared_ptr<const admission>& server) const {
  const auto& source = workload.source;
  pod_ptr youngest;
  for (const auto position : pods_of(source))
    if (const auto& each = into.cluster.pods[position];
        each && (!youngest || each->started_at >= youngest->started_at))
      youngest = each;
  try {
    pod_template model{source, server};
    if (youngest) {
      model.take_revision_of(*youngest);
      model.take_priority_of(*youngest);
    }
    auto described = model.describe();
    if (source.kind != "DaemonSet")
      described.one_more = model.further_replicas();
    if (workload.as == role::state && source.kind == "Deployment" && !youngest &&
        source.object["spec"]["replicas"].integer(1) > 0)
      into.warn("a workload that comes from a cluster gets no more pods, unless it is applied", source);
    into.cluster.workloads.push_back(std::move(described));
  } catch (const input_error& error) {
    into.cluster.caveats.push_back(source.describe(error.what()));
  }
}

void workload_set::arrange_pods(manifests& cluster) const {
  using enum pod_origin::owner;
  auto pods = std::exchange(cluster.pods, {});
  const auto origins = std::exchange(cluster.origins, {});
  auto next = expanded_.begin();
  for (std::size_t i = 0; i <= pods.size(); ++i) {
    for (; next != expanded_.end() && next->first.first == i; ++next) {
      const auto& workload = cluster.workloads[next->second];
      cluster.pods.insert(cluster.pods.end(), workload.made.begin(), workload.made.end());
      cluster.origins.resize(cluster.pods.size(),
                             {workload.kind == "DaemonSet" ? daemon_set : controller, true});
    }
    if (i < pods.size() && pods[i]) {
      cluster.pods.push_back(std::move(pods[i]));
      cluster.origins.push_back(origins[i]);
    }
  }
}

} // namespace usher::model
