#include "usher/plugins/cel/values/sorting.hpp"

#include "usher/plugins/cel/values/comparison.hpp"

#include <algorithm>
#include <numeric>

namespace usher::cel {

list sorted_by(meter& account, const list& items, const list& keys) {
  account.charge(2 * keys.size() * keys.size()); // Upstream reckons with the worst.
  if (!keys.empty() && !is_orderable(keys.front()))
    throw evaluation_error{"list elements must be comparable"};
  if (std::ranges::adjacent_find(keys, std::not_equal_to{}, &value::type) != keys.end())
    throw evaluation_error{"list elements must have the same type"};

  std::vector<std::size_t> positions(keys.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::stable_sort(positions, [&](std::size_t left, std::size_t right) {
    account.work(keys[left].octets().size());
    return std::is_lt(order(keys[left], keys[right]));
  });
  account.work(items.size(), sizeof(value));
  list result;
  for (const auto position : positions)
    result.push_back(items[position]);
  return result;
}

} // namespace usher::cel
