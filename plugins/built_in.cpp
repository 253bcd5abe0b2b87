#include "usher/plugins/built_in.hpp"

#include "usher/plugins/default_binder.hpp"
#include "usher/plugins/devices/dynamic_resources.hpp"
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
#include "usher/plugins/volumes/node_volume_limits.hpp"
#include "usher/plugins/volumes/volume_binding.hpp"
#include "usher/plugins/volumes/volume_restrictions.hpp"
#include "usher/plugins/volumes/volume_zone.hpp"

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
    describe<node_volume_limits>(0),
    describe<volume_binding>(0),
    describe<volume_zone>(0),
    describe<pod_topology_spread>(2),
    describe<inter_pod_affinity>(2),
    describe<dynamic_resources>(
      enabled.dynamic_resources ? std::optional{enabled.devices.scores_choices ? 2 : 0} : std::nullopt),
    describe<default_preemption>(0),
    describe<balanced_allocation>(1),
    describe<image_locality>(1),
    describe<default_binder>(0),
    stand_in_for("NodeDeclaredFeatures", unweighted_if(enabled.node_declared_features)),
    stand_in_for("GangScheduling", unweighted_if(enabled.gang_scheduling)),
  };
}

} // namespace usher::plugins
