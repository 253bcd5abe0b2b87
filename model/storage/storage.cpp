#include "usher/model/storage/storage.hpp"

#include <algorithm>
#include <tuple>

namespace usher::model {

bool persistent_volume::operator==(const persistent_volume& other) const {
  const auto members = [](const persistent_volume& of) {
    return std::tie(of.modes, of.type, of.bytes, of.labels, of.nodes, of.claim, of.is_available, of.is_csi,
                    of.id);
  };
  return members(*this) == members(other);
}

bool csi_node::has_migrated(std::string_view plugin) const {
  return std::ranges::find(migrated_plugins, plugin) != migrated_plugins.end();
}

const csi_node::driver* csi_node::find(std::string_view name) const {
  const auto found = std::ranges::find(drivers, name, &driver::name);
  return found == drivers.end() ? nullptr : &*found;
}

std::optional<std::int32_t> csi_node::limit_for(const volume_id& volume) const {
  const auto* own = find(volume.driver);
  const bool counts = volume.needs_migration_of.empty() || has_migrated(volume.needs_migration_of);
  return own != nullptr && counts ? own->limit : std::nullopt;
}

} // namespace usher::model
