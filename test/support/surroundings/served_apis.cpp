#include "usher/test/support/surroundings/served_apis.hpp"

#include <fmt/format.h>

#include <vector>

namespace usher::test {

served_apis::served_apis(const scene& cluster)
  : plurals_{{"v1", {"events"}}, {"events.k8s.io/v1", {"events"}}, {"coordination.k8s.io/v1", {"leases"}}} {
  for (const auto& each : model::all_resources) {
    const bool is_left_out =
      (each.api_version.starts_with("resource.k8s.io/") && !cluster.has_devices) ||
      (each.plural == "podgroups" &&
       (!cluster.has_pod_groups || cluster.planted == server_flaw::pod_groups_are_hidden)) ||
      (each.plural == "poddisruptionbudgets" && cluster.planted == server_flaw::budgets_are_hidden);
    if (!is_left_out)
      plurals_[std::string{each.api_version}].emplace(each.plural);
  }
}

bool served_apis::has(const api_request& request) const {
  const auto api = plurals_.find(request.api_version);
  return request.api_version.empty() ||
         (api != plurals_.end() && (request.plural.empty() || api->second.contains(request.plural)));
}

std::string served_apis::document_for(const api_request& request) const {
  std::vector<std::string> items;
  if (request.api_version.empty()) {
    for (const auto& [version, plurals] : plurals_)
      if (version != "v1")
        items.push_back(fmt::format(R"({{"versions":[{{"groupVersion":"{}"}}]}})", version));
    return fmt::format(R"({{"kind":"APIGroupList","groups":[{}]}})", fmt::join(items, ","));
  }
  for (const auto& plural : plurals_.at(request.api_version))
    items.push_back(fmt::format(R"({{"name":"{}"}})", plural));
  return fmt::format(R"({{"kind":"APIResourceList","resources":[{}]}})", fmt::join(items, ","));
}

} // namespace usher::test
