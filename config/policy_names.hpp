#pragma once

#include <array>
#include <cstdint>
#include <string_view>

/// The names that a Policy may use, and the plugins that they stand for.
namespace usher::config::policy_names {

enum class usage : std::uint8_t { on_request, by_default, always };

struct predicate {
  std::string_view name;
  std::string_view plugin;
  usage used = usage::on_request;
};

/// They run in this order, whatever the file's. A name with several rows stands for all of their plugins.
inline constexpr auto predicates = std::to_array<predicate>({
  {"CheckNodeCondition", "CheckNodeCondition"},
  {"CheckNodeUnschedulable", "NodeUnschedulable", usage::always},
  {"GeneralPredicates", "NodeResourcesFit", usage::by_default},
  {"GeneralPredicates", "NodeName", usage::by_default},
  {"GeneralPredicates", "NodePorts", usage::by_default},
  {"GeneralPredicates", "NodeAffinity", usage::by_default},
  {"HostName", "NodeName"},
  {"PodFitsHost", "NodeName"},
  {"PodFitsHostPorts", "NodePorts"},
  {"PodFitsPorts", "NodePorts"},
  {"MatchNodeSelector", "NodeAffinity"},
  {"PodMatchNodeSelector", "NodeAffinity"},
  {"PodFitsResources", "NodeResourcesFit"},
  {"NoDiskConflict", "VolumeRestrictions", usage::by_default},
  {"PodToleratesNodeTaints", "TaintToleration", usage::always},
  {"PodToleratesNodeNoExecuteTaints", "TaintToleration"},
  {"CheckNodeLabelPresence", "NodeLabel"},
  {"CheckServiceAffinity", "ServiceAffinity"},
  {"MaxEBSVolumeCount", "NodeVolumeLimits", usage::by_default},
  {"MaxGCEPDVolumeCount", "NodeVolumeLimits", usage::by_default},
  {"MaxCSIVolumeCountPred", "NodeVolumeLimits", usage::by_default},
  {"MaxCSIVolumeCount", "NodeVolumeLimits"},
  {"MaxAzureDiskVolumeCount", "NodeVolumeLimits", usage::by_default},
  {"MaxCinderVolumeCount", "NodeVolumeLimits"},
  {"CheckVolumeBinding", "VolumeBinding", usage::by_default},
  {"NoVolumeZoneConflict", "VolumeZone", usage::by_default},
  {"CheckNodeMemoryPressure", "CheckNodeMemoryPressure"},
  {"CheckNodePIDPressure", "CheckNodePIDPressure"},
  {"CheckNodeDiskPressure", "CheckNodeDiskPressure"},
  {"EvenPodsSpread", "PodTopologySpread", usage::by_default},
  {"MatchInterPodAffinity", "InterPodAffinity", usage::by_default},
});

struct priority {
  std::string_view name;
  std::string_view plugin;         ///< Empty for one that gives every node the same.
  std::int32_t default_weight = 0; ///< 0 unless it is among the defaults.
};

inline constexpr auto priorities = std::to_array<priority>({
  {"LeastRequestedPriority", "NodeResourcesFit", 1},
  {"MostRequestedPriority", "MostRequestedPriority"},
  {"RequestedToCapacityRatioPriority", "RequestedToCapacityRatioPriority"},
  {"BalancedResourceAllocation", "NodeResourcesBalancedAllocation", 1},
  {"NodeAffinityPriority", "NodeAffinity", 1},
  {"TaintTolerationPriority", "TaintToleration", 1},
  {"ImageLocalityPriority", "ImageLocality", 1},
  {"InterPodAffinityPriority", "InterPodAffinity", 1},
  {"EvenPodsSpreadPriority", "PodTopologySpread", 2},
  {"SelectorSpreadPriority", "SelectorSpread", 1},
  {"ServiceSpreadingPriority", "ServiceSpreading"},
  {"NodePreferAvoidPodsPriority", "NodePreferAvoidPods", 10000},
  {"ResourceLimitsPriority", "NodeResourceLimits"},
  {"EqualPriority", ""},
  {"EqualPriorityMap", ""},
  {"CalculateAntiAffinityPriorityMap", ""}, // Without an argument it has no label to spread over.
});

/// The plugins that kube-scheduler has too, and that it enables by default.
inline constexpr auto modern_plugins = std::to_array<std::string_view>(
  {"NodeUnschedulable", "NodeName", "TaintToleration", "NodeAffinity", "NodePorts", "NodeResourcesFit",
   "VolumeRestrictions", "NodeVolumeLimits", "VolumeBinding", "VolumeZone", "PodTopologySpread",
   "InterPodAffinity", "NodeResourcesBalancedAllocation", "ImageLocality"});

} // namespace usher::config::policy_names
