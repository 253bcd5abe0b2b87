#include "usher/explain/simulation/usage.hpp"

#include "usher/explain/cluster/drain.hpp"
#include "usher/explain/sandbox/sandbox.hpp"
#include "usher/explain/simulation/node_pools.hpp"
#include "usher/plugins/indexes/load/load_account.hpp"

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
  sum.load += node.load;
  sum.measured += node.measured;
}

} // namespace

double use::share_of(std::string_view resource) const {
  return offered[resource] == 0
           ? 0
           : static_cast<double>(requested[resource]) / static_cast<double>(offered[resource]);
}

std::optional<double> use::load_share_of(std::string_view resource) const {
  if (measured[resource] == 0)
    return std::nullopt;
  return static_cast<double>(load[resource]) / static_cast<double>(measured[resource]);
}

double use::fullness() const {
  double fullest = 0;
  offered.for_each(
    [&](std::string_view resource, std::int64_t) { fullest = std::max(fullest, share_of(resource)); });
  return fullest;
}

usage::usage(const model::cluster_state& cluster, const std::string& pool_label) {
  for (const auto& each : cluster.nodes()) {
    add(*each);
    if (const auto* pool = find_label(each->labels, pool_label); !pool_label.empty())
      nodes_.back().pool = pool != nullptr ? *pool : "(no pool)";
  }
  for (const auto& each : cluster.pods()) {
    const auto found =
      each.is_gone || each.pod->finished ? by_name_.end() : by_name_.find(each.pod->node_name);
    if (found == by_name_.end())
      continue;
    nodes_[found->second].requested += each.pod->spec.uses.request;
    nodes_[found->second].has_workload |= !stays_with_node(each);
  }
  count_devices(cluster.objects().all());
}

void usage::count_devices(std::span<const model::object_ptr> objects) {
  std::map<std::pair<std::string, std::string>, use*> by_pool;
  for (const auto& each : objects) {
    const auto* slice = content_of<model::resource_slice>(each);
    const auto found = slice != nullptr && slice->reach ? by_name_.find(slice->reach->node) : by_name_.end();
    if (found != by_name_.end())
      (by_pool[{slice->driver, slice->pool}] = &nodes_[found->second])
        ->offered.add(slice->driver + "/devices", static_cast<std::int64_t>(slice->devices.size()));
  }
  std::set<std::tuple<std::string, std::string, std::string>> seen; // A device may be shared.
  for (const auto& each : objects) {
    const auto* claim = content_of<model::resource_claim>(each);
    if (claim == nullptr || !claim->allocation)
      continue;
    for (const auto& device : claim->allocation->devices)
      if (const auto found = by_pool.find({device.driver, device.pool});
          found != by_pool.end() && seen.emplace(device.driver, device.pool, device.device).second)
        found->second->requested.add(device.driver + "/devices", 1);
  }
}

usage usage::with_loads(const model::cluster_state& cluster, const plugins::profile_set& profiles) && {
  if (!nodes_.empty() && cluster.has_samples() && reads_load(profiles)) {
    sandbox copy{cluster.contents(), profiles};
    copy.set_time(std::chrono::system_clock::now());
    for (const auto& row : copy.nodes().rows())
      if (const auto load = measured_load_of(row))
        set_load(row.node->name, *load);
  }
  return std::move(*this);
}

void usage::set_load(const std::string& node, plugins::cpu_and_memory load) {
  if (const auto found = by_name_.find(node); found != by_name_.end()) {
    auto& own = nodes_[found->second];
    own.load = {.cpu = load.cpu, .memory = load.memory};
    own.measured = {.cpu = own.offered.cpu, .memory = own.offered.memory};
  }
}

usage usage::of_first(std::size_t count) && {
  for (; nodes_.size() > count; nodes_.pop_back())
    by_name_.erase(nodes_.back().name);
  return std::move(*this);
}

void usage::add(const model::node& node) {
  const auto* zone = zone_of(node);
  by_name_[node.name] = nodes_.size();
  nodes_.push_back(
    {node.name, zone != nullptr ? *zone : "(no zone)", 1, node.unschedulable ? 1U : 0U, node.allocatable});
}

void usage::charge(const std::string& node, const model::pod& pod) {
  if (const auto found = by_name_.find(node); found != by_name_.end())
    nodes_[found->second].requested += pod.spec.uses.request;
}

const use* usage::find(const std::string& node) const {
  const auto found = by_name_.find(node);
  return found == by_name_.end() ? nullptr : &nodes_[found->second];
}

std::vector<use> usage::sums_by(std::string use::*key) const {
  std::map<std::string_view, use> sums;
  for (const auto& each : nodes_)
    add_to(sums.try_emplace(each.*key, use{each.*key, each.zone, 0}).first->second, each);
  std::vector<use> result;
  result.reserve(sums.size());
  for (auto& [zone, sum] : sums)
    result.push_back(std::move(sum));
  return result;
}

std::vector<use> usage::zones() const {
  return sums_by(&use::zone);
}

std::vector<use> usage::pools() const {
  return nodes_.empty() || nodes_.front().pool.empty() ? std::vector<use>{} : sums_by(&use::pool);
}

std::vector<std::string> usage::scarce_resources() const {
  constexpr std::size_t most_others = 4;
  const auto all = total();
  std::vector<std::string> names;
  all.offered.for_each([&](std::string_view name, std::int64_t) {
    if (name != "cpu" && name != "memory" &&
        (model::is_extended_resource(name) || all.share_of(name) >= 0.75))
      names.emplace_back(name);
  });
  std::ranges::stable_sort(names, std::greater{}, [&](const auto& name) { return all.share_of(name); });
  names.resize(std::min(names.size(), most_others));
  names.insert(names.begin(), {"cpu", "memory"});
  return names;
}

use usage::total() const {
  use sum{"all", "", 0};
  for (const auto& each : nodes_)
    add_to(sum, each);
  return sum;
}

std::size_t usage::nodes_in_use() const {
  return std::ranges::count_if(nodes_, &use::has_workload);
}

bool reads_load(const plugins::profile_set& profiles) {
  return profiles.decoding.kinds.find(model::kind_of<plugins::node_metrics>()) != nullptr;
}

std::string percent(double share) {
  return fmt::format("{:.0f}%", share * 100);
}

} // namespace usher::explain
