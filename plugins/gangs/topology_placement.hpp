#pragma once

#include "usher/plugins/framework/group_points.hpp"

namespace usher::plugins {

/// Offers a gang one domain for each value of its topology key, in the order of the values, and with outer
/// keys for each combination. A node without that label is in none. Once a member is placed, there is only
/// that member's domain.
class topology_placement final : public placement_generate_plugin {
public:
  static constexpr std::string_view name = "TopologyPlacementGenerator";

  domains_result generate_domains(const gang& who, const node_table& cluster) const override;
};

} // namespace usher::plugins
