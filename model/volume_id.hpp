#pragma once

#include <compare>
#include <string>

namespace usher::model {

/// A volume as attach limits count it.
struct volume_id {
  std::string driver; ///< Empty if no CSI driver attaches it.
  std::string handle;
  /// If set, it counts only on a node that has migrated this in-tree plugin.
  std::string needs_migration_of;
  auto operator<=>(const volume_id&) const = default;
};

} // namespace usher::model
