#include "usher/plugins/node_resources/balanced_allocation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace usher::plugins {
namespace {

double share(double used, double allocatable) {
  const double ratio = used / allocatable;
  return ratio < 1 ? ratio : 1;
}

double deviation_of_two(double a, double b) {
  return std::abs((a - b) / 2);
}

double deviation(std::span<const double> shares) {
  if (shares.size() <= 2)
    return shares.size() == 2 ? deviation_of_two(shares[0], shares[1]) : 0;
  const auto count = static_cast<double>(shares.size());
  const double mean = std::accumulate(shares.begin(), shares.end(), 0.0) / count;
  double squares = 0;
  for (const double each : shares)
    squares += (each - mean) * (each - mean);
  return std::sqrt(squares / count);
}

points balance(double deviation) {
  return static_cast<points>((1 - deviation) * max_points);
}

points change_in_balance(points with_pod, points without) {
  return max_points / 2 + (max_points / 2 + with_pod - without) / 2;
}

/// One resource in a scan.
struct lane {
  const double* requested;
  const double* allocatable;
  double amount;
};

points balance_at(std::size_t row, lane a, lane b) {
  const double both = deviation_of_two(share(a.requested[row] + a.amount, a.allocatable[row]),
                                       share(b.requested[row] + b.amount, b.allocatable[row]));
  return balance(a.allocatable[row] * b.allocatable[row] > 0 ? both : 0);
}

} // namespace

balanced_allocation::balanced_allocation(const model::field& args, const features& enabled)
  : scored_(args["resources"], 1), by_change_(enabled.score_balance_by_change) {
  args.allow_only({"resources"});
  std::vector<std::string_view> seen;
  for (const auto& item : args["resources"].items()) {
    if (std::ranges::count(seen, item["name"].text()) > 0)
      item["name"].fail("is listed twice; keep one of the two");
    seen.push_back(item["name"].text());
  }
}

pre_score_result balanced_allocation::pre_score(const model::pod& pod, const node_table& /*cluster*/) const {
  bool requests_any = false;
  scored_.for_each(pod.spec.uses.request, [&](const auto& wanted) { requests_any |= wanted.amount > 0; });
  return {requests_any ? verdict{} : verdict::skip()};
}

points balanced_allocation::score(const subject& who, const node_info& node) const {
  std::vector<double> shares;
  const auto balance_with = [&](int copies) {
    shares.clear();
    scored_.for_each(who.pod.spec.uses.request, [&](const auto& wanted) {
      const auto used = model::saturating_add(node.used.request[wanted.name], copies * wanted.amount);
      if (const auto allocatable = node.node->allocatable[wanted.name]; allocatable > 0)
        shares.push_back(share(static_cast<double>(used), static_cast<double>(allocatable)));
    });
    return balance(deviation(shares));
  };
  return by_change_ ? change_in_balance(balance_with(1), balance_with(0)) : balance_with(1);
}

std::optional<signature> balanced_allocation::score_signature(const model::pod& pod,
                                                              const state& /*note*/) const {
  return signature::with_pods(scored_.amounts_in(pod.spec.uses.request));
}

bool balanced_allocation::score_scan(const subject& who, instruction_set set, std::span<points> raw) const {
  std::vector<lane> lanes;
  std::vector<row_id> oversized;
  scored_.for_each(who.pod.spec.uses.request, [&](const auto& wanted) {
    if (const auto* column = resource_columns::of(who.nodes, wanted.name)) {
      lanes.push_back(
        {column->requested.data(), column->allocatable.data(), static_cast<double>(wanted.amount)});
      oversized.insert(oversized.end(), column->oversized.begin(), column->oversized.end());
    }
  });
  if (lanes.size() != 2)
    return false;

  vectorised(set, [raw, a = lanes[0], b = lanes[1], by_change = by_change_]() mutable {
    for (std::size_t row = 0; row < raw.size(); ++row)
      raw[row] = balance_at(row, a, b);
    if (!by_change)
      return;
    a.amount = b.amount = 0;
    for (std::size_t row = 0; row < raw.size(); ++row)
      raw[row] = change_in_balance(raw[row], balance_at(row, a, b));
  });
  for (const auto row : oversized)
    raw[row] = score(who, who.nodes.rows()[row]);
  return true;
}

} // namespace usher::plugins
