#pragma once

#include "usher/model/resource_list.hpp"

#include <array>
#include <optional>
#include <span>

/// Requests as short arrays. A plan looks for room by these, and then has the filters prove what it has
/// found.
namespace usher::explain {

inline constexpr std::size_t amount_slots = 8;
using amounts = std::array<std::int64_t, amount_slots>;

inline bool fits_in(const amounts& need, const amounts& free) {
  bool fits = true;
  for (std::size_t i = 0; i < amount_slots; ++i)
    fits &= need[i] <= free[i];
  return fits;
}

inline void add_to(amounts& sum, const amounts& more, std::int64_t sign = 1) {
  for (std::size_t i = 0; i < amount_slots; ++i)
    sum[i] += sign * more[i];
}

/// What `free` lacks of `need`.
amounts shortfall(const amounts& need, const amounts& free);

/// Which resource each slot stands for, and what a unit of it weighs. Only the filters see any further ones.
class amount_scale {
public:
  /// `largest` has the most that a node offers of each resource. Those of `wanted` come first.
  amount_scale(const model::resource_list& largest, const model::resource_list& wanted);

  amounts of(const model::resource_list& list) const;
  /// Never negative. A node that `has_devices` may give any amount of an extended resource that it does not
  /// list.
  amounts free_of(const model::resource_list& offered, const model::resource_list& used,
                  bool has_devices) const;

  /// In shares of the largest node, added up over the resources.
  double size_of(const amounts& some) const;
  /// What is left once `need` is taken. Uneven remainders count for more, as they are of less use.
  double slack(const amounts& need, const amounts& free) const {
    double sum = 0;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const double left = std::min(static_cast<double>(free[i] - need[i]) * weights_[i], 4.0);
      sum += left * left;
    }
    return sum;
  }

private:
  std::vector<std::string> names_;
  std::array<double, amount_slots> weights_{};
};

/// The positions of as few of the items as add up to `lacking`, and of those a small set. Nothing if all of
/// them do not. Unless it `is_thorough`, there may be one or two more than are needed.
std::optional<std::vector<std::size_t>> smallest_cover(const amounts& lacking, std::span<const amounts> items,
                                                       const amount_scale& scale, bool is_thorough);

} // namespace usher::explain
