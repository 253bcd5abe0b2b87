#include "usher/explain/cluster/input_gaps.hpp"

#include "usher/model/words.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace usher::model {

void input_gaps::note(const document& source) {
  if (source.kind == "Pod" && has_stored_pod_)
    return;
  if (!kinds_.contains(source.kind))
    kinds_.insert(source.kind);
  has_stored_pod_ |= source.kind == "Pod" && source.is_stored();
  if (source.kind == "Node" && !has_real_node_)
    has_real_node_ = static_cast<bool>(source.object["status"]["nodeInfo"]["kubeletVersion"]);
  if (source.kind == "Namespace")
    namespaces_.insert(source.object["metadata"]["name"].string());
}

std::vector<std::string> input_gaps::missing_kinds(const cluster_input& input, bool judges_change) const {
  bool uses_volumes = false, uses_devices = false, selects_namespaces = false;
  const auto look_at = [&](const pod& each) {
    uses_volumes |= !each.spec.volume_claims.empty();
    uses_devices |= !each.spec.resource_claims.empty();
    for (const auto& term : each.spec.affinity_terms)
      selects_namespaces |= term.namespace_selector && !term.namespace_selector->requirements.empty();
  };
  for (const auto& each : input.stored.pods)
    look_at(*each.pod);
  bool has_bound_claim = false, has_class = false;
  for (const auto& each : input.stored.objects) {
    if (const auto* claim = content_of<volume_claim>(each)) {
      has_bound_claim |= claim->is_bound;
      has_class |= !claim->is_bound && !claim->type.storage_class.empty();
    }
  }
  std::vector<std::string> missing;
  const auto need = [&](bool is_needed, std::string_view kind, const char* plural) {
    if (is_needed && !kinds_.contains(kind))
      missing.emplace_back(plural);
  };
  const bool lacks_claims = uses_volumes && !kinds_.contains("PersistentVolumeClaim");
  need(uses_volumes, "PersistentVolumeClaim", "persistentvolumeclaims");
  need(lacks_claims || has_bound_claim, "PersistentVolume", "persistentvolumes");
  need(lacks_claims || has_class, "StorageClass", "storageclasses");
  need(uses_devices, "ResourceClaim", "resourceclaims");
  need(uses_devices, "ResourceSlice", "resourceslices");
  need(uses_devices, "DeviceClass", "deviceclasses");
  need(selects_namespaces, "Namespace", "namespaces");
  // Every real cluster has these classes, so a dump without them has not asked for policies.
  if (has_real_node_ && !kinds_.contains("PriorityClass")) {
    need(judges_change, "PriorityClass", "priorityclasses");
    need(judges_change, "PodDisruptionBudget", "poddisruptionbudgets");
    need(judges_change, "ResourceQuota", "resourcequotas");
    need(judges_change, "LimitRange", "limitranges");
  }
  return missing;
}

std::optional<workload_name> input_gaps::deployment_without_pods(const cluster_input& input) const {
  auto left = input.stored.pods.empty() ? std::set<workload_name>{} : expected_;
  for (const auto& each : input.applied.workloads)
    left.erase(workload_name::of(each.source));
  for (auto each = input.stored.pods.begin(); !left.empty() && each != input.stored.pods.end(); ++each) {
    const auto& owner = each->facts.owner_name;
    left.erase({"Deployment", each->pod->namespace_name, owner.substr(0, owner.rfind('-'))});
  }
  return left.empty() ? std::nullopt : std::optional{*left.begin()};
}

std::vector<std::string> input_gaps::caveats(const cluster_input& input, bool judges_change) const {
  std::vector<std::string> found;
  if (const auto missing = has_stored_pod_ ? missing_kinds(input, judges_change) : std::vector<std::string>{};
      !missing.empty())
    found.push_back(
      fmt::format("the input has no {} at all, so the answer is as if the cluster had none; if it has, "
                  "add the output of: kubectl get {} -A -o yaml",
                  listed(missing, SIZE_MAX), fmt::join(missing, ",")));
  if (const auto idle = deployment_without_pods(input))
    found.push_back("a workload that comes from a cluster gets no more pods, unless it is applied; see " +
                    idle->text());
  if (!has_real_node_ && !(has_stored_pod_ && namespaces_.size() > 4))
    return found;
  std::set<std::string> with_pods;
  for (const auto& each : input.stored.pods)
    if (!each.facts.is_written && with_pods.size() <= 2)
      with_pods.insert(each.pod->namespace_name);
  // kubectl gives one namespace unless it is told otherwise, and cluster-info adds kube-system.
  const auto others = with_pods.size() - with_pods.count("kube-system");
  if (others <= 1 && (namespaces_.empty() || namespaces_.size() > 4 + others || with_pods.empty()))
    found.push_back(fmt::format(
      "the input has {}, so nodes look emptier than they are if other namespaces have pods; take the pods "
      "from: "
      "kubectl get pods -A -o yaml, or kubectl cluster-info dump --all-namespaces",
      with_pods.empty() ? "no pods of the cluster"
                        : "only the pods of " + listed(std::vector(with_pods.begin(), with_pods.end()), 2)));
  return found;
}

} // namespace usher::model
