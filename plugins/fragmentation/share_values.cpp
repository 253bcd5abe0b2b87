#include "usher/plugins/fragmentation/share_values.hpp"

#include <algorithm>
#include <cstdint>

namespace usher::plugins {
namespace {

constexpr double rounding_error = 1e-9;
/// The prices are usable at any step, and usually final after two steps a share.
constexpr std::size_t most_steps_a_share = 8;

using value_list = std::vector<double>;

/// The dearest set of shares that fits in each amount.
class knapsack {
public:
  knapsack(std::span<const share_demand> demand, const value_list& prices) : demand_(demand) {
    for (std::size_t i = 0; i < demand.size(); ++i) {
      for (auto amount = demand[i].share; prices[i] > 0 && amount <= whole_device; ++amount) {
        if (const auto with_it = values[amount - demand[i].share] + prices[i];
            with_it > values[amount] + rounding_error) {
          values[amount] = with_it;
          last_[amount] = i;
        }
      }
    }
  }

  /// How many of each share are in the best whole device.
  value_list pattern() const {
    value_list counts(demand_.size());
    for (auto amount = whole_device; last_[amount] != none; amount -= demand_[last_[amount]].share)
      ++counts[last_[amount]];
    return counts;
  }

  value_list values = value_list(whole_device + 1);

private:
  static constexpr std::size_t none = SIZE_MAX;

  std::span<const share_demand> demand_;
  std::vector<std::size_t> last_ = std::vector<std::size_t>(whole_device + 1, none);
};

/// As many ways to fill a device as there are shares, and how often each is used to meet the demand.
class cutting_plan {
public:
  /// It starts with one size of share on each device.
  explicit cutting_plan(std::span<const share_demand> demand) {
    for (std::size_t i = 0; i < demand.size(); ++i) {
      const int to_a_device = whole_device / demand[i].share;
      rows_.push_back({value_list(demand.size()), demand[i].pods / to_a_device});
      rows_[i].inverse[i] = 1.0 / to_a_device;
    }
  }

  value_list prices() const {
    value_list sums(rows_.size());
    for (const auto& each : rows_)
      for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i] += each.cost * each.inverse[i];
    return sums;
  }

  /// Puts the column in place of the one that it uses up first. Returns whether there is such a one.
  bool bring_in(const value_list& column, double cost) {
    row* leaving = nullptr;
    for (auto& each : rows_) {
      each.rate = 0;
      for (std::size_t i = 0; i < column.size(); ++i)
        each.rate += each.inverse[i] * column[i];
      if (each.rate > rounding_error &&
          (leaving == nullptr || each.uses / each.rate < leaving->uses / leaving->rate))
        leaving = &each;
    }
    if (leaving == nullptr)
      return false;
    for (auto& each : leaving->inverse)
      each /= leaving->rate;
    leaving->uses /= leaving->rate;
    leaving->cost = cost;
    for (auto& each : rows_) {
      if (&each == leaving)
        continue;
      for (std::size_t i = 0; i < column.size(); ++i)
        each.inverse[i] -= each.rate * leaving->inverse[i];
      each.uses -= each.rate * leaving->uses;
    }
    return true;
  }

private:
  struct row {
    value_list inverse; ///< This row of the inverse of the basis.
    double uses = 0;
    double cost = 1; ///< In devices. It is 0 for the surplus of a share.
    double rate = 0;
  };

  std::vector<row> rows_;
};

} // namespace

std::vector<double> values_of_remainders(std::span<const share_demand> demand) {
  cutting_plan plan{demand};
  for (std::size_t step = 0; step < most_steps_a_share * demand.size(); ++step) {
    const auto prices = plan.prices();
    if (const auto lowest = std::ranges::min_element(prices); *lowest < -rounding_error) {
      value_list surplus(demand.size());
      surplus[lowest - prices.begin()] = -1;
      if (!plan.bring_in(surplus, 0))
        break;
    } else if (const knapsack best{demand, prices};
               best.values.back() < 1 + rounding_error || !plan.bring_in(best.pattern(), 1)) {
      break;
    }
  }
  auto values = knapsack{demand, plan.prices()}.values;
  for (auto& each : values)
    each = std::min(each, 1.0);
  values.back() = 1;
  return values;
}

} // namespace usher::plugins
