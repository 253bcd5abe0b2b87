#pragma once

#include "usher/actors/settings.hpp"
#include "usher/cli/flags/options.hpp"
#include "usher/model/manifests.hpp"

namespace usher::cli {

/// What `explain` and `simulate` start from.
struct tool_input {
  struct scheduler {
    std::string name; ///< Of its configuration.
    actors::scheduler_settings settings;
    std::vector<plugins::extender_config> unasked; ///< The extenders whose verbs `settings` lack.
  };

  std::vector<scheduler> schedulers; ///< With --compare there are two.
  model::manifests cluster;
  std::string home = "default"; ///< The namespace of a name that has none.
  bool is_live = false;
};

/// Reads the files, and the live cluster unless they have a node. Throws an input_error.
tool_input read_tool_input(const options& given, const model::logger& log);

} // namespace usher::cli
