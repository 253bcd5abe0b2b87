#pragma once

#include "usher/actors/https/admin_settings.hpp"
#include "usher/actors/remote/shard_credentials.hpp"
#include "usher/config/configuration.hpp"
#include "usher/config/rebalancing_flags.hpp"
#include "usher/config/versions.hpp"
#include "usher/plugins/framework/registry.hpp"

#include <functional>

namespace usher::cli {

enum class command : std::uint8_t {
  schedule,
  worker,
  explain,
  simulate,
  rebalance,
  snapshot,
  check_config,
  convert_config
};

enum class output_format : std::uint8_t { text, wide, json, yaml };

/// What the command line asks for.
struct options {
  cli::command command = command::schedule;

  std::string config_file;
  std::string policy_file;
  std::string scheduler_name;
  std::optional<config::kube_version> emulated_version;
  bool asks_for_older_version = false; ///< Than `emulated_version`, which is then the oldest that usher has.
  config::feature_gates feature_gates;
  std::optional<std::size_t> shards;
  int verbosity = 0;
  bool log_json = false;
  std::vector<std::string> plugin_files;
  plugins::registry more_plugins; ///< Those of the program, and then those of the files.

  // Workers.
  std::vector<std::string> workers;
  std::string listen;
  actors::shard_files shard_files;

  // The scheduler.
  std::string master;
  std::string write_config_to;
  model::duration max_parked = std::chrono::minutes{5};
  bool is_shadow = false;
  model::duration shadow_window = std::chrono::seconds{10};
  /// What flags say of fields that the configuration file has too.
  struct setting {
    std::string flag;
    bool overrides_file = false;
    std::function<void(config::configuration&)> apply;
  };
  std::vector<setting> settings;
  std::map<std::string, std::string_view> idle_flags; ///< Each with why it has no effect.
  std::optional<std::string> reported_version;
  bool splits_text_log = false;
  bool splits_json_log = false;

  // Its HTTPS endpoints, or a worker's.
  actors::serving_settings serving;
  actors::access_settings access;
  std::string authentication_kubeconfig;
  std::string authorization_kubeconfig;
  bool tolerates_lookup_failure = true;
  actors::metric_rules metrics;
  std::string metric_labels_file;
  std::map<std::string, std::string> flag_values; ///< For /flagz: see `shown_value`.

  // Where explain, simulate and snapshot find the cluster.
  std::vector<std::string> files;
  std::vector<std::string> applied_files;
  std::optional<bool> is_live;
  std::string kubeconfig;
  std::string context;
  std::string impersonated_user;
  std::vector<std::string> impersonated_groups;
  std::string impersonated_uid;
  std::string namespace_name;
  bool calls_extenders = false;
  output_format output = output_format::text;

  // explain.
  std::vector<std::string> subject; ///< Such as `web`, `prod/web`, `deployment/web`, or `pod` and `web`.
  std::string node;
  bool asks_scheduler = false;
  bool in_all_namespaces = false;
  std::optional<model::label_selector> pod_selector;

  // What if, for both.
  std::vector<std::string> drained;
  std::vector<std::size_t> new_node_counts;
  /// What --like and --shape name, in their order.
  struct node_model {
    std::string text;
    bool is_file = false;
  };
  std::vector<node_model> new_node_models;
  bool reschedules = false;
  bool maxes_autoscalers = false;

  // simulate.
  std::vector<std::string> waived_kinds;
  bool finds_fewest_nodes = false;
  std::string lost_domains; ///< `zone`, `node`, or a label's key.
  std::string pool_label;
  std::string how_many;
  std::string compared_config;
  std::string report_file;

  // rebalance.
  config::rebalancing_flags rebalancing; ///< A scheduler's --rebalance gives the goals too.
  std::string room_for;
  std::optional<std::size_t> room_count;

  // snapshot.
  std::string snapshot_file;
  std::vector<std::string> kept_annotations;

  // config.
  std::string subject_file; ///< Of either kind.
};

/// Returns nothing if the arguments asked for help or the version, which it has then printed.
/// Throws an input_error.
std::optional<options> parse_options(const std::vector<std::string>& arguments);

} // namespace usher::cli
