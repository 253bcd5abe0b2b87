#include "usher/plugins/indexes/pods/workloads.hpp"

#include "usher/plugins/indexes/pods/selecting_objects.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

using model::requirement;
using model::resource;

void add_selector(const model::object& source, std::vector<requirement>& all) {
  for (const auto& each : source.as<model::workload>().selector.requirements) {
    // Plain pairs are merged as a map, in which the later value of a key wins.
    if (source.key.kind == resource::services || source.key.kind == resource::replication_controllers)
      std::erase_if(all, [&](const requirement& other) { return other.key == each.key; });
    all.push_back(each);
  }
}

} // namespace

std::vector<const model::object*> services_of(const model::pod& pod, const node_table& cluster) {
  return cluster.index<selecting_objects<resource::services, model::workload>>().selecting(pod);
}

model::label_selector service_selector(const model::pod& pod, const node_table& cluster) {
  std::vector<requirement> all;
  for (const auto* service : services_of(pod, cluster))
    add_selector(*service, all);
  std::ranges::sort(all, {}, &requirement::key);
  return {std::move(all)};
}

model::label_selector workload_selector(const model::pod& pod, const node_table& cluster) {
  auto selector = service_selector(pod, cluster);
  if (const auto* controller = pod.spec.controller ? cluster.find(*pod.spec.controller) : nullptr)
    add_selector(*controller, selector.requirements);
  return selector;
}

} // namespace usher::plugins
