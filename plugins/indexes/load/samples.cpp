#include "usher/plugins/indexes/load/samples.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

/// A pod that has just started uses less than it will.
constexpr std::int64_t seconds_to_warm_up = 60;

cpu_and_memory decode_usage(const model::field& usage) {
  return bounded({usage["cpu"].amount().milli(), usage["memory"].amount().units()});
}

usage_sample sample_of(const model::field& object, cpu_and_memory use) {
  if (!object["timestamp"])
    object["timestamp"].fail("is missing; give the time of the sample, as in 2026-01-02T03:04:05Z");
  return {use, object["timestamp"].unix_time(),
          std::chrono::ceil<std::chrono::seconds>(object["window"].time_span()).count()};
}

} // namespace

bool usage_sample::covers(std::int64_t started_at) const {
  return started_at <= time - std::max(window, seconds_to_warm_up);
}

node_metrics node_metrics::decode(const model::field& object) {
  const auto usage = object["usage"];
  if (!usage["cpu"] && !usage["memory"])
    usage.fail("has no cpu or memory; give what the node uses");
  return {sample_of(object, decode_usage(usage))};
}

pod_metrics pod_metrics::decode(const model::field& object) {
  cpu_and_memory sum;
  for (const auto& container : object["containers"].items())
    sum = bounded(sum += decode_usage(container["usage"]));
  return {sample_of(object, sum)};
}

model::kind_list metrics_kinds(model::duration poll_interval) {
  const auto every = [](model::duration pause) {
    return model::kind_options{
      .need = model::presence::optional, .poll_interval = pause, .wakes_pods = false};
  };
  return {model::declare<node_metrics>(every(poll_interval)),
          model::declare<pod_metrics>(every(2 * poll_interval))};
}

cpu_and_memory bounded(cpu_and_memory amounts) {
  return {std::min(amounts.cpu, std::int64_t{1} << 24), std::min(amounts.memory, std::int64_t{1} << 45)};
}

} // namespace usher::plugins
