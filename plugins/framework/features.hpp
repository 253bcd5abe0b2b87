#pragma once

#include "usher/model/decode.hpp"

namespace usher::plugins {

/// What a Kubernetes version and its feature gates come to. The defaults are those of 1.34.
struct features {
  model::pod_rules pods;
  bool pop_from_backoff = true;
  bool dynamic_resources = true;
  bool score_balance_by_change = false;
  bool node_declared_features = false;
  bool gang_scheduling = false;
};

} // namespace usher::plugins
