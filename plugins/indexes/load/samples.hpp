#pragma once

#include "usher/model/objects/declared_kind.hpp"
#include "usher/plugins/framework/node_local_objects.hpp"

/// What is read of `metrics.k8s.io`. Times are in seconds since 1970.
namespace usher::plugins {

struct usage_sample {
  cpu_and_memory use;
  std::int64_t time = 0;
  std::int64_t window = 0; ///< The seconds before `time`, over which the cpu is a mean.

  /// Whether something that started then had reached its usual use throughout the sample.
  bool covers(std::int64_t started_at) const;
};

struct node_metrics {
  static constexpr model::resource_names names{"metrics.k8s.io/v1beta1", "NodeMetrics", "nodes", false};
  static node_metrics decode(const model::field& object);

  usage_sample sample;
};

struct pod_metrics {
  static constexpr model::resource_names names{"metrics.k8s.io/v1beta1", "PodMetrics", "pods", true};
  static pod_metrics decode(const model::field& object);

  usage_sample sample; ///< Of all its containers.
};

/// Both kinds. Scheduling waits for neither, and they wake no pod. Pods are many, so their list is asked for
/// half as often.
model::kind_list metrics_kinds(model::duration poll_interval = std::chrono::seconds{15});

/// Cuts each amount to what no machine has, so that sums cannot overflow.
cpu_and_memory bounded(cpu_and_memory amounts);

inline cpu_and_memory greater_of(cpu_and_memory a, cpu_and_memory b) {
  return {std::max(a.cpu, b.cpu), std::max(a.memory, b.memory)};
}

} // namespace usher::plugins
