#include "usher/explain/plans/amounts.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace usher::explain {
namespace {

/// Sums over all nodes or pods cannot overflow.
constexpr std::int64_t largest_amount = std::int64_t{1} << 44;

/// The share of each lack that the item meets, added up.
double coverage(const amounts& item, const amounts& lacking) {
  double sum = 0;
  for (std::size_t i = 0; i < amount_slots; ++i)
    if (lacking[i] > 0)
      sum += static_cast<double>(std::min(item[i], lacking[i])) / static_cast<double>(lacking[i]);
  return sum;
}

/// Looks for a cover of fewer items than the best so far, for a bounded number of steps.
class cover_search {
public:
  cover_search(const amounts& lacking, std::span<const amounts> items, std::vector<std::size_t>& best)
    : items_(items), best_(best), order_(items.size()), most_(items.size() + 1) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, std::greater{},
                             [&](std::size_t i) { return coverage(items[i], lacking); });
    for (auto at = items.size(); at-- > 0;)
      for (std::size_t i = 0; i < amount_slots; ++i)
        most_[at][i] = std::max(most_[at + 1][i], items[order_[at]][i]);
    go_on(0, lacking);
  }

private:
  void go_on(std::size_t first, const amounts& lacking) {
    if (lacking == amounts{}) {
      best_ = chosen_;
      return;
    }
    for (auto at = first; at < order_.size() && steps_ > 0 && may_do_better(at, lacking); ++at) {
      if (at > first && items_[order_[at]] == items_[order_[at - 1]])
        continue;
      --steps_;
      chosen_.push_back(order_[at]);
      go_on(at + 1, shortfall(lacking, items_[order_[at]]));
      chosen_.pop_back();
    }
  }

  bool may_do_better(std::size_t at, const amounts& lacking) const {
    const auto left = std::ssize(best_) - std::ssize(chosen_) - 1;
    for (std::size_t i = 0; i < amount_slots; ++i)
      if (lacking[i] > left * most_[at][i])
        return false;
    return left > 0;
  }

  std::span<const amounts> items_;
  std::vector<std::size_t>& best_;
  std::vector<std::size_t> order_;
  std::vector<amounts> most_; ///< Of any item from that place in `order_` on.
  std::vector<std::size_t> chosen_;
  int steps_ = 2000;
};

} // namespace

amounts shortfall(const amounts& need, const amounts& free) {
  amounts lacking;
  for (std::size_t i = 0; i < amount_slots; ++i)
    lacking[i] = std::max<std::int64_t>(need[i] - free[i], 0);
  return lacking;
}

amount_scale::amount_scale(const model::resource_list& largest, const model::resource_list& wanted) {
  const auto add = [&](std::string_view name, std::int64_t /*amount*/) {
    if (names_.size() == amount_slots || largest[name] == 0 || std::ranges::count(names_, name) > 0)
      return;
    // Devices are what is dear. Room for pods and on disks is seldom what runs out.
    const double weight = model::is_extended_resource(name)   ? 2
                          : name == "cpu" || name == "memory" ? 1
                                                              : 0.25;
    weights_[names_.size()] = weight / static_cast<double>(std::min(largest[name], largest_amount));
    names_.emplace_back(name);
  };
  for (const auto* name : {"cpu", "memory", "pods"})
    add(name, 0);
  wanted.for_each(add);
}

amounts amount_scale::of(const model::resource_list& list) const {
  amounts found{};
  for (std::size_t i = 0; i < names_.size(); ++i)
    found[i] = std::min(list[names_[i]], largest_amount);
  return found;
}

amounts amount_scale::free_of(const model::resource_list& offered, const model::resource_list& used,
                              bool has_devices) const {
  amounts found{};
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const auto all = offered[names_[i]];
    found[i] = all == 0 && has_devices && model::may_be_devices(names_[i])
                 ? largest_amount
                 : std::clamp<std::int64_t>(all - used[names_[i]], 0, largest_amount);
  }
  return found;
}

double amount_scale::size_of(const amounts& some) const {
  double sum = 0;
  for (std::size_t i = 0; i < amount_slots; ++i)
    sum += std::min(static_cast<double>(some[i]) * weights_[i], 4.0);
  return sum;
}

std::optional<std::vector<std::size_t>> smallest_cover(const amounts& lacking, std::span<const amounts> items,
                                                       const amount_scale& scale, bool is_thorough) {
  auto rest = lacking;
  for (const auto& each : items)
    rest = shortfall(rest, each);
  if (rest != amounts{})
    return std::nullopt;
  std::vector<std::size_t> chosen;
  std::vector<bool> is_chosen(items.size());
  for (rest = lacking; rest != amounts{}; rest = shortfall(rest, items[chosen.back()])) {
    std::size_t best = 0;
    double most = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const double covered = is_chosen[i] ? 0 : coverage(items[i], rest);
      if (covered > most ||
          (covered == most && most > 0 && scale.size_of(items[i]) < scale.size_of(items[best])))
        std::tie(best, most) = std::pair{i, covered};
    }
    is_chosen[chosen.emplace_back(best)] = true;
  }
  if (is_thorough && chosen.size() > 2)
    cover_search{lacking, items, chosen};
  return chosen;
}

} // namespace usher::explain
