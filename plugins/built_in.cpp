#include "usher/plugins/built_in.hpp"

#include "usher/plugins/default_binder.hpp"
#include "usher/plugins/dynamic_resources.hpp"
#include "usher/plugins/image_locality.hpp"
#include "usher/plugins/node_affinity.hpp"
#include "usher/plugins/node_name.hpp"
#include "usher/plugins/node_ports.hpp"
#include "usher/plugins/node_resources/balanced_allocation.hpp"
#include "usher/plugins/node_resources/fit.hpp"
#include "usher/plugins/node_unschedulable.hpp"
#include "usher/plugins/pod_affinity/inter_pod_affinity.hpp"
#include "usher/plugins/preemption/default_preemption.hpp"
#include "usher/plugins/priority_sort.hpp"
#include "usher/plugins/scheduling_gates.hpp"
#include "usher/plugins/stand_ins.hpp"
#include "usher/plugins/taint_toleration.hpp"
#include "usher/plugins/topology_spread/pod_topology_spread.hpp"
#include "usher/plugins/volume_restrictions.hpp"

namespace usher::plugins {

registry built_in_plugins(const features& enabled) {
  const auto unweighted_if = [](bool on) { return on ? std::optional{0} : std::nullopt; };
  return {
    describe<scheduling_gates>(0),
    describe<priority_sort>(0),
    describe<node_unschedulable>(0),
    describe<node_name>(0),
    describe<taint_toleration>(3),
    describe<node_affinity>(2),
    describe<node_ports>(0),
    describe<node_resources_fit>(1),
    describe<volume_restrictions>(0),
    stand_in_for("NodeVolumeLimits", 0),
    stand_in_for("VolumeBinding", 0),
    stand_in_for("VolumeZone", 0),
    describe<pod_topology_spread>(2),
    describe<inter_pod_affinity>(2),
    describe<dynamic_resources>(unweighted_if(enabled.dynamic_resources)),
    describe<default_preemption>(0),
    describe<balanced_allocation>(1),
    describe<image_locality>(1),
    describe<default_binder>(0),
    stand_in_for("NodeDeclaredFeatures", unweighted_if(enabled.node_declared_features)),
    stand_in_for("GangScheduling", unweighted_if(enabled.gang_scheduling)),
  };
}

} // namespace usher::plugins
