#pragma once

#include "usher/model/selector.hpp"

/// What a pod says about where it wants to be, relative to other pods.
namespace usher::model {

struct spread_constraint {
  std::string topology_key;
  std::int32_t max_skew = 1;
  std::int32_t min_domains = 1;
  bool is_hard = true; ///< DoNotSchedule, as opposed to ScheduleAnyway.
  bool honours_node_affinity = true;
  bool honours_taints = false;
  std::optional<label_selector> selector; ///< With `matchLabelKeys` folded in. Absent selects no pod.
  bool operator==(const spread_constraint&) const = default;
};

/// One term of a pod's podAffinity or podAntiAffinity.
struct affinity_term {
  bool repels = false;
  bool is_required = true;
  std::int32_t weight = 0; ///< Of a preferred term.
  std::string topology_key;
  std::optional<label_selector> selector; ///< Absent selects no pod.
  std::vector<std::string> namespaces;    ///< Sorted. The pod's own, if the term says nothing about them.
  std::optional<label_selector> namespace_selector; ///< Adds to `namespaces`.
  bool operator==(const affinity_term&) const = default;
};

} // namespace usher::model
