#include "usher/plugins/node_resources/fit.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

using strategy = node_resources_fit::strategy;

// The formulas take 128-bit integers from the per-node rule, and doubles from the scan. The two agree: below
// 2^53 a double holds every integer, and the quotient of two of them truncates to the right one.

template <class Number>
bool lacks_room(Number wanted, Number requested, Number allocatable) {
  return wanted > allocatable - requested;
}

/// Σ weight·points and Σ weight, over the resources of one node.
struct weighted_sum {
  points sum = 0;
  points weights = 0;
};

template <strategy Strategy, class Number>
weighted_sum rate(Number used, Number allocatable, points weight, const node_resources_fit::shape& shape) {
  const Number taken = used < allocatable ? used : allocatable;
  const Number share = Strategy == strategy::least_allocated ? allocatable - taken : taken;
  auto rating = static_cast<points>(share * max_points / (allocatable > 1 ? allocatable : 1));
  weight = allocatable > 0 ? weight : 0;
  if constexpr (Strategy == strategy::requested_to_capacity_ratio) {
    rating = shape[rating];
    weight = rating > 0 ? weight : 0;
  }
  return {weight * rating, weight};
}

template <strategy Strategy>
points mean(weighted_sum total) {
  const double exact = static_cast<double>(total.sum) / (total.weights > 1 ? total.weights : 1);
  return static_cast<points>(Strategy == strategy::requested_to_capacity_ratio ? exact + 0.5 : exact);
}

/// Calls `use` with the strategy as a template argument.
template <class Use>
auto with_strategy(strategy chosen, Use use) {
  if (chosen == strategy::least_allocated)
    return use.template operator()<strategy::least_allocated>();
  if (chosen == strategy::most_allocated)
    return use.template operator()<strategy::most_allocated>();
  return use.template operator()<strategy::requested_to_capacity_ratio>();
}

struct scanned_resource {
  const resource_column* column;
  double amount;
  points weight;
};

template <strategy Strategy>
void scan_scores(std::span<const scanned_resource> resources, const node_resources_fit::shape& shape,
                 std::span<points> raw) {
  constexpr std::size_t block = 256; // Keeps the partial sums in the first-level cache.
  for (std::size_t first = 0; first < raw.size(); first += block) {
    const auto count = std::min(block, raw.size() - first);
    std::array<points, block> sums{};
    std::array<points, block> weights{};
    for (const auto [column, amount, weight] : resources) {
      const double* padded = &column->padded[first];
      const double* allocatable = &column->allocatable[first];
      for (std::size_t i = 0; i < count; ++i) {
        const auto part = rate<Strategy>(padded[i] + amount, allocatable[i], weight, shape);
        sums[i] += part.sum;
        weights[i] += part.weights;
      }
    }
    for (std::size_t i = 0; i < count; ++i)
      raw[first + i] = mean<Strategy>({sums[i], weights[i]});
  }
}

} // namespace

bool node_resources_fit::ignores(std::string_view resource) const {
  const auto listed = std::ranges::count(ignored_resources_, resource) +
                      std::ranges::count(ignored_groups_, resource.substr(0, resource.find('/')));
  return listed > 0 && model::is_extended_resource(resource);
}

template <class Visitor>
void node_resources_fit::for_each_request(const model::pod& pod, Visitor visit) const {
  pod.spec.uses.request.for_each([&](std::string_view resource, std::int64_t amount) {
    if (!ignores(resource))
      visit(resource, amount);
  });
}

verdict node_resources_fit::filter(const subject& who, const node_info& node) const {
  verdict result;
  for_each_request(who.pod, [&](std::string_view resource, std::int64_t amount) {
    const auto allocatable = node.node->allocatable[resource];
    if (!lacks_room(amount, node.used.request[resource], allocatable))
      return;
    const bool is_count = resource == "pods";
    result.reasons.push_back(is_count ? "Too many pods" : "Insufficient " + std::string{resource});
    result.code =
      std::max(result.code, amount > allocatable && !is_count ? code::unresolvable : code::unschedulable);
  });
  return result;
}

bool node_resources_fit::filter_scan(const subject& who, instruction_set set,
                                     std::span<std::uint8_t> rejected) const {
  // A cell has a bit for "unresolvable", and one for each resource that is short, as far as the bits go.
  constexpr std::uint8_t never_bit = 2;
  unsigned next_bit = 4;
  std::ranges::fill(rejected, filter_cell::passed);
  std::vector<row_id> oversized;
  for_each_request(who.pod, [&](std::string_view resource, std::int64_t amount) {
    const std::uint8_t bit =
      next_bit <= filter_cell::last_kind ? std::exchange(next_bit, 2 * next_bit) : filter_cell::rejected;
    const std::uint8_t never = resource == "pods" ? 0 : never_bit;
    const auto* column = resource_columns::of(who.nodes, resource);
    if (column == nullptr) {
      for (auto& cell : rejected)
        cell |= bit | never;
      return;
    }
    oversized.insert(oversized.end(), column->oversized.begin(), column->oversized.end());
    vectorised(set, [rejected, bit, never, wanted = static_cast<double>(amount),
                     requested = column->requested.data(), allocatable = column->allocatable.data()] {
      for (std::size_t i = 0; i < rejected.size(); ++i)
        rejected[i] |= (lacks_room(wanted, requested[i], allocatable[i]) ? bit : 0) |
                       (wanted > allocatable[i] ? never : 0);
    });
  });
  if (next_bit > filter_cell::last_kind)
    for (auto& cell : rejected)
      cell = (cell & filter_cell::rejected) != 0 ? filter_cell::rejected : cell;
  for (const auto row : oversized)
    rejected[row] = filter(who, who.nodes.rows()[row]).passed() ? filter_cell::passed : filter_cell::rejected;
  return true;
}

points node_resources_fit::score(const subject& who, const node_info& node) const {
  return with_strategy(strategy_, [&]<strategy Strategy>() {
    weighted_sum total;
    scored_.for_each(who.pod.spec.scored_request, [&](const scored_resources::demand& wanted) {
      const auto part =
        rate<Strategy, model::int128>(model::int128{padded_use(node, wanted.name)} + wanted.amount,
                                      node.node->allocatable[wanted.name], wanted.weight, shape_);
      total = {total.sum + part.sum, total.weights + part.weights};
    });
    return mean<Strategy>(total);
  });
}

bool node_resources_fit::score_scan(const subject& who, instruction_set set, std::span<points> raw) const {
  std::vector<scanned_resource> resources;
  scored_.for_each(who.pod.spec.scored_request, [&](const scored_resources::demand& wanted) {
    if (const auto* column = resource_columns::of(who.nodes, wanted.name))
      resources.push_back({column, static_cast<double>(wanted.amount), wanted.weight});
  });
  with_strategy(strategy_, [&]<strategy Strategy>() {
    vectorised(set, [&] { scan_scores<Strategy>(resources, shape_, raw); });
  });
  for (const auto& each : resources)
    for (const auto row : each.column->oversized)
      raw[row] = score(who, who.nodes.rows()[row]);
  return true;
}

std::optional<signature> node_resources_fit::filter_signature(const model::pod& pod,
                                                              const state& /*note*/) const {
  return signature::with_pods(pod.spec.uses.request);
}

std::optional<signature> node_resources_fit::score_signature(const model::pod& pod,
                                                             const state& /*note*/) const {
  return signature::with_pods(scored_.amounts_in(pod.spec.scored_request));
}

bool node_resources_fit::may_help(const rejection& earlier, const change& what) const {
  const auto& pod = earlier.pod;
  bool gained = false;
  bool fits_alone = true;
  if (const auto* node = std::get_if<node_change>(&what)) {
    for_each_request(pod, [&](std::string_view resource, std::int64_t amount) {
      gained |= !node->before || node->after->allocatable[resource] > node->before->allocatable[resource];
      fits_alone &= amount <= node->after->allocatable[resource];
    });
  } else if (earlier.is_curable) {
    const auto& placed = std::get<placement_change>(what);
    for_each_request(pod, [&](std::string_view resource, std::int64_t /*amount*/) {
      gained |= !placed.after ||
                placed.after->spec.uses.request[resource] < placed.before->spec.uses.request[resource];
    });
  }
  return gained && fits_alone;
}

} // namespace usher::plugins
