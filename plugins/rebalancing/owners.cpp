#include "usher/plugins/rebalancing/owners.hpp"

#include "usher/model/decode.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

namespace usher::plugins {

/// They have linkage, as a kind's number comes from the name of its type.
namespace owner_names {
inline constexpr model::resource_names replica_set{"apps/v1", "ReplicaSet", "replicasets"};
inline constexpr model::resource_names stateful_set{"apps/v1", "StatefulSet", "statefulsets"};
inline constexpr model::resource_names controller{"v1", "ReplicationController", "replicationcontrollers"};
inline constexpr model::resource_names job{"batch/v1", "Job", "jobs"};
inline constexpr model::resource_names deployment{"apps/v1", "Deployment", "deployments"};
} // namespace owner_names

namespace {

namespace json = boost::json;

/// Calls `visit` with a null pointer to the struct of each kind.
template <class Visitor>
void for_each_owner_kind(Visitor visit) {
  visit(static_cast<owner_of_kind<owner_names::replica_set>*>(nullptr));
  visit(static_cast<owner_of_kind<owner_names::stateful_set>*>(nullptr));
  visit(static_cast<owner_of_kind<owner_names::controller>*>(nullptr));
  visit(static_cast<owner_of_kind<owner_names::job>*>(nullptr));
  visit(static_cast<owner_of_kind<owner_names::deployment>*>(nullptr)); // Only a file gives one pods.
}

model::pod_ptr pod_of_template(const model::field& object) {
  const auto source = object["spec"]["template"];
  if (!source["spec"])
    return nullptr;
  json::object metadata{{"name", object["metadata"]["name"].text()},
                        {"namespace", object["metadata"]["namespace"].text()}};
  if (const auto labels = source["metadata"]["labels"])
    metadata["labels"] = *labels.json();
  const json::value pod{{"metadata", std::move(metadata)}, {"spec", *source["spec"].json()}};
  return std::make_shared<const model::pod>(model::decode_pod(
    model::field{pod, "spec.template"}, {.numeric_tolerations = true, .apply_defaults = true}));
}

void read_update(const model::field& set, pod_owner& into) {
  const auto strategy = set["spec"]["updateStrategy"];
  const auto status = set["status"];
  into.revision = status["updateRevision"].string();
  into.updated = status["updatedReplicas"].integer_in(0, INT32_MAX);
  if (strategy["type"].text() == "OnDelete")
    return;
  into.partition = strategy["rollingUpdate"]["partition"].integer_in(0, INT32_MAX);
  into.is_updating =
    (status["observedGeneration"] &&
     status["observedGeneration"].integer() < set["metadata"]["generation"].integer()) ||
    (status["currentRevision"].text() != into.revision && into.updated < into.replicas - into.partition);
}

bool has_ended(const model::field& job) {
  return std::ranges::any_of(job["status"]["conditions"].items(), [](const model::field& each) {
    const auto type = each["type"].text();
    return (type == "Complete" || type == "Failed") && each["status"].text() == "True";
  });
}

/// An evicted pod counts as a failed one, unless the Job's policy ignores it.
std::int32_t spare_pods_of(const model::field& job) {
  const auto spec = job["spec"];
  const auto policy = spec["podFailurePolicy"];
  if (policy && !policy["rules"]) // A snapshot does not keep them.
    return 0;
  const auto is_eviction = [](const model::field& each) { return each["type"].text() == "DisruptionTarget"; };
  for (const auto& rule : policy["rules"].items()) {
    if (rule["action"].text().starts_with("Fail")) // The exit code of an evicted pod may match it too.
      return 0;
    if (rule["action"].text() == "Ignore" &&
        std::ranges::any_of(rule["onPodConditions"].items(), is_eviction))
      return INT32_MAX;
  }
  const auto limit = spec[spec["backoffLimitPerIndex"] ? "backoffLimitPerIndex" : "backoffLimit"];
  return limit.integer_in(0, INT32_MAX, 6) - job["status"]["failed"].integer_in(0, INT32_MAX);
}

} // namespace

pod_owner pod_owner::decode(const model::field& object, std::string_view kind) {
  const auto spec = object["spec"];
  const bool is_job = kind == "Job";
  pod_owner found{.replicas = spec[is_job ? "parallelism" : "replicas"].integer_in(0, INT32_MAX, 1),
                  .makes_no_pods = object["metadata"]["deletionTimestamp"] ||
                                   (is_job && (spec["suspend"].boolean() || has_ended(object))),
                  .has_runtime_class = static_cast<bool>(spec["template"]["spec"]["runtimeClassName"])};
  for (const auto& owner : object["metadata"]["ownerReferences"].items())
    if (owner["controller"].boolean())
      found.parent = fmt::format("{} {}", owner["kind"].text(), owner["name"].text());
  found.has_fixed_template = is_job || (kind == "ReplicaSet" && !found.parent.empty());
  found.min_ready_seconds = spec["minReadySeconds"].integer_in(0, INT32_MAX);
  if (is_job)
    found.spare_pods = spare_pods_of(object);
  if (kind == "StatefulSet")
    read_update(object, found);
  if (found.replicas > 0 && !found.makes_no_pods)
    found.model = pod_of_template(object);
  return found;
}

model::kind_list owner_kinds(bool with_jobs) {
  model::kind_list kinds;
  for_each_owner_kind([&]<class Kind>(Kind* /*none*/) {
    // Scheduling must not wait for them. A pod whose owner has not been read is not moved.
    if (Kind::names.kind != "Deployment" && (with_jobs || Kind::names.kind != "Job"))
      kinds.push_back(model::declare<Kind>({.need = model::presence::optional, .wakes_pods = false}));
  });
  return kinds;
}

const pod_owner* owner_in(const model::object& any) {
  const pod_owner* found = nullptr;
  for_each_owner_kind([&]<class Kind>(Kind* /*none*/) {
    if (any.key.kind == model::kind_of<Kind>())
      found = &any.as<Kind>().owner;
  });
  return found;
}

std::optional<model::object_key> owner_key_of(const model::pod& pod) {
  const auto& facts = pod.details->moves;
  std::optional<model::object_key> found;
  for_each_owner_kind([&]<class Kind>(Kind* /*none*/) {
    if (facts->owner_kind == Kind::names.kind)
      found = {model::kind_of<Kind>(), pod.namespace_name, facts->owner_name};
  });
  return found;
}

model::object_ptr make_owner(std::string_view kind, const std::string& namespace_name,
                             const std::string& name, const pod_owner& owner) {
  model::object_ptr made;
  for_each_owner_kind([&]<class Kind>(Kind* /*none*/) {
    if (kind == Kind::names.kind)
      made = model::make_object(namespace_name, name, Kind{owner});
  });
  return made;
}

} // namespace usher::plugins
