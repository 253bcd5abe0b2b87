#include "usher/scheduling/engine/row_grouping.hpp"

#include <map>

namespace usher::scheduling {
namespace {

using plugins::leaf_rows;
using plugins::row_id;

struct member {
  std::array<float, 2> fullness{}; ///< Of cpu and of memory.
  std::uint64_t last_chosen = 0;
  row_id row = 0;
};

/// The zone comes first, as a placement changes the counts of a whole zone.
std::string kind_of(const model::node* node) {
  if (node == nullptr)
    return {};
  const auto* zone = find_label(node->labels, model::zone_label);
  const auto& size = node->allocatable;
  return model::wire::encode(zone != nullptr ? *zone : "", node->unschedulable, node->taints, size.cpu,
                             size.memory >> 30, size.scalars);
}

member member_of(const plugins::node_info& row) {
  const auto share = [](std::int64_t used, std::int64_t allocatable) {
    return static_cast<float>(used) / static_cast<float>(std::max<std::int64_t>(allocatable, 1));
  };
  if (!row.node)
    return {.row = row.row};
  return {{share(row.used.padded.cpu, row.node->allocatable.cpu),
           share(row.used.padded.memory, row.node->allocatable.memory)},
          row.last_chosen,
          row.row};
}

/// Halves the members again and again, as a k-d tree does, along the resource in which they differ more. The
/// cuts fall between blocks. `first_row` is where the members will start.
void arrange(std::span<member> members, std::size_t first_row) {
  const auto first_leaf = first_row / leaf_rows;
  const auto last_leaf = (first_row + members.size() - 1) / leaf_rows;
  if (first_leaf == last_leaf)
    return;
  std::array<plugins::extent<float>, 2> ranges;
  for (const auto& each : members)
    for (const std::size_t axis : {0, 1})
      ranges[axis].cover(plugins::extent<float>::only(each.fullness[axis]));
  const std::size_t axis =
    ranges[1].highest - ranges[1].lowest > ranges[0].highest - ranges[0].lowest ? 1 : 0;

  const auto alignment = std::bit_floor(last_leaf - first_leaf);
  const auto cut = last_leaf / alignment * alignment * leaf_rows - first_row;
  std::ranges::nth_element(members, members.begin() + cut, {}, [axis](const member& each) {
    return std::tie(each.fullness[axis], each.fullness[1 - axis], each.last_chosen, each.row);
  });
  arrange(members.first(cut), first_row);
  arrange(members.subspan(cut), first_row + cut);
}

} // namespace

std::vector<row_id> grouped_rows(const plugins::node_table& nodes) {
  std::map<std::string, std::vector<member>> kinds;
  for (const auto& row : nodes.rows())
    if (row.is_in_use())
      kinds[kind_of(row.node.get())].push_back(member_of(row));

  std::vector<row_id> order;
  for (auto& [kind, members] : kinds) {
    arrange(members, order.size());
    for (const auto& each : members)
      order.push_back(each.row);
  }
  return order;
}

void regrouping_schedule::note(const plugins::change& what) {
  if (const auto* node = std::get_if<plugins::node_change>(&what))
    churn_ += node->before && node->after ? 0 : 1;
  else if (const auto* placed = std::get_if<plugins::placement_change>(&what);
           placed != nullptr && !placed->is_nomination)
    pods_ = pods_ + (placed->after ? 1 : 0) - (placed->before ? 1 : 0);
}

bool regrouping_schedule::is_due(std::size_t nodes) const {
  // Regrouping costs about as much as reading three leaves for each node, and up to one for each pod.
  return nodes > leaf_rows && (churn_ > nodes / 4 || leaves_read_ > 6 * nodes + 3 * pods_);
}

} // namespace usher::scheduling
