#include "usher/explain/simulation/usage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace usher::explain {

namespace {

void add_to(use& sum, const use& node) {
  ++sum.nodes;
  sum.cordoned += node.cordoned;
  if (node.cordoned > 0)
    return;
  sum.offered += node.offered;
  sum.requested += node.requested;
}

} // namespace

double use::share_of(std::string_view resource) const {
  return offered[resource] == 0
           ? 0
           : static_cast<double>(requested[resource]) / static_cast<double>(offered[resource]);
}

double use::fullness() const {
  double fullest = 0;
  offered.for_each(
    [&](std::string_view resource, std::int64_t) { fullest = std::max(fullest, share_of(resource)); });
  return fullest;
}

usage::usage(const model::manifests& cluster) {
  for (const auto& each : cluster.nodes)
    add(*each);
  for (const auto& each : cluster.pods)
    if (!each->finished)
      charge(each->node_name, *each);
}

void usage::add(const model::node& node) {
  const auto* zone = find_label(node.labels, model::zone_label);
  if (zone == nullptr)
    zone = find_label(node.labels, model::beta_zone_label);
  by_name_[node.name] = nodes_.size();
  nodes_.push_back(
    {node.name, zone != nullptr ? *zone : "(no zone)", 1, node.unschedulable ? 1U : 0U, node.allocatable});
}

void usage::charge(const std::string& node, const model::pod& pod) {
  if (const auto found = by_name_.find(node); found != by_name_.end())
    nodes_[found->second].requested += pod.spec.uses.request;
}

void usage::release(const std::string& node, const model::pod& pod) {
  const auto found = by_name_.find(node);
  if (found == by_name_.end())
    return;
  auto& requested = nodes_[found->second].requested;
  std::exchange(requested, {}).for_each([&](std::string_view resource, std::int64_t amount) {
    requested.add(resource, std::max<std::int64_t>(0, amount - pod.spec.uses.request[resource]));
  });
}

const use* usage::find(const std::string& node) const {
  const auto found = by_name_.find(node);
  return found == by_name_.end() ? nullptr : &nodes_[found->second];
}

std::vector<use> usage::zones() const {
  std::map<std::string_view, use> sums;
  for (const auto& each : nodes_)
    add_to(sums.try_emplace(each.zone, use{each.zone, each.zone, 0}).first->second, each);
  std::vector<use> result;
  result.reserve(sums.size());
  for (auto& [zone, sum] : sums)
    result.push_back(std::move(sum));
  return result;
}

use usage::total() const {
  use sum{"all", "", 0};
  for (const auto& each : nodes_)
    add_to(sum, each);
  return sum;
}

std::size_t usage::nodes_in_use() const {
  return std::ranges::count_if(nodes_, [](const use& each) { return each.requested.pods > 0; });
}

std::string percent(double share) {
  return fmt::format("{:.0f}%", share * 100);
}

} // namespace usher::explain
