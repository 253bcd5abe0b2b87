#pragma once

#include "usher/config/configuration.hpp"

#include <boost/json/object.hpp>

/// The Policy file of kube-scheduler 1.22 and before. It is read by translating it.
namespace usher::config {

struct translated_policy {
  boost::json::object document;     ///< A KubeSchedulerConfiguration with one profile.
  bool runs_all_filters = false;    ///< Its `alwaysCheckAllPredicates`, which that cannot say.
  std::vector<std::string> remarks; ///< About entries that have no effect.
};

/// Strict: an unknown field, predicate or priority is an input_error.
translated_policy translate_policy(const model::field& policy);

/// Reads a YAML or JSON file. Errors name it. `text` is its content, if that has been read already.
translated_policy load_policy(const std::string& path, std::optional<std::string> text = {});

/// Gives `config` the Policy's plugins and extenders. Throws an input_error if it has some of its own.
void apply_policy(const translated_policy& policy, configuration& config);

} // namespace usher::config
