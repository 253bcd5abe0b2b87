#pragma once

#include "usher/model/selector.hpp"
#include "usher/model/volume_id.hpp"

#include <memory>

/// What scheduling reads of volumes, their claims and their drivers.
namespace usher::model {

inline constexpr std::string_view selected_node_annotation = "volume.kubernetes.io/selected-node";

/// Bits, as a volume offers several and a claim may need several.
using access_modes = std::uint8_t;
inline constexpr access_modes many_nodes = 1 << 1 | 1 << 2; ///< ReadOnlyMany and ReadWriteMany.
inline constexpr access_modes read_write_once_pod = 1 << 3;

/// What a volume and a claim have to agree on.
struct volume_type {
  std::string storage_class;
  std::string attributes_class;
  bool is_block = false;
  bool operator==(const volume_type&) const = default;
};

struct volume_claim {
  access_modes modes = 0;
  volume_type type;
  std::optional<std::int64_t> bytes;
  label_selector selector;
  std::string volume_name;
  bool is_bound = false; ///< It names a volume, and the volume controller has confirmed that.
  bool is_lost = false;
  std::optional<std::string> selected_node; ///< For which it is being provisioned.

  bool is_exclusive() const { return (modes & read_write_once_pod) != 0; }
  bool operator==(const volume_claim&) const = default;
};

struct claim_reference {
  std::string namespace_name;
  std::string name;
  std::string uid; ///< Empty if the volume is set aside for any claim of that name.

  bool admits(const claim_reference& claim) const {
    return namespace_name == claim.namespace_name && name == claim.name && (uid.empty() || uid == claim.uid);
  }
  bool operator==(const claim_reference&) const = default;
};

/// Where an in-tree volume can be used once its plugin has given way to a CSI driver.
struct migrated_affinity {
  std::string plugin;
  node_selector nodes;
  bool operator==(const migrated_affinity&) const = default;
};

struct persistent_volume {
  access_modes modes = 0;
  volume_type type;
  std::int64_t bytes = 0;
  label_set labels;
  node_selector nodes;
  std::optional<claim_reference> claim;
  bool is_available = false; ///< Its phase.
  bool is_csi = false;
  volume_id id;
  std::shared_ptr<const migrated_affinity> migrated; ///< Derived from the members above.

  bool operator==(const persistent_volume& other) const;
};

struct storage_class {
  std::string provisioner;
  bool waits_for_consumer = false;
  node_selector topologies;
  bool operator==(const storage_class&) const = default;
};

struct csi_node {
  struct driver {
    std::string name;
    std::optional<std::int32_t> limit;
    std::vector<std::string> topology_keys;
    bool operator==(const driver&) const = default;
  };

  std::vector<driver> drivers;
  std::vector<std::string> migrated_plugins;

  bool has_migrated(std::string_view plugin) const;
  /// Null if the node does not have it.
  const driver* find(std::string_view name) const;
  /// The most volumes of its driver that the node takes, if this one counts towards a limit.
  std::optional<std::int32_t> limit_for(const volume_id& volume) const;
  bool operator==(const csi_node&) const = default;
};

struct csi_driver {
  bool reports_capacity = false;
  bool is_required = false; ///< Its `preventPodSchedulingIfMissing`.
  bool attaches = true;     ///< Its `attachRequired`.
  bool operator==(const csi_driver&) const = default;
};

struct storage_capacity {
  std::string storage_class;
  node_selector nodes;
  std::int64_t bytes = 0;
  std::int64_t largest_volume = -1; ///< Below any request if the driver reports no size.
  bool operator==(const storage_capacity&) const = default;
};

struct volume_attachment {
  std::string node;
  std::string attacher;
  std::string volume_name; ///< Empty for an inline volume.
  bool operator==(const volume_attachment&) const = default;
};

} // namespace usher::model
