#include "usher/test/support/loads.hpp"

#include "usher/plugins/indexes/load/samples.hpp"

#include <fmt/core.h>

namespace usher::test {

model::object_ptr a_node_sample(std::string node, std::int64_t millicores, std::int64_t time,
                                std::int64_t bytes) {
  return model::make_object("", std::move(node), plugins::node_metrics{{{millicores, bytes}, time, 15}});
}

model::object_ptr a_pod_sample(std::string pod, std::int64_t millicores, std::int64_t time,
                               std::int64_t bytes) {
  return model::make_object("default", std::move(pod), plugins::pod_metrics{{{millicores, bytes}, time, 15}});
}

plugins::profiles_ptr scoring_by(std::string_view plugin, std::string_view args,
                                 const plugins::features& enabled) {
  return profile_of(
    fmt::format(
      "plugins: {{score: {{enabled: [{{name: {0}, weight: 5}}], disabled: [{{name: NodeResourcesFit}}, "
      "{{name: NodeResourcesBalancedAllocation}}]}}}}, pluginConfig: [{{name: {0}, args: {{{1}}}}}]",
      plugin, args),
    {}, enabled);
}

a_pod replica_of(const a_pod& pod, std::string_view replica_set) {
  return pod.with(fmt::format("metadata: {{ownerReferences: [{{apiVersion: apps/v1, kind: ReplicaSet, name: "
                              "{0}, uid: {0}, controller: true}}]}}",
                              replica_set));
}

a_pod started_at(const a_pod& pod, std::int64_t time) {
  return pod.with(fmt::format("status: {{startTime: '{}'}}",
                              model::format_time(std::chrono::system_clock::from_time_t(time))));
}

} // namespace usher::test
