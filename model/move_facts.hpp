#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace usher::model {

/// What rebalancing reads of a pod. It is kept only with `extras::move_facts`.
struct move_facts {
  enum class readiness : std::uint8_t { unknown, ready, unready };

  std::string owner_kind; ///< Of its controller. `Node` for a static pod, and empty if it has none.
  std::string owner_name;
  bool is_system_critical = false;
  bool runs_to_completion = false; ///< It is a Job's, or is not restarted when it succeeds.
  readiness ready = readiness::unknown;
  std::int32_t deletion_cost = 0;
  std::string local_volume; ///< One whose data would be lost, unless an annotation says that it may be.
  std::string protection;   ///< An annotation that forbids its eviction, as `KEY=VALUE`.
  std::int64_t protected_seconds = 0; ///< If above zero, that holds only for so long from the pod's start.

  /// Whether it is a static pod or a DaemonSet's.
  bool comes_with_node() const { return owner_kind == "DaemonSet" || owner_kind == "Node"; }
  bool operator==(const move_facts&) const = default;
};

} // namespace usher::model
