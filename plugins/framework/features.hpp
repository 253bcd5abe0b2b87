#pragma once

#include "usher/model/decode.hpp"

namespace usher::plugins {

/// Which volumes keep a pod off the nodes that lack their CSI driver.
enum class required_drivers : std::uint8_t { with_an_object, that_ask };

struct device_features {
  bool admin_access = true;
  bool prioritized_lists = true;
  bool filter_timeout = true;
  bool taints = false;
  bool partitions = false;
  bool consumable_capacity = false;
  bool binding_conditions = false;
  bool skips_bad_pools = false;
  bool scores_choices = false;
  bool timeout_is_error = false;
  bool mixes_up_choices = true; ///< See `device_search::after_first_of_all`.
  bool repeats_devices = true;  ///< One request may have several shares of one device.
  bool device_status = true;    ///< Binding conditions need it.
  bool taint_rules = false;
  bool taint_rules_are_alpha = true; ///< They are served under their `older_api_version`.
  bool extended_resources = false;
  bool scores_extended_resources = false; ///< Their devices count as a node's allocatable.
  bool lends_to_init_containers = false;  ///< These use the devices of the containers that start later.
  bool tries_slices_by_name = false;      ///< If not, those with binding conditions are last in their pool.
};

/// What a Kubernetes version and its feature gates come to. The defaults are those of 1.34.
struct features {
  model::decode_options pods;
  bool pop_from_backoff = true;
  bool dynamic_resources = true;
  device_features devices;
  bool score_storage_capacity = false;
  bool score_balance_by_change = false;
  bool node_declared_features = false;
  bool gang_scheduling = false;
  bool names_missing_features = true; ///< In the reason that NodeDeclaredFeatures gives.
  bool volume_limit_scaling = false;
  plugins::required_drivers required_drivers = required_drivers::with_an_object;
  bool nominates_before_binding = false;
  bool pod_groups = false; ///< Kubernetes' own.
  bool group_topology = false;
  bool group_preemption = false;
};

/// Adds DeviceTaintRules, in the version that the release serves, unless their gate is off.
model::kind_list with_taint_rules(model::kind_list kinds, const features& enabled);

} // namespace usher::plugins
