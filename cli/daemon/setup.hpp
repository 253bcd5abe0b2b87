#pragma once

#include "usher/actors/settings.hpp"
#include "usher/cli/flags/options.hpp"

/// From options to what the commands work with. Everything here throws an input_error.
namespace usher::cli {

/// Of the files that have been read already.
struct config_texts {
  std::optional<std::string> config;
  std::optional<std::string> policy;
  bool operator==(const config_texts&) const = default;
};

/// The file if there is one, with the Policy and the flags that apply laid over it.
config::configuration configuration_of(const options& given, const model::logger& log,
                                       config_texts texts = {});

/// For --emulated-version if it is given, and otherwise for `fallback`.
plugins::features features_of(const options& given, config::kube_version fallback = {});

plugins::registry plugins_of(const options& given, const plugins::features& enabled);

actors::scheduler_settings settings_of(const options& given, const config::configuration& config,
                                       const plugins::features& enabled, const model::logger& log);

/// Nothing for a scheduler with no workers.
std::optional<actors::transport_settings> transport_of(const options& given, const model::logger& log);

} // namespace usher::cli
