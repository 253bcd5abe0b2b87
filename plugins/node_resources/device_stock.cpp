#include "usher/plugins/node_resources/device_stock.hpp"

#include "usher/plugins/devices/selector_cache.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

struct stock_note {
  std::vector<backed_resource> backed;
  std::shared_ptr<const shared_pools> shared;
  bool knows_shares = false; ///< For the dialect of the selectors.
};

/// Counts as kube-scheduler's calculateDRAResourceTotals does: in slices of every generation, tainted or not.
class device_counter final : public table_index {
public:
  /// Nothing at all if a selector fails.
  resource_stock count(const stock_note& note, const model::device_class& wanted, const node_info& node) {
    selectors_.trim();
    search_clock clock{std::chrono::seconds{1}};
    resource_stock stock;
    const auto add = [&](const pool_ptr& pool) {
      return add_pool(*pool, note, wanted, *node.node, clock, stock);
    };
    try {
      const bool is_whole = (!node.fittings || std::ranges::all_of(node.fittings->pools, add)) &&
                            std::ranges::all_of(note.shared->pools, add);
      return is_whole ? stock : resource_stock{};
    } catch (out_of_time) {
      return {};
    }
  }

private:
  bool add_pool(const device_pool& pool, const stock_note& note, const model::device_class& wanted,
                const model::node& node, search_clock& clock, resource_stock& stock) {
    for (const auto& each : pool.slices) {
      const auto& slice = each->as<model::resource_slice>();
      if (slice.reach && !slice.reach->includes(node))
        continue;
      for (const auto& device : slice.devices) {
        cel::answer answer{slice.reach || (device.reach && device.reach->includes(node))};
        for (std::size_t i = 0; i < wanted.selectors.size() && answer.matches; ++i)
          answer = selectors_.evaluate(selectors_.compiled(wanted.selectors[i], {note.knows_shares}, clock),
                                       slice.driver, device, clock);
        if (!answer.error.empty())
          return false;
        if (!answer.matches)
          continue;
        ++stock.allocatable;
        stock.used +=
          std::ranges::binary_search(pool.in_use, device.name, {}, &model::allocated_device::device) ? 1 : 0;
      }
    }
    return true;
  }

  selector_cache selectors_;
};

} // namespace

state note_device_stock(const model::pod& pod, const scored_resources& scored, const node_table& cluster,
                        const device_features& enabled) {
  if (!enabled.scores_extended_resources || pod.spec.uses.request.scalars.empty())
    return {};
  stock_note note{.knows_shares = enabled.consumable_capacity};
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

resource_stock stock_of(const subject& who, const node_info& node, std::string_view resource,
                        resource_stock advertised) {
  if (who.note.empty() || advertised.allocatable > 0)
    return advertised;
  const auto& note = who.note.as<stock_note>();
  const auto backed = std::ranges::find(note.backed, resource, &backed_resource::name);
  if (backed == note.backed.end())
    return advertised;
  return who.nodes.index<device_counter>().count(note, backed->device_class->as<model::device_class>(), node);
}

signature stock_signature(const std::vector<std::int64_t>& amounts, const state& note) {
  auto result = signature::with_pods(amounts);
  if (note.empty())
    return result;
  const auto& stock = note.as<stock_note>();
  result.reads_fittings = true;
  model::wire::put(result.bytes, stock.shared->edition);
  for (const auto& [name, behind] : stock.backed)
    result.bytes += model::wire::encode(name, behind->as<model::device_class>().selectors);
  return result;
}

} // namespace usher::plugins
