#include "usher/model/base/intern.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>

namespace usher::model {
namespace {

constexpr std::size_t least_limit = 256 << 10;

struct as_it_is {
  using is_avalanching = void;
  std::size_t operator()(std::uint64_t hash) const { return hash; }
};

struct intern_table {
  boost::unordered_flat_map<std::uint64_t, boost::intrusive_ptr<any_box>, as_it_is> boxes;
  std::size_t bytes = 0;
  std::size_t limit = least_limit;

  /// Only this thread can give another owner to a value that only the table owns.
  void drop_unused() {
    const auto is_unused = [&](const auto& entry) {
      const bool is_last_owner = entry.second->use_count() == 1;
      bytes -= is_last_owner ? entry.second->bytes : 0;
      return is_last_owner;
    };
    while (erase_if(boxes, is_unused) > 0) // A set may have been the last to use its labels.
      continue;
    limit = std::max(least_limit, 2 * bytes);
  }
};

intern_table& own_table() {
  thread_local intern_table table;
  return table;
}

} // namespace

any_box* find_interned(std::uint64_t hash) {
  const auto& boxes = own_table().boxes;
  const auto found = boxes.find(hash);
  return found == boxes.end() ? nullptr : found->second.get();
}

void add_interned(any_box& added, std::size_t bytes) {
  auto& own = own_table();
  if (own.bytes > own.limit)
    own.drop_unused();
  added.bytes = static_cast<std::uint32_t>(std::clamp<std::size_t>(bytes, 1, UINT32_MAX));
  auto& slot = own.boxes[added.hash];
  own.bytes = own.bytes + added.bytes - (slot ? slot->bytes : 0);
  slot = &added;
}

std::size_t interned_bytes() {
  return own_table().bytes;
}

} // namespace usher::model
