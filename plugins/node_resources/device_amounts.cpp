#include "usher/plugins/node_resources/device_amounts.hpp"

#include "usher/plugins/devices/selector_cache.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

struct amounts_note {
  std::vector<backed_resource> backed;
  std::shared_ptr<const shared_pools> shared;
  cel::dialect dialect;
};

/// Counts as kube-scheduler's calculateDRAResourceTotals does: in slices of every generation, tainted or not.
class device_counter final : public table_index {
public:
  /// Nothing at all if a selector fails.
  resource_amount count(const amounts_note& note, const model::device_class& wanted, const node_info& node) {
    selectors_.trim();
    search_clock clock{std::chrono::seconds{1}};
    resource_amount amounts;
    const auto add = [&](const pool_ptr& pool) {
      return add_pool(*pool, note, wanted, *node.node, clock, amounts);
    };
    try {
      const bool is_whole = (!node.local_objects || std::ranges::all_of(node.local_objects->pools, add)) &&
                            std::ranges::all_of(note.shared->near(*node.node), add);
      return is_whole ? amounts : resource_amount{};
    } catch (out_of_time) {
      return {};
    }
  }

private:
  bool add_pool(const device_pool& pool, const amounts_note& note, const model::device_class& wanted,
                const model::node& node, search_clock& clock, resource_amount& amounts) {
    for (const auto& each : pool.slices) {
      const auto& slice = each->as<model::resource_slice>();
      if (slice.reach && !slice.reach->includes(node))
        continue;
      for (const auto& device : slice.devices) {
        cel::answer answer{slice.reach || (device.reach && device.reach->includes(node))};
        for (std::size_t i = 0; i < wanted.selectors.size() && answer.matches; ++i)
          answer = selectors_.evaluate(selectors_.compiled(wanted.selectors[i], note.dialect, clock),
                                       slice.driver, device, clock);
        if (!answer.error.empty())
          return false;
        if (!answer.matches)
          continue;
        ++amounts.allocatable;
        amounts.used +=
          std::ranges::binary_search(pool.in_use, device.name, {}, &model::allocated_device::device) ? 1 : 0;
      }
    }
    return true;
  }

  selector_cache selectors_;
};

} // namespace

state note_device_amounts(const model::pod& pod, const scored_resources& scored, const node_table& cluster,
                          const device_features& enabled) {
  if (!enabled.scores_extended_resources || pod.spec.uses.request.scalars.empty())
    return {};
  amounts_note note{.dialect = dialect_of(enabled)};
  for (auto& each : backed_resources_of(pod, cluster.objects())) {
    bool counts = false;
    scored.for_each(pod.spec.uses.request, [&](const auto& wanted) { counts |= wanted.name == each.name; });
    if (counts)
      note.backed.push_back(std::move(each));
  }
  if (note.backed.empty())
    return {};
  note.shared = cluster.index<device_index>().shared();
  return state::of(std::move(note));
}

resource_amount device_amount_of(const subject& who, const node_info& node, std::string_view resource,
                                 resource_amount advertised) {
  if (who.note.empty() || advertised.allocatable > 0)
    return advertised;
  const auto& note = who.note.as<amounts_note>();
  const auto backed = std::ranges::find(note.backed, resource, &backed_resource::name);
  if (backed == note.backed.end())
    return advertised;
  return who.nodes.index<device_counter>().count(note, backed->device_class->as<model::device_class>(), node);
}

signature amounts_signature(const std::vector<std::int64_t>& amounts, const state& note) {
  auto result = signature::with_pods(amounts);
  if (note.empty())
    return result;
  const auto& devices = note.as<amounts_note>();
  result.reads_local_objects = true;
  model::wire::put(result.bytes, devices.shared->edition);
  for (const auto& [name, behind] : devices.backed)
    result.bytes += model::wire::encode(name, behind->as<model::device_class>().selectors);
  return result;
}

} // namespace usher::plugins
