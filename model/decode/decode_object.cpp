#include "usher/model/decode.hpp"
#include "usher/model/decode/decode_devices.hpp"
#include "usher/model/decode/decode_extras.hpp"
#include "usher/model/decode/decode_groups.hpp"
#include "usher/model/decode/decode_queue.hpp"
#include "usher/model/decode/decode_storage.hpp"
#include "usher/model/objects/group_membership.hpp"
#include "usher/model/storage/in_tree.hpp"

#include <algorithm>

namespace usher::model {
namespace {

namespace_labels decode_namespace(const field& metadata) {
  auto labels = decode_labels(metadata["labels"]);
  if (find_label(labels, namespace_name_label) == nullptr) // An API server adds it.
    labels.insert(std::ranges::lower_bound(labels, namespace_name_label, {}, &label::key),
                  {std::string{namespace_name_label}, metadata["name"].string()});
  return {std::move(labels)};
}

disruption_budget decode_budget(const field& source) {
  disruption_budget result{decode_label_selector(source["spec"]["selector"]),
                           source["status"]["disruptionsAllowed"].integer_in(INT32_MIN, INT32_MAX)};
  for (const auto& [name, since] : source["status"]["disruptedPods"].members())
    result.disrupted_pods.emplace_back(name);
  std::ranges::sort(result.disrupted_pods);
  result.lacks_selector = !source["spec"]["selector"];
  return result;
}

decltype(object::content) decode_content(const field& source, resource kind, std::string_view api_version) {
  const auto spec = source["spec"];
  switch (kind) {
  case resource::namespaces:
    return decode_namespace(source["metadata"]);
  case resource::services:
  case resource::replication_controllers: // Its selector defaults to the labels of its pods.
    return workload{label_selector::of(
      decode_labels(spec["selector"] ? spec["selector"] : spec["template"]["metadata"]["labels"]))};
  case resource::replica_sets:
  case resource::stateful_sets:
    return workload{decode_label_selector(spec["selector"])};
  case resource::disruption_budgets:
    return decode_budget(source);
  case resource::volume_claims:
    return decode_volume_claim(source);
  case resource::volumes:
    return decode_persistent_volume(source);
  case resource::storage_classes:
    return decode_storage_class(source);
  case resource::csi_nodes:
    return decode_csi_node(source);
  case resource::csi_drivers:
    return csi_driver{spec["storageCapacity"].boolean(), spec["preventPodSchedulingIfMissing"].boolean(),
                      spec["attachRequired"].boolean(true)};
  case resource::storage_capacities:
    return decode_storage_capacity(source);
  case resource::volume_attachments:
    return decode_volume_attachment(source);
  case resource::device_classes:
    return decode_device_class(source);
  case resource::resource_slices:
    return decode_resource_slice(source);
  case resource::resource_claims:
    return decode_resource_claim(source);
  case resource::device_taint_rules:
    return decode_device_taint_rule(source);
  case resource::pod_groups:
  case resource::coscheduling_groups:
  case resource::volcano_groups:
    return decode_pod_group(source, kind, api_version);
  case resource::finished_members:
  case resource::finished_volcano_members:
    return decode_finished_member(source);
  case resource::queues:
    return decode_queue(source);
  case resource::priority_classes:
    return priority_class{source["value"].integer_in(INT32_MIN, INT32_MAX)};
  case resource::nodes:
  case resource::pods:
    break;
  }
  throw std::logic_error{"nodes, pods and custom kinds have decoders of their own"};
}

object decode_identity(const field& metadata, resource kind, bool is_namespaced) {
  object result{{kind, metadata["namespace"].string(), metadata["name"].required_string()}};
  if (!is_namespaced)
    result.key.namespace_name.clear();
  else if (result.key.namespace_name.empty())
    result.key.namespace_name = "default";
  if (!is_amended(kind) && !is_pod_group(kind) && kind != resource::queues)
    return result;
  result.uid = metadata["uid"].string();
  result.version = metadata["resourceVersion"].string();
  result.terminating = static_cast<bool>(metadata["deletionTimestamp"]);
  for (const auto& owner : metadata["ownerReferences"].items())
    if (owner["controller"].boolean())
      result.controller_uid = owner["uid"].string();
  return result;
}

object decode_identity(const field& metadata, resource kind) {
  return decode_identity(metadata, kind, names_of(kind).is_namespaced);
}

object decode_built_in(const field& source, resource kind, std::string_view api_version, const extras& kept) {
  auto result = decode_identity(source["metadata"], kind);
  result.content = decode_content(source, kind, api_version);
  decode_extras(source, kept, result);
  return result;
}

custom_content decode_custom_content(const field& source, const declared_kind& kind) {
  try {
    return kind.decode(source);
  } catch (const input_error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw input_error{std::string{"its decoder threw: "} + error.what()};
  } catch (...) {
    throw input_error{"its decoder threw something other than a std::exception"};
  }
}

/// Both watches of finished pods may show a pod, and it is a member in only one of them.
object decode_for_one_watch(const field& pod, resource watch, const decode_options& options) {
  auto result = decode_finished_pod(pod, options);
  result.key.kind = watch;
  if (auto& member = std::get<finished_member>(result.content);
      (member.group_kind == resource::volcano_groups) != (watch == resource::finished_volcano_members))
    member.group.clear();
  return result;
}

} // namespace

object decode_object(const field& source, const declared_kind& kind, const decode_options& options) {
  if (is_finished_member(kind.id))
    return decode_for_one_watch(source, kind.id, options);
  if (is_built_in(kind.id)) {
    auto result = decode_built_in(source, kind.id, kind.names.api_version, options.kept);
    if (auto* drivers = std::get_if<csi_node>(&result.content);
        drivers != nullptr && options.portworx_is_migrated)
      drivers->migrated_plugins.emplace_back(portworx_plugin);
    return result;
  }
  auto result = decode_identity(source["metadata"], kind.id, kind.names.is_namespaced);
  result.content = decode_custom_content(source, kind);
  decode_extras(source, options.kept, result);
  return result;
}

object decode_object(const field& source, resource kind, const extras& kept) {
  return decode_built_in(source, kind, names_of(kind).api_version, kept);
}

std::optional<object> salvage_object(const field& source, resource kind, std::string problem,
                                     std::string_view api_version) {
  if (is_pod_group(kind)) {
    auto result = decode_identity(source["metadata"], kind);
    result.content =
      pod_group{.terms = {.unreadable = std::move(problem)}, .api_version = std::string{api_version}};
    return result;
  }
  if (kind == resource::queues) {
    auto result = decode_identity(source["metadata"], kind);
    result.content = queue{{.unreadable = std::move(problem)}};
    return result;
  }
  if (kind != resource::resource_claims)
    return std::nullopt;
  auto claim = decode_claim_status(source);
  claim.unreadable = std::move(problem);
  auto result = decode_identity(source["metadata"], kind);
  result.content = std::move(claim);
  return result;
}

} // namespace usher::model
