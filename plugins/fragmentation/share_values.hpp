#pragma once

#include <span>
#include <vector>

namespace usher::plugins {

/// Shares of a device are counted in thousandths.
inline constexpr int whole_device = 1000;

struct share_demand {
  int share = 0; ///< From 1 to `whole_device`.
  double pods = 0;
};

/// What each amount that is left of a device is worth, from 0 to `whole_device`, where a whole one is
/// worth 1. The shares have to be distinct.
///
/// It solves the cutting-stock problem for the demand, by the simplex method with a knapsack for each new
/// column. That prices each share at the devices that one more such pod would take. A remainder is worth the
/// dearest set of shares that fits in it. So one that only a few small pods could use is worth nothing, as
/// those find room anyway.
std::vector<double> values_of_remainders(std::span<const share_demand> demand);

} // namespace usher::plugins
