#include "usher/model/decode.hpp"
#include "usher/model/decode/decode_extras.hpp"
#include "usher/model/decode/decode_groups.hpp"
#include "usher/model/decode/decode_relations.hpp"
#include "usher/model/decode/decode_request.hpp"
#include "usher/model/storage/in_tree.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::model {
namespace {

std::string text_or(const field& source, std::string_view fallback) {
  return std::string{source.text().empty() ? fallback : source.text()};
}

template <class Decoder>
auto list_of(const field& list, Decoder decode) {
  const auto items = list.items();
  std::vector<decltype(decode(list))> decoded;
  decoded.reserve(items.size());
  for (const auto& each : items)
    decoded.push_back(decode(each));
  return decoded;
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
  if (const auto start = status["startTime"])
    into.started_at = start.unix_time();
  for (const auto& condition : status["conditions"].items()) {
    const auto type = condition["type"].text();
    if (type == "PodScheduled" && condition["status"].text() == "False")
      into.failure = {condition["reason"].string(), condition["message"].string(),
                      condition["observedGeneration"].integer()};
    if (type == "DisruptionTarget" && condition["status"].text() == "True")
      into.preempted = into.terminating && condition["reason"].text() == "PreemptionByScheduler";
  }
}

std::string with_tag(std::string image) {
  const auto last = image.find_last_of(":/");
  if (last == image.npos || image[last] != ':')
    image += ":latest";
  return image;
}

void decode_containers(const field& spec, const decode_options& options, pod_spec& into, rare_spec& rare) {
  bool restarts_all = false;
  bool has_mount_options = false;
  std::vector<std::string> images;
  for (const auto* list : {"initContainers", "containers"}) {
    for (const auto& container : spec[list].items()) {
      images.push_back(with_tag(container["image"].string()));
      for (const auto& rule : container["restartPolicyRules"].items())
        restarts_all |= rule["action"].text() == "RestartAllContainers";
      if (options.infers_mount_options)
        for (const auto& mount : container["volumeMounts"].items())
          has_mount_options |= !mount["bindMountOptions"].items().empty();
    }
  }
  into.images = std::move(images);
  if (restarts_all)
    rare.node_features.emplace_back("RestartAllContainersOnContainerExits");
  if (options.infers_user_namespaces && spec["hostNetwork"].boolean() && !spec["hostUsers"].boolean(true))
    rare.node_features.emplace_back("UserNamespacesHostNetworkSupport");
  if (has_mount_options)
    rare.node_features.emplace_back("VolumeBindMountOptions");
}

void decode_disk(const field& volume, std::vector<disk>& into) {
  if (const auto ebs = volume["awsElasticBlockStore"])
    into.push_back({"ebs " + ebs["volumeID"].string(), false});
  if (const auto gce = volume["gcePersistentDisk"])
    into.push_back({"gce " + gce["pdName"].string(), gce["readOnly"].boolean()});
  if (const auto iscsi = volume["iscsi"])
    into.push_back({"iscsi " + iscsi["iqn"].string(), iscsi["readOnly"].boolean()});
  const auto rbd = volume["rbd"]; // It is the same disk if any one monitor is the same.
  for (const auto& monitor : rbd["monitors"].strings())
    into.push_back({fmt::format("rbd {}/{} {}", text_or(rbd["pool"], "rbd"), rbd["image"].text(), monitor),
                    rbd["readOnly"].boolean()});
}

void decode_volumes(const field& volumes, const std::string& pod_name, const decode_options& options,
                    pod_spec& into, rare_spec& rare) {
  std::vector<claim_use> claims;
  std::vector<volume_id> attached;
  std::vector<disk> disks;
  for (const auto& volume : volumes.items()) {
    if (const auto claim = volume["persistentVolumeClaim"])
      claims.push_back({claim["claimName"].string()});
    else if (volume["ephemeral"])
      claims.push_back({pod_name + '-' + volume["name"].string(), true});
    else if (options.image_volumes && volume["image"])
      rare.volume_images.push_back(with_tag(volume["image"]["reference"].string()));
    else if (auto id = in_tree_id(volume); !id.driver.empty())
      attached.push_back(std::move(id));
    decode_disk(volume, disks);
  }
  into.volume_claims = std::move(claims);
  into.attached_disks = std::move(attached);
  into.disks = std::move(disks);
}

/// Nothing if the controller has found that the pod needs no claim for this entry.
std::optional<claim_use> resolve_claim(const field& entry, const field& statuses) {
  if (const auto name = entry["resourceClaimName"])
    return claim_use{name.string()};
  for (const auto& status : statuses.items()) {
    if (const auto name = status["resourceClaimName"]; status["name"].text() == entry["name"].text())
      return name ? std::optional{claim_use{name.string(), true}} : std::nullopt;
  }
  return claim_use{entry["name"].string(), true, true};
}

std::vector<claim_use> decode_resource_claims(const field& object) {
  std::vector<claim_use> uses;
  for (const auto& entry : object["spec"]["resourceClaims"].items()) {
    auto use = resolve_claim(entry, object["status"]["resourceClaimStatuses"]);
    const auto is_same = [&](const claim_use& each) { return !each.is_awaited && each.name == use->name; };
    if (use && (use->is_awaited || std::ranges::none_of(uses, is_same)))
      uses.push_back(std::move(*use));
  }
  return uses;
}

void decode_membership(const field& object, const decode_options& options, pod& into, rare_spec& rare) {
  const auto spec = object["spec"];
  rare.pod_group = options.reads_scheduling_group ? spec["schedulingGroup"]["podGroupName"].string() : "";
  rare.names_workload = rare.pod_group.empty() && spec["workloadRef"];
  const bool has_label = find_label(into.labels, pod_group_label) != nullptr;
  if (rare.pod_group.empty() && !has_label)
    rare.job.held = decode_job_terms(object["metadata"], into.spec.scheduler_name);
  into.running = (has_label || rare.job.held) && object["status"]["phase"].text() == "Running";
}

/// Returns whether it succeeded.
template <class Action>
bool try_to(Action action) {
  try {
    action();
    return true;
  } catch (const input_error&) {
    return false;
  }
}

} // namespace

pod decode_pod(const field& object, const decode_options& options) {
  auto result = decode_identity(object);
  result.labels = decode_labels(object["metadata"]["labels"]);
  decode_status(object, result);

  const auto source = object["spec"];
  auto& spec = result.spec;
  spec.priority = source["priority"].integer_in(INT32_MIN, INT32_MAX);
  spec.may_preempt = decode_may_preempt(source["preemptionPolicy"]);
  spec.gates = list_of(source["schedulingGates"], [](const field& gate) { return gate["name"].string(); });
  spec.node_selector = decode_labels(source["nodeSelector"]);
  spec.affinity = decode_node_affinity(source["affinity"]["nodeAffinity"]);
  spec.tolerations =
    list_of(source["tolerations"], [&](const field& each) { return decode_toleration(each, options); });
  rare_spec rare{.extended_requests = decode_request(object, options, spec)};
  result.limits = decode_limits(source, options);
  decode_containers(source, options, spec, rare);
  decode_volumes(source["volumes"], result.name, options, spec, rare);
  decode_relations(object, options, result);
  spec.resource_claims = decode_resource_claims(object);
  decode_extras(object, options.kept, result);
  decode_membership(object, options, result, rare);
  rare.deadline_seconds = source["activeDeadlineSeconds"].integer_in(0, INT32_MAX);
  if (rare != rare_spec{})
    spec.rare.held = std::make_shared<const rare_spec>(std::move(rare));
  return result;
}

pod salvage_pod(const field& object, const decode_options& options, const pod* previous,
                std::string problem) {
  auto result = decode_identity(object);
  const bool known = previous != nullptr && previous->uid == result.uid;
  if (known) {
    result.labels = previous->labels;
    result.spec = previous->spec;
    if (result.node_name.empty())
      result.node_name = previous->node_name;
  }
  result.spec.rare.edit().unreadable = std::move(problem);
  if (!try_to([&] { decode_request(object, options, result.spec); }) && !known)
    result.spec.uses.request.pods = boundless;
  if (!try_to([&] { result.spec.priority = object["spec"]["priority"].integer_in(INT32_MIN, INT32_MAX); }))
    result.spec.priority = INT32_MAX;
  try_to([&] { result.labels = decode_labels(object["metadata"]["labels"]); });
  try_to([&] { decode_extras(object, options.kept, result); });
  try_to([&] { decode_membership(object, options, result, result.spec.rare.edit()); });
  if (!known)
    try_to([&] { decode_relations(object, options, result); });
  return result;
}

toleration decode_toleration(const field& source, const decode_options& options) {
  auto op = toleration_operator::equal;
  if (!source["operator"].text().empty())
    op = static_cast<toleration_operator>(source["operator"].one_of({"Equal", "Exists", "Lt", "Gt"}));
  if (op >= toleration_operator::less_than && !options.numeric_tolerations)
    op = toleration_operator::unknown;
  return {source["key"].string(), op, source["value"].string(), decode_effect(source["effect"])};
}

bool decode_may_preempt(const field& policy) {
  return !policy || policy.one_of({"Never", "PreemptLowerPriority"}) == 1;
}

} // namespace usher::model
