#include "usher/explain/manifests/schema.hpp"

#include "usher/model/api_resource.hpp"
#include "usher/model/decode/shapes.hpp"
#include "usher/model/groups/pod_group.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

namespace json = boost::json;

namespace {

constexpr std::size_t most_misspelt_fields = 20;

constexpr auto read_annotations = std::to_array<std::string_view>({
  "alpha.jobset.sigs.k8s.io/exclusive-topology",
  "argocd.argoproj.io/hook",
  "cluster-autoscaler.kubernetes.io/safe-to-evict",
  "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes",
  "cluster-autoscaler.kubernetes.io/scale-down-disabled",
  "controller.kubernetes.io/pod-deletion-cost",
  "descheduler.alpha.kubernetes.io/evict",
  "descheduler.alpha.kubernetes.io/prefer-no-eviction",
  "helm.sh/hook",
  "karpenter.sh/do-not-disrupt",
  "karpenter.sh/do-not-evict",
  "kubernetes.io/config.mirror",
  "leaderworkerset.sigs.k8s.io/exclusive-topology",
  "pv.kubernetes.io/bind-completed",
  "resource.kubernetes.io/extended-resource-claim",
  "scheduler.alpha.kubernetes.io/preferAvoidPods",
  "storage.alpha.kubernetes.io/migrated-plugins",
  "storageclass.beta.kubernetes.io/is-default-class",
  "storageclass.kubernetes.io/is-default-class",
  template_digest_annotation,
  topology_key_annotation,
  preferred_keys_annotation,
  disruption_mode_annotation,
  volcano_group_annotation,
  role_annotation,
  queue_annotation,
  preemptable_annotation,
  "volume.beta.kubernetes.io/storage-class",
  "volume.kubernetes.io/selected-node",
});

/// It repeats the whole object, with its environment and commands. So "all annotations" does not cover it.
constexpr std::string_view last_applied = "kubectl.kubernetes.io/last-applied-configuration";

constexpr auto workload_kinds = std::to_array<read_kind>({
  {"v1", "ReplicationController", "replicationcontrollers"},
  {"apps/v1", "ReplicaSet", "replicasets"},
  {"apps/v1", "StatefulSet", "statefulsets"},
  {"apps/v1", "Deployment", "deployments"},
  {"apps/v1", "DaemonSet", "daemonsets"},
  {"batch/v1", "Job", "jobs"},
  {"batch/v1", "CronJob", "cronjobs"},
  {"argoproj.io/v1alpha1", "Rollout", "rollouts"},
  {"jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets"},
  {"leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "leaderworkersets"},
  {"kubeflow.org/v1", "PyTorchJob", "pytorchjobs"},
  {"kubeflow.org/v1", "TFJob", "tfjobs"},
  {"kubeflow.org/v2beta1", "MPIJob", "mpijobs"},
  {"kubeflow.org/v1", "MPIJob", "mpijobs"},
  {"kubeflow.org/v1", "XGBoostJob", "xgboostjobs"},
  {"kubeflow.org/v1", "PaddleJob", "paddlejobs"},
  {"kubeflow.org/v1", "JAXJob", "jaxjobs"},
});

bool is_kept(std::string_view annotation, const name_set& more) {
  return annotation == last_applied ? std::ranges::count(more.names, annotation) > 0
                                    : is_always_kept(annotation) || more.contains(annotation);
}

/// Where these are not known, they have been put at the wrong depth.
constexpr auto homes = std::to_array<std::pair<std::string_view, std::string_view>>({
  {"affinity", "in the pod's spec"},
  {"hostNetwork", "in the pod's spec"},
  {"hostPort", "under a container's ports"},
  {"labels", "under metadata"},
  {"limits", "under a container's resources"},
  {"namespace", "under metadata"},
  {"nodeAffinity", "under affinity, in the pod's spec"},
  {"nodeName", "in the pod's spec"},
  {"nodeSelector", "in the pod's spec"},
  {"podAffinity", "under affinity, in the pod's spec"},
  {"podAntiAffinity", "under affinity, in the pod's spec"},
  {"priorityClassName", "in the pod's spec"},
  {"replicas", "in the workload's spec"},
  {"requests", "under a container's resources"},
  {"resources", "in a container"},
  {"schedulerName", "in the pod's spec"},
  {"taints", "in the node's spec"},
  {"tolerations", "in the pod's spec"},
  {"topologySpreadConstraints", "in the pod's spec"},
  {"volumes", "in the pod's spec"},
});

bool is_in_group_of(const document& source, const read_kind& candidate) {
  const auto group_of = [](std::string_view version) { return version.substr(0, version.find('/') + 1); };
  const auto version = source.object["apiVersion"].text();
  return version.empty() || group_of(version) == group_of(candidate.api_version);
}

/// Empty if the name is one that scheduling tracks.
std::string advice_on_resource(std::string_view name, std::string_view path) {
  constexpr auto usual =
    std::to_array<std::string_view>({"cpu", "memory", "ephemeral-storage", "pods", "storage"});
  const bool is_of_a_quota = name.starts_with("requests.") || name.starts_with("limits.");
  if (std::ranges::count(usual, name) > 0 || is_scalar_resource(name) ||
      (is_of_a_quota && path.ends_with("minResources." + std::string{name})))
    return {};
  return "is no resource; " + suggestion(name, usual, "an extended one has a domain, as in example.com/gpu");
}

/// Empty if the field seems to have nothing to do with scheduling. It may be of a later release.
std::string advice_on_field(const shape& known, std::string_view name) {
  for (const auto& [field, home] : homes)
    if (field == name)
      return fmt::format("unknown field here; it goes {}", home);
  std::vector<std::string_view> names;
  names.reserve(known.members.size());
  for (const auto& each : known.members)
    names.push_back(each.name);
  auto advice = suggestion(name, names, "");
  for (const auto& each : known.members) {
    if (!each.is_read && advice == fmt::format("did you mean \"{}\"?", each.name) && !known.is_all_read)
      return {};
    // Such as `requiredDuringScheduling`, or `priorityClass`.
    if (advice.empty() && each.is_read && name.size() >= 8 && each.name.starts_with(name))
      advice = fmt::format("did you mean \"{}\"?", each.name);
  }
  if (advice.empty() && known.is_all_read)
    advice = "it is ignored";
  return advice.empty() ? "" : "unknown field; " + advice;
}

void check(const json::value& value, const shape& known, std::string& path, std::vector<std::string>& found) {
  const auto length = path.size();
  if (const auto* items = value.if_array()) {
    for (std::size_t i = 0; i < items->size(); ++i, path.resize(length))
      check((*items)[i], known, path.append("[").append(std::to_string(i)) += ']', found);
  } else if (const auto* members = value.if_object()) {
    for (const auto& each : *members) {
      const std::string_view name = each.key();
      path.append(path.empty() ? "" : ".").append(name.substr(0, 100));
      if (const auto* member = known.find(name); member != nullptr && member->inner != nullptr)
        check(each.value(), *member->inner, path, found);
      else if (member == nullptr && known.name != "Annotations" && known.name != "Nothing" &&
               found.size() < most_misspelt_fields)
        if (const auto advice =
              known.name == "Amounts" ? advice_on_resource(name, path) : advice_on_field(known, name);
            !advice.empty())
          found.push_back(fmt::format("{}: {}", path, advice));
      path.resize(length);
    }
  }
}

/// Nearly every container has mounts and hardly any has options, so a mount or a list of them that is left
/// empty is left out.
bool is_plain_mount(const json::value& kept, const shape* known) {
  return known != nullptr && known->name == "Mount" &&
         (kept.is_null() || kept == json::object{} || kept == json::array{});
}

json::value pruned(const json::value& value, const shape* known, const name_set& more) {
  if (known == nullptr || known->name == "Amounts" || !value.is_structured())
    return json::value(value, json::storage_ptr{});
  if (const auto* items = value.if_array()) {
    json::array result;
    for (const auto& item : *items)
      if (auto kept = pruned(item, known, more); !is_plain_mount(kept, known))
        result.push_back(std::move(kept));
    return result;
  }
  json::object result;
  for (const auto& each : value.get_object()) {
    const auto* member = known->find(each.key());
    if (known->name == "Annotations" ? !is_kept(each.key(), more) : member == nullptr || !member->is_read)
      continue;
    const auto* inner = member != nullptr ? member->inner : nullptr;
    if (auto kept = pruned(each.value(), inner, more); !is_plain_mount(kept, inner))
      result[each.key()] = std::move(kept);
  }
  return result;
}

} // namespace

std::span<const read_kind> all_read_kinds() {
  static const auto all = [] {
    std::vector<read_kind> kinds{
      {"node.k8s.io/v1", "RuntimeClass", "runtimeclasses", false},
      {"v1", "LimitRange", "limitranges"},
      {"v1", "ResourceQuota", "resourcequotas"},
      {"resource.k8s.io/v1", "ResourceClaimTemplate", "resourceclaimtemplates"},
      {"autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers"},
    };
    std::ranges::copy_if(workload_kinds, std::back_inserter(kinds),
                         [](const read_kind& each) { return !resource_named("", each.kind); });
    for (auto each = all_resources.rbegin(); each != all_resources.rend(); ++each)
      if (!is_finished_member(
            static_cast<resource>(&*each - all_resources.data()))) // Those are read as Pods.
        kinds.insert(kinds.begin(), {each->api_version, each->kind, each->plural, each->is_namespaced});
    return kinds;
  }();
  return all;
}

const read_kind* read_kind_of(const document& source) {
  for (const auto& each : all_read_kinds())
    if (each.kind == source.kind && is_in_group_of(source, each))
      return &each;
  return nullptr;
}

bool is_workload_kind(std::string_view kind) {
  return std::ranges::count(workload_kinds, kind, &read_kind::kind) > 0;
}

std::string resource_name_of(std::string_view workload_kind) {
  const auto& kind = *std::ranges::find(workload_kinds, workload_kind, &read_kind::kind);
  const auto slash = kind.api_version.find('/');
  return slash == std::string_view::npos
           ? std::string{kind.plural}
           : fmt::format("{}.{}", kind.plural, kind.api_version.substr(0, slash));
}

bool is_of_kind(const document& source, const declared_kind& kind) {
  return source.kind == kind.names.kind && is_in_group_of(source, {kind.names.api_version});
}

bool may_misspell(const document& source, const declared_kind& kind) {
  return is_in_group_of(source, {kind.names.api_version}) &&
         !suggestion(source.kind, {&kind.names.kind, 1}, "").empty();
}

std::optional<resource> pod_groups_defined_by(const document& source) {
  for (const auto kind : {resource::coscheduling_groups, resource::volcano_groups})
    if (source.kind == "CustomResourceDefinition" &&
        source.object["metadata"]["name"].text() == declare(kind).full_name())
      return kind;
  return std::nullopt;
}

json::value pod_group_definition_stub(resource kind) {
  return {{"apiVersion", "apiextensions.k8s.io/v1"},
          {"kind", "CustomResourceDefinition"},
          {"metadata", json::object{{"name", declare(kind).full_name()}}}};
}

const read_kind* meant_kind_of(const document& source) {
  std::vector<std::string_view> names;
  for (const auto& each : all_read_kinds()) {
    if (!is_in_group_of(source, each))
      continue;
    if (boost::iequals(source.kind, each.kind) || boost::iequals(source.kind, each.plural))
      return &each;
    names.push_back(each.kind);
  }
  const auto nearest = source.object["apiVersion"].text().empty() ? "" : suggestion(source.kind, names, "");
  for (const auto& each : all_read_kinds())
    if (is_in_group_of(source, each) && nearest.ends_with(fmt::format("\"{}\"?", each.kind)))
      return &each;
  return nullptr;
}

const read_kind* kind_with_other_version(const document& source) {
  const auto version = source.object["apiVersion"].text();
  const auto found = std::ranges::find(all_read_kinds(), source.kind, &read_kind::kind);
  return found != all_read_kinds().end() && version.find('.') == version.npos ? &*found : nullptr;
}

std::vector<std::string> misspellings_in(const document& source) {
  std::vector<std::string> found;
  std::string path;
  check(*source.object.json(), shape_named(source.kind), path, found);
  return found;
}

json::value scheduling_part_of_template(const field& model) {
  return pruned(*model.json(), &shape_named("Template"), {});
}

json::value scheduling_part_of(const document& source, const name_set& more) {
  json::object result{{"apiVersion", source.object["apiVersion"].text(read_kind_of(source)->api_version)},
                      {"kind", source.kind}}; // The items of a list lack these.
  auto rest = pruned(*source.object.json(), &shape_named(source.kind), more);
  for (auto& each : rest.get_object())
    result.emplace(each.key(), std::move(each.value()));
  return result;
}

bool is_always_kept(std::string_view annotation) {
  return std::ranges::count(read_annotations, annotation) > 0;
}

json::value whole_of(const document& source, const declared_kind& kind) {
  json::object result{{"apiVersion", source.object["apiVersion"].text(kind.names.api_version)},
                      {"kind", source.kind}};
  for (const auto& each : source.object.json()->get_object())
    result.emplace(each.key(), each.value());
  if (auto* metadata = result.contains("metadata") ? result.at("metadata").if_object() : nullptr) {
    metadata->erase("managedFields");
    if (auto* annotations = metadata->if_contains("annotations");
        annotations != nullptr && annotations->is_object())
      annotations->get_object().erase(last_applied);
  }
  return result;
}

} // namespace usher::model
