#include "usher/model/decode/decode_storage.hpp"

#include "usher/model/decode.hpp"
#include "usher/model/storage/in_tree.hpp"

namespace usher::model {
namespace {

access_modes decode_modes(const field& list) {
  access_modes modes = 0;
  for (const auto& mode : list.items())
    modes |= 1U << mode.one_of({"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"});
  return modes;
}

volume_type decode_type(const field& source) {
  const auto spec = source["spec"];
  return {source["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"].string(
            spec["storageClassName"].text()),
          spec["volumeAttributesClassName"].string(),
          spec["volumeMode"] && spec["volumeMode"].one_of({"Filesystem", "Block"}) == 1};
}

/// kube-scheduler 1.34 checks this against a node's labels alone, so that `matchFields` admits every node.
node_selector decode_volume_affinity(const field& required) {
  auto nodes = decode_node_selector(required);
  const auto has_names = [](const node_selector_term& term) { return !term.names.empty(); };
  if (nodes.terms && std::ranges::any_of(*nodes.terms, has_names))
    nodes.terms->edit([](auto& terms) {
      for (auto& term : terms)
        for (auto& each : term.names)
          each = {each.key, selector_operator::exists};
    });
  return nodes;
}

} // namespace

volume_claim decode_volume_claim(const field& source) {
  const auto spec = source["spec"];
  const auto annotations = source["metadata"]["annotations"];
  volume_claim claim{.modes = decode_modes(spec["accessModes"]),
                     .type = decode_type(source),
                     .selector = decode_label_selector(spec["selector"]),
                     .volume_name = spec["volumeName"].string(),
                     .is_lost = source["status"]["phase"].text() == "Lost"};
  claim.is_bound = !claim.volume_name.empty() && annotations["pv.kubernetes.io/bind-completed"];
  if (const auto size = spec["resources"]["requests"]["storage"])
    claim.bytes = size.amount().units();
  if (const auto node = annotations[selected_node_annotation])
    claim.selected_node = node.string();
  return claim;
}

persistent_volume decode_persistent_volume(const field& source) {
  const auto spec = source["spec"];
  persistent_volume volume{.modes = decode_modes(spec["accessModes"]),
                           .type = decode_type(source),
                           .labels = decode_labels(source["metadata"]["labels"]),
                           .nodes = decode_volume_affinity(spec["nodeAffinity"]["required"]),
                           // One with no phase comes from a file, and the controller would give it this.
                           .is_available = source["status"]["phase"].text("Available") == "Available",
                           .is_csi = static_cast<bool>(spec["csi"])};
  if (const auto size = spec["capacity"]["storage"])
    volume.bytes = size.amount().units();
  if (const auto claim = spec["claimRef"])
    volume.claim = {claim["namespace"].string(), claim["name"].string(), claim["uid"].string()};
  if (volume.is_csi) {
    volume.id = {spec["csi"]["driver"].string(), spec["csi"]["volumeHandle"].string()};
  } else {
    volume.id = in_tree_id(spec, volume.labels);
    volume.migrated = in_tree_affinity(spec, volume);
  }
  return volume;
}

storage_class decode_storage_class(const field& source) {
  const auto mode = source["volumeBindingMode"];
  storage_class result{source["provisioner"].string(),
                       mode && mode.one_of({"Immediate", "WaitForFirstConsumer"}) == 1};
  std::vector<node_selector_term> terms;
  for (const auto& topology : source["allowedTopologies"].items()) {
    auto& term = terms.emplace_back();
    for (const auto& each : topology["matchLabelExpressions"].items())
      term.labels.requirements.push_back(
        {each["key"].string(), selector_operator::in, each["values"].strings()});
  }
  if (!terms.empty())
    result.topologies.terms = std::move(terms);
  return result;
}

csi_node decode_csi_node(const field& source) {
  csi_node result;
  for (const auto& each : source["spec"]["drivers"].items()) {
    auto& driver = result.drivers.emplace_back();
    driver = {.name = each["name"].required_string(), .topology_keys = each["topologyKeys"].strings()};
    if (const auto count = each["allocatable"]["count"])
      driver.limit = count.integer_in(0, INT32_MAX);
  }
  auto migrated = source["metadata"]["annotations"]["storage.alpha.kubernetes.io/migrated-plugins"].text();
  while (!migrated.empty()) {
    const auto& plugin = result.migrated_plugins.emplace_back(migrated.substr(0, migrated.find(',')));
    migrated.remove_prefix(std::min(migrated.size(), plugin.size() + 1));
  }
  return result;
}

storage_capacity decode_storage_capacity(const field& source) {
  storage_capacity result{source["storageClassName"].string()};
  if (const auto topology = source["nodeTopology"]; !topology)
    result.nodes.terms.emplace();
  else if (auto labels = decode_label_selector(topology); !labels.requirements.empty())
    result.nodes.terms.emplace().push_back({std::move(labels)});
  if (const auto size = source["capacity"])
    result.largest_volume = result.bytes = size.amount().units();
  if (const auto size = source["maximumVolumeSize"])
    result.largest_volume = size.amount().units();
  return result;
}

volume_attachment decode_volume_attachment(const field& source) {
  const auto spec = source["spec"];
  return {spec["nodeName"].string(), spec["attacher"].string(),
          spec["source"]["persistentVolumeName"].string()};
}

} // namespace usher::model
