#include "usher/plugins/node_resources/balanced_allocation.hpp"

#include "usher/plugins/node_resources/device_amounts.hpp"

#include <boost/container/small_vector.hpp>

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

points change_in_balance(points gain) {
  return max_points / 2 + (max_points / 2 + gain) / 2;
}

class balance_scanner final : public scanner {
public:
  struct lane {
    const resource_column* column = nullptr;
    double amount = 0;
  };

  balance_scanner(lane a, lane b, bool by_change, instruction_set set)
    : a_(a), b_(b), by_change_(by_change), set_(set) {}

  score_range bounds(block rows) const override {
    const auto& a = a_.column->summaries[rows];
    const auto& b = b_.column->summaries[rows];
    if (a.allocatable.lowest == 0 || b.allocatable.lowest == 0)
      return {0, max_points};
    const auto with_pod = balances(shares(a, a_.amount), shares(b, b_.amount));
    if (!by_change_)
      return with_pod;
    const auto without = balances(shares(a, 0), shares(b, 0));
    const auto most = most_change(growth(a, a_.amount), growth(b, b_.amount));
    return {change_in_balance(std::max(with_pod.lowest - without.highest, -most)),
            change_in_balance(std::min(with_pod.highest - without.lowest, most))};
  }

  void read(leaf_id leaf, row_mask wanted, leaf_values& scores) const override {
    const auto balance_at = [&a = a_.column->leaves[leaf],
                             &b = b_.column->leaves[leaf]](std::size_t i, double more_a, double more_b) {
      const double both = deviation_of_two(share(a.requested[i] + more_a, a.allocatable[i]),
                                           share(b.requested[i] + more_b, b.allocatable[i]));
      return balance(a.allocatable[i] * b.allocatable[i] > 0 ? both : 0);
    };
    for_rows(set_, wanted, [balance_at, &scores, a = a_.amount, b = b_.amount](std::size_t i) {
      scores[i] = balance_at(i, a, b);
    });
    if (by_change_)
      for_rows(set_, wanted, [balance_at, &scores](std::size_t i) {
        scores[i] = change_in_balance(scores[i] - balance_at(i, 0, 0));
      });
  }

private:
  // Rounding keeps the order of numbers, so the same formulas at the ends of the ranges give exact bounds.

  static extent<double> shares(const resource_column::summary& has, double more) {
    return {share(has.requested.lowest + more, has.allocatable.highest),
            share(has.requested.highest + more, has.allocatable.lowest)};
  }

  static score_range balances(extent<double> a, extent<double> b) {
    const auto [nearer, farther] =
      std::minmax({deviation_of_two(a.lowest, b.highest), deviation_of_two(a.highest, b.lowest)});
    const bool may_be_equal = a.lowest <= b.highest && b.lowest <= a.highest;
    return {balance(farther), balance(may_be_equal ? 0 : nearer)};
  }

  /// By how much the pod raises a node's share. One that is full grows no further.
  static extent<double> growth(const resource_column::summary& has, double amount) {
    return {shares(has, amount).highest < 1 ? amount / has.allocatable.highest : 0,
            share(amount, has.allocatable.lowest)};
  }

  /// However full a node is, the pod moves its balance only by the difference between its own two shares.
  static points most_change(extent<double> a, extent<double> b) {
    constexpr double for_rounding = 1 + 1e-9;
    const auto lopsided =
      std::max(deviation_of_two(a.lowest, b.highest), deviation_of_two(a.highest, b.lowest));
    return static_cast<points>(max_points * lopsided + for_rounding);
  }

  lane a_;
  lane b_;
  bool by_change_;
  instruction_set set_;
};

} // namespace

balanced_allocation::balanced_allocation(const model::field& args, const features& enabled)
  : scored_(args["resources"], 1), by_change_(enabled.score_balance_by_change), devices_(enabled.devices) {
  args.allow_only({"resources"});
  std::vector<std::string_view> seen;
  for (const auto& item : args["resources"].items()) {
    if (std::ranges::count(seen, item["name"].text()) > 0)
      item["name"].fail("is listed twice; keep one of the two");
    seen.push_back(item["name"].text());
  }
}

pre_score_result balanced_allocation::pre_score(const model::pod& pod, const node_table& cluster) const {
  bool requests_any = false;
  scored_.for_each(pod.spec.uses.request, [&](const auto& wanted) { requests_any |= wanted.amount > 0; });
  if (!requests_any)
    return {verdict::skip()};
  return {.note = note_device_amounts(pod, scored_, cluster, devices_)};
}

points balanced_allocation::score(const subject& who, const node_info& node) const {
  boost::container::small_vector<double, 4> shares;
  const auto balance_with = [&](int copies) {
    shares.clear();
    scored_.for_each(who.pod.spec.uses.request, [&](const auto& wanted) {
      const auto amounts = device_amount_of(
        who, node, wanted.name, {node.node->allocatable[wanted.name], node.used.request[wanted.name]});
      const auto used = model::saturating_add(amounts.used, copies * wanted.amount);
      if (amounts.allocatable > 0)
        shares.push_back(share(static_cast<double>(used), static_cast<double>(amounts.allocatable)));
    });
    return balance(deviation({shares.data(), shares.size()}));
  };
  return by_change_ ? change_in_balance(balance_with(1) - balance_with(0)) : balance_with(1);
}

std::optional<signature> balanced_allocation::score_signature(const model::pod& pod,
                                                              const state& note) const {
  return amounts_signature(scored_.amounts_in(pod.spec.uses.request), note);
}

scanner_ptr balanced_allocation::score_scanner(const subject& who, instruction_set set) const {
  boost::container::small_vector<balance_scanner::lane, 4> lanes;
  std::set<row_id> oversized;
  scored_.for_each(who.pod.spec.uses.request, [&](const auto& wanted) {
    if (const auto* column = resource_columns::of(who.nodes, wanted.name)) {
      lanes.push_back({column, static_cast<double>(wanted.amount)});
      oversized.insert(column->oversized.begin(), column->oversized.end());
    }
  });
  if (lanes.size() != 2 || !who.note.empty())
    return nullptr;
  return except_for(std::move(oversized),
                    std::make_unique<balance_scanner>(lanes[0], lanes[1], by_change_, set),
                    [this, &who](row_id row) { return score(who, who.nodes.rows()[row]); });
}

} // namespace usher::plugins
