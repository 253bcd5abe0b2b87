#include "usher/model/storage/in_tree.hpp"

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
  {"portworxVolume", "volumeID", portworx_plugin, "pxd.portworx.com", "", false},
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

using term_list = std::vector<node_selector_term>;

std::vector<requirement*> requirements_on(term_list& terms, std::string_view key) {
  std::vector<requirement*> found;
  for (auto& term : terms)
    for (auto& each : term.labels.requirements)
      if (each.key == key)
        found.push_back(&each);
  return found;
}

/// A key that is only tested for its presence is left as it is. Returns whether it was renamed.
bool rename_key(term_list& terms, std::string_view from, std::string_view to) {
  const auto found = requirements_on(terms, from);
  if (std::ranges::all_of(found, [](const requirement* each) { return each->values.empty(); }))
    return false;
  for (auto* each : found)
    each->key = to;
  return true;
}

/// The affinity decides before the labels do, and in each the GA key wins.
bool uses_beta_keys(term_list& terms, const label_set& labels) {
  if (!requirements_on(terms, zone_label).empty())
    return false;
  return !requirements_on(terms, beta_zone_label).empty() ||
         (find_label(labels, zone_label) == nullptr && find_label(labels, beta_zone_label) != nullptr);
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
  auto terms = volume.nodes.terms ? volume.nodes.terms->copy() : term_list{};
  const bool is_beta = uses_beta_keys(terms, volume.labels);
  const std::string_view zone_key = is_beta ? beta_zone_label : zone_label;
  const auto* label = find_label(volume.labels, zone_key);
  if (!rename_key(terms, zone_key, plugin->zone_key) && label != nullptr) {
    if (!volume.nodes.terms)
      terms.emplace_back();
    for (auto& term : terms)
      term.labels.requirements.push_back(
        {std::string{plugin->zone_key}, selector_operator::in, split_zones(*label)});
  }
  if (is_beta)
    rename_key(terms, beta_region_label, region_label);
  auto migrated = std::make_shared<migrated_affinity>(std::string{plugin->name}, volume.nodes);
  if (!terms.empty())
    migrated->nodes.terms = std::move(terms);
  return migrated;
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
