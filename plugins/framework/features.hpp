#pragma once

#include "usher/model/decode.hpp"

namespace usher::plugins {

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
  bool extended_resources = false;
  bool scores_extended_resources = false; ///< Their devices count as a node's allocatable.
  bool lends_to_init_containers = false;  ///< These use the devices of the containers that start later.
  bool tries_slices_by_name = false;      ///< If not, those with binding conditions are last in their pool.
  bool all_means_full_ones = false;    ///< A request for `All` also wants the shared devices that are full.
  bool clears_config_requests = false; ///< A config that applies to every request names none.
  bool errors_name_the_device = false;
  bool reads_list_attributes = false; ///< If not, a selector fails on a device that has one.
  bool matches_lists = false;         ///< If not, a list attribute meets no constraint.
  int selector_release = 34;          ///< Whose CEL is spoken.
};

/// What a Kubernetes version and its feature gates come to. The defaults are those of 1.34.
struct features {
  int release = 34; ///< It decides only the version of an API that is tried first. Each rule has a flag.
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
  bool drivers_ask_to_be_required = false; ///< If not, every CSI driver that has a CSIDriver is.
  bool nominates_before_binding = false;
  bool pod_groups = false; ///< Kubernetes' own.
  bool group_topology = false;
  bool group_preemption = false;   ///< A gang preempts with its group's priority.
  bool groups_are_victims = false; ///< Any preemptor goes by its victims' groups.
  bool announces_victims = false;  ///< In the message of a pod that preempts.
  bool node_name_goes_first = false;
  bool image_volumes_raise_ceiling = false;
  /// No version sets this. The cluster is read from files, so the time is that of its newest sample of load.
  bool is_recorded = false;
  /// Nor this. A command reads the cluster once, and watches nothing.
  bool is_for_command = false;
};

/// Adds DeviceTaintRules, in the version that the release serves, unless their gate is off.
model::kind_list with_taint_rules(model::kind_list kinds, const features& enabled);

} // namespace usher::plugins
