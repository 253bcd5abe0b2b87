#include "usher/model/decode.hpp"
#include "usher/model/decode_request.hpp"

#include <algorithm>

namespace usher::model {
namespace {

constexpr std::string_view required_terms = "requiredDuringSchedulingIgnoredDuringExecution";

std::string text_or(const field& source, std::string_view fallback) {
  return std::string{source.text().empty() ? fallback : source.text()};
}

/// Who the pod is, whose it is and where it is.
pod decode_identity(const field& object) {
  const auto metadata = object["metadata"];
  pod result{.namespace_name = text_or(metadata["namespace"], "default"),
             .name = metadata["name"].required_string(),
             .uid = metadata["uid"].string(),
             .resource_version = metadata["resourceVersion"].string(),
             .terminating = static_cast<bool>(metadata["deletionTimestamp"]),
             .node_name = object["spec"]["nodeName"].string()};
  if (result.uid.empty())
    result.uid = result.full_name();
  result.spec.scheduler_name = text_or(object["spec"]["schedulerName"], result.spec.scheduler_name);
  return result;
}

void decode_status(const field& object, pod& into) {
  const auto status = object["status"];
  into.generation = object["metadata"]["generation"].integer();
  into.finished = status["phase"].text() == "Succeeded" || status["phase"].text() == "Failed";
  into.nominated_node = status["nominatedNodeName"].string();
  for (const auto& condition : status["conditions"].items())
    if (condition["type"].text() == "PodScheduled" && condition["status"].text() == "False")
      into.failure = {condition["reason"].string(), condition["message"].string(),
                      condition["observedGeneration"].integer()};
}

toleration decode_toleration(const field& source, const pod_rules& rules) {
  auto op = toleration_operator::equal;
  if (!source["operator"].text().empty())
    op = static_cast<toleration_operator>(source["operator"].one_of({"Equal", "Exists", "Lt", "Gt"}));
  if (op >= toleration_operator::less_than && !rules.numeric_tolerations)
    op = toleration_operator::unknown;
  return {source["key"].string(), op, source["value"].string(), decode_effect(source["effect"])};
}

std::string with_tag(std::string image) {
  const auto last = image.find_last_of(":/");
  if (last == image.npos || image[last] != ':')
    image += ":latest";
  return image;
}

void decode_containers(const field& spec, pod_spec& into) {
  for (const auto* list : {"initContainers", "containers"}) {
    for (const auto& container : spec[list].items()) {
      into.images.push_back(with_tag(container["image"].string()));
      for (const auto& rule : container["restartPolicyRules"].items())
        into.needs.node_features |= rule["action"].text() == "RestartAllContainers";
    }
  }
}

void decode_volumes(const field& volumes, pod_needs& needs) {
  for (const auto& volume : volumes.items()) {
    const auto has = [&](std::initializer_list<std::string_view> sources) {
      return std::ranges::any_of(sources, [&](auto source) { return static_cast<bool>(volume[source]); });
    };
    needs.volume_claims |= has({"persistentVolumeClaim", "ephemeral"});
    needs.exclusive_disks |= has({"awsElasticBlockStore", "gcePersistentDisk", "iscsi", "rbd"});
    needs.attached_disks |=
      has({"awsElasticBlockStore", "gcePersistentDisk", "azureDisk", "cinder", "portworxVolume"});
  }
}

void decode_pod_affinity(const field& affinity, const std::string& own_namespace, pod_spec& into) {
  const auto repelling = affinity["podAntiAffinity"][required_terms].items();
  into.needs.pod_affinity = !repelling.empty() || !affinity["podAffinity"][required_terms].items().empty();
  for (const auto& term : repelling) {
    if (!term["labelSelector"])
      continue;
    auto namespaces = term["namespaces"].strings();
    if (term["namespaceSelector"])
      namespaces.clear();
    else if (namespaces.empty())
      namespaces.push_back(own_namespace);
    into.anti_affinity.push_back({decode_label_selector(term["labelSelector"]), std::move(namespaces)});
  }
}

} // namespace

pod decode_pod(const field& object, const pod_rules& rules) {
  auto result = decode_identity(object);
  result.labels = decode_labels(object["metadata"]["labels"]);
  decode_status(object, result);

  const auto source = object["spec"];
  auto& spec = result.spec;
  spec.priority = source["priority"].integer_in(INT32_MIN, INT32_MAX);
  for (const auto& gate : source["schedulingGates"].items())
    spec.gates.push_back(gate["name"].string());
  spec.node_selector = decode_labels(source["nodeSelector"]);
  spec.affinity = decode_node_affinity(source["affinity"]["nodeAffinity"]);
  for (const auto& each : source["tolerations"].items())
    spec.tolerations.push_back(decode_toleration(each, rules));
  decode_request(object, rules, spec);
  decode_containers(source, spec);
  decode_volumes(source["volumes"], spec.needs);
  decode_pod_affinity(source["affinity"], result.namespace_name, spec);
  for (const auto& constraint : source["topologySpreadConstraints"].items())
    spec.needs.spread |= constraint["whenUnsatisfiable"].text() != "ScheduleAnyway";
  spec.needs.resource_claims = !source["resourceClaims"].items().empty();
  spec.needs.pod_group = source["workloadRef"] || source["schedulingGroup"];
  return result;
}

pod salvage_pod(const field& object, const pod_rules& rules, const pod* previous, std::string problem) {
  auto result = decode_identity(object);
  const bool known = previous != nullptr && previous->uid == result.uid;
  if (known) {
    result.labels = previous->labels;
    result.spec = previous->spec;
    if (result.node_name.empty())
      result.node_name = previous->node_name;
  }
  result.spec.unreadable = std::move(problem);
  try {
    decode_request(object, rules, result.spec);
  } catch (const input_error&) {
    if (!known)
      result.spec.uses.request.pods = boundless;
  }
  return result;
}

} // namespace usher::model
