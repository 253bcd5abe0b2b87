#include "usher/plugins/built_in.hpp"

#include "usher/plugins/default_binder.hpp"
#include "usher/plugins/devices/dynamic_resources.hpp"
#include "usher/plugins/extenders/extender_plugin.hpp"
#include "usher/plugins/fragmentation/fragmentation.hpp"
#include "usher/plugins/gangs/coscheduling.hpp"
#include "usher/plugins/gangs/gang_reservation.hpp"
#include "usher/plugins/gangs/gang_scheduling.hpp"
#include "usher/plugins/gangs/pod_group_pods_count.hpp"
#include "usher/plugins/gangs/topology_placement.hpp"
#include "usher/plugins/gangs/volcano_gangs.hpp"
#include "usher/plugins/image_locality.hpp"
#include "usher/plugins/legacy/node_conditions.hpp"
#include "usher/plugins/legacy/node_label.hpp"
#include "usher/plugins/legacy/prefer_avoid_pods.hpp"
#include "usher/plugins/legacy/resource_scores.hpp"
#include "usher/plugins/legacy/selector_spread.hpp"
#include "usher/plugins/legacy/service_affinity.hpp"
#include "usher/plugins/load/measured_load.hpp"
#include "usher/plugins/node_affinity.hpp"
#include "usher/plugins/node_declared_features.hpp"
#include "usher/plugins/node_name.hpp"
#include "usher/plugins/node_ports.hpp"
#include "usher/plugins/node_resources/balanced_allocation.hpp"
#include "usher/plugins/node_resources/fit.hpp"
#include "usher/plugins/node_unschedulable.hpp"
#include "usher/plugins/pod_affinity/inter_pod_affinity.hpp"
#include "usher/plugins/preemption/default_preemption.hpp"
#include "usher/plugins/priority_sort.hpp"
#include "usher/plugins/queues/fair_queues.hpp"
#include "usher/plugins/rebalancing/rebalancing.hpp"
#include "usher/plugins/scheduling_gates.hpp"
#include "usher/plugins/taint_toleration.hpp"
#include "usher/plugins/topology_spread/pod_topology_spread.hpp"
#include "usher/plugins/volumes/node_volume_limits.hpp"
#include "usher/plugins/volumes/volume_binding.hpp"
#include "usher/plugins/volumes/volume_restrictions.hpp"
#include "usher/plugins/volumes/volume_zone.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

template <class Plugin>
registration own(std::optional<std::int32_t> default_weight = std::nullopt) {
  auto entry = describe<Plugin>(default_weight);
  entry.is_trusted = true;
  if constexpr (!requires { Plugin::reads(); })
    entry.reads = {};
  if constexpr (!declares_kinds<Plugin>)
    entry.kinds = [](const model::field&, const features&) { return model::kind_list{}; };
  return entry;
}

/// Only files have bound pods with no status. A scheduler needs no details, so a reload can add the plugin.
registration measured_load_with(const features& enabled) {
  auto entry = own<measured_load>();
  entry.reads.pod_details = enabled.is_recorded;
  return entry;
}

registration rebalancing_entry() {
  auto entry = own<rebalancing>();
  entry.kinds = rebalancing::kinds_for;
  entry.implied_weight = rebalancing::implied_weight;
  return entry;
}

registration implied_unless(bool is_upstream_default, registration entry) {
  entry.is_implied = !is_upstream_default;
  return entry;
}

} // namespace

registry built_in_plugins(const features& enabled) {
  const auto unweighted_if = [](bool on) { return on ? std::optional{0} : std::nullopt; };
  return {
    own<scheduling_gates>(0),
    own<priority_sort>(0),
    enabled.node_name_goes_first ? own<node_name>(0) : own<node_unschedulable>(0),
    enabled.node_name_goes_first ? own<node_unschedulable>(0) : own<node_name>(0),
    own<taint_toleration>(3),
    own<node_affinity>(2),
    own<node_ports>(0),
    own<node_resources_fit>(1),
    own<volume_restrictions>(0),
    own<node_volume_limits>(0),
    own<volume_binding>(0),
    own<volume_zone>(0),
    own<pod_topology_spread>(2),
    own<inter_pod_affinity>(2),
    own<dynamic_resources>(enabled.dynamic_resources ? std::optional{enabled.devices.scores_choices ? 2 : 0}
                                                     : std::nullopt),
    own<default_preemption>(0),
    own<balanced_allocation>(1),
    own<image_locality>(1),
    own<default_binder>(0),
    own<node_declared_features>(unweighted_if(enabled.node_declared_features)),
    implied_unless(enabled.gang_scheduling,
                   own<gang_scheduling>(unweighted_if(enabled.pod_groups || enabled.gang_scheduling))),
    implied_unless(enabled.group_topology, own<topology_placement>(0)),
    implied_unless(enabled.group_topology, own<pod_group_pods_count>(1)),
    implied_unless(false, own<coscheduling>(0)),
    implied_unless(false, own<volcano_gangs>(0)),
    implied_unless(false, own<gang_reservation>(0)),
    implied_unless(false, own<fair_queues>(0)),

    // usher's own, which a profile has to name.
    measured_load_with(enabled),
    own<fragmentation>(),
    rebalancing_entry(),

    // What only a Policy had.
    own<check_node_condition>(),
    own<check_memory_pressure>(),
    own<check_pid_pressure>(),
    own<check_disk_pressure>(),
    own<node_label>(),
    own<service_affinity>(),
    own<selector_spread>(),
    own<service_spreading>(),
    own<node_prefer_avoid_pods>(),
    own<node_resource_limits>(),
    own<most_requested>(),
    own<requested_to_capacity_ratio>(),
  };
}

void add_plugins(registry& known, const registry& more) {
  for (const auto& entry : more) {
    const auto refuse = [&](std::string_view problem) {
      throw model::input_error{fmt::format("the plugin {} {}", model::quoted(entry.name), problem)};
    };
    if (!model::is_qualified_name(entry.name))
      refuse("has no valid name; use one such as MyScorer or example.com/MyScorer");
    if (entry.name == extender_plugin::name || std::ranges::count(known, entry.name, &registration::name) > 0)
      refuse("is registered twice; load it once, or give it a name of its own, such as with a domain");
    if (!entry.make)
      refuse("has no way to be made; register it with describe<>()");
    known.push_back(entry);
  }
}

} // namespace usher::plugins
