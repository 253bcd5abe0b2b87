#pragma once

#include "usher/plugins/framework/features.hpp"

#include <map>

namespace usher::config {

/// A Kubernetes release whose scheduler usher can behave as.
struct kube_version {
  static constexpr int oldest = 34;
  static constexpr int newest = 36;
  /// kube-scheduler 1.34 can emulate back to this, so it is taken, and stands for `oldest`.
  static constexpr int oldest_named = 31;

  int minor = newest;

  /// `1.34`, `v1.34.0` or `kube=1.34`. Throws an input_error for anything else, or for a release out of
  /// range.
  static kube_version parse(std::string_view text);
  /// The nearest one to what an API server reports at /version.
  static kube_version of_server(const model::field& report);
};

using feature_gates = std::map<std::string, bool, std::less<>>;

/// Adds the gates of one `--feature-gates` value, such as `A=true,kube:B=false`. Throws an input_error.
void parse_feature_gates(std::string_view text, feature_gates& into);

/// Whether a gate changes anything in usher. Most concern other components.
bool has_effect(std::string_view name);

plugins::features features_of(kube_version version, const feature_gates& gates);

} // namespace usher::config
