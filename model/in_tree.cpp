#include "usher/model/in_tree.hpp"

#include <algorithm>
#include <array>

namespace usher::model {
namespace {

struct in_tree_plugin {
  std::string_view source; ///< The member of a volume.
  std::string_view disk;   ///< The member of that which names the disk.
  std::string_view name;
  std::string_view driver;
  std::string_view zone_key;
  bool is_migrated_everywhere = true;

  volume_id id_of(std::string handle) const {
    return {std::string{driver}, std::move(handle), std::string{is_migrated_everywhere ? "" : name}};
  }
};

constexpr auto plugins = std::to_array<in_tree_plugin>({
  {"awsElasticBlockStore", "volumeID", "kubernetes.io/aws-ebs", "ebs.csi.aws.com",
   "topology.ebs.csi.aws.com/zone"},
  {"gcePersistentDisk", "pdName", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io", "topology.gke.io/zone"},
  {"azureDisk", "diskURI", "kubernetes.io/azure-disk", "disk.csi.azure.com", ""},
  {"cinder", "volumeID", "kubernetes.io/cinder", "cinder.csi.openstack.org",
   "topology.cinder.csi.openstack.org/zone"},
  {"portworxVolume", "volumeID", "kubernetes.io/portworx-volume", "pxd.portworx.com", "", false},
});

const in_tree_plugin* plugin_of(const field& source) {
  const auto* found =
    std::ranges::find_if(plugins, [&](const auto& each) { return static_cast<bool>(source[each.source]); });
  return found == plugins.end() ? nullptr : found;
}

std::string gce_handle(const std::string& disk, const label_set& labels) {
  const auto* label = find_label(labels, beta_zone_label);
  if (label == nullptr || label->empty())
    label = find_label(labels, zone_label);
  const auto zones = split_zones(label != nullptr ? *label : "");
  const auto place = zones.size() > 1 ? "regions/" + zones.front().substr(0, zones.front().rfind('-'))
                                      : "zones/" + (zones.empty() ? "UNSPECIFIED" : zones.front());
  return "projects/UNSPECIFIED/" + place + "/disks/" + disk;
}

/// Returns whether there was any such requirement.
bool rename_key(node_selector& nodes, std::string_view from, std::string_view to) {
  bool found = false;
  for (auto& term : nodes.terms ? std::span{*nodes.terms} : std::span<node_selector_term>{}) {
    for (auto& each : term.labels.requirements) {
      if (each.key == from) {
        each.key = to;
        found = true;
      }
    }
  }
  return found;
}

} // namespace

volume_id in_tree_id(const field& source, const label_set& labels) {
  const auto* plugin = plugin_of(source);
  if (plugin == nullptr)
    return {};
  auto disk = source[plugin->source][plugin->disk].string();
  if (disk.starts_with("aws://")) // As in aws://us-east-1a/vol-123.
    disk.erase(0, disk.rfind('/') + 1);
  return plugin->id_of(plugin->source == "gcePersistentDisk" ? gce_handle(disk, labels) : disk);
}

std::shared_ptr<const migrated_affinity> in_tree_affinity(const field& spec,
                                                          const persistent_volume& volume) {
  const auto* plugin = plugin_of(spec);
  if (plugin == nullptr || plugin->zone_key.empty())
    return nullptr;
  auto nodes = volume.nodes;
  bool is_beta = false;
  bool is_renamed = rename_key(nodes, zone_label, plugin->zone_key);
  if (!is_renamed)
    is_renamed = is_beta = rename_key(nodes, beta_zone_label, plugin->zone_key);
  if (!is_renamed) {
    const auto* label = find_label(volume.labels, zone_label);
    if (label == nullptr) {
      label = find_label(volume.labels, beta_zone_label);
      is_beta = label != nullptr;
    }
    if (label != nullptr)
      for (auto& term : nodes.terms ? *nodes.terms : nodes.terms.emplace(1))
        term.labels.requirements.push_back(
          {std::string{plugin->zone_key}, selector_operator::in, split_zones(*label)});
  }
  if (is_beta)
    rename_key(nodes, beta_region_label, region_label);
  return std::make_shared<const migrated_affinity>(
    migrated_affinity{std::string{plugin->name}, std::move(nodes)});
}

volume_id provisional_id(const std::string& provisioner, std::string handle) {
  const auto* plugin = std::ranges::find(plugins, provisioner, &in_tree_plugin::name);
  return plugin == plugins.end() ? volume_id{provisioner, std::move(handle)}
                                 : plugin->id_of(std::move(handle));
}

std::vector<std::string> split_zones(std::string_view label) {
  std::vector<std::string> zones;
  for (std::size_t start = 0, end = 0; end != label.npos; start = end + 2) {
    end = label.find("__", start);
    if (zones.emplace_back(label.substr(start, end - start)).empty())
      return {};
  }
  return zones;
}

} // namespace usher::model
