#pragma once

#include "usher/plugins/devices/selection.hpp"
#include "usher/plugins/framework/verdict.hpp"

namespace usher::plugins {

/// Claims that have no allocation, and the DeviceClasses that they name.
struct device_order {
  std::vector<model::object_ptr> claims;
  std::vector<model::object_ptr> classes;
  std::vector<model::device_taint_rule> taint_rules; ///< Those in force.

  const model::device_class& class_of(const model::device_demand& demand) const;
};

struct given_device {
  const model::device_demand* demand = nullptr;
  const inventory::offer* item = nullptr;
};

/// One request, and which of its choices is met.
struct met_request {
  std::size_t claim = 0; ///< A position in `device_order::claims`.
  const model::device_request* request = nullptr;
  std::size_t choice = 0;
  std::vector<given_device> devices;

  const model::device_demand& demand() const { return request->choices[choice]; }
};

struct device_solution {
  plugins::verdict verdict;
  std::vector<met_request> requests; ///< They point into the order and the inventory.
  bool ran_out_of_time = false;
};

/// Finds devices for all the claims together: depth first over requests, their choices and the devices, each
/// in order, so the first solution is kube-scheduler's. It tries each set of devices once, and not in every
/// order. Once it has met some dead ends, it skips the branches that have too few devices left.
///
/// A selector that fails on a device which the search reaches is an error, and not a mismatch.
device_solution find_devices(const device_order& order, const search_tools& tools);

/// What to write into each claim of the order, which has been solved for this node.
std::vector<model::allocation> allocations_of(const device_order& order, const device_solution& solution,
                                              const std::string& node, const device_features& enabled);

} // namespace usher::plugins
