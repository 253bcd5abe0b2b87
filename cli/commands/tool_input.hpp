#pragma once

#include "usher/actors/settings.hpp"
#include "usher/cli/flags/options.hpp"
#include "usher/explain/simulation/scenario.hpp"

namespace usher::cli {

/// What `explain` and `simulate` start from.
struct tool_input {
  struct scheduler {
    std::string name; ///< Of its configuration.
    actors::scheduler_settings settings;
    std::vector<plugins::extender_config> unasked; ///< The extenders whose verbs `settings` lack.
  };

  std::vector<scheduler> schedulers; ///< With --compare there are two.
  plugins::profiles_ptr
    armed_profiles; ///< For `explain`, if there are extenders: the profiles with their verbs.
  model::cluster_input cluster;
  std::size_t node_count = 0;
  explain::scenario supposed;
  std::vector<explain::node_model> candidates; ///< For --fewest-nodes.
  std::string pool_label;                      ///< Empty if there are no pools.
  std::string home = "default";                ///< The namespace of a name that has none.
  bool is_live = false;
};

/// Reads the files, and the live cluster unless they have a node. Throws an input_error.
tool_input read_tool_input(const options& given, const model::logger& log);

} // namespace usher::cli
