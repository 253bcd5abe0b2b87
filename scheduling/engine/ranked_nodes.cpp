#include "usher/scheduling/engine/ranked_nodes.hpp"

namespace usher::scheduling {

using plugins::candidate;

ranked_nodes::ranked_nodes(std::span<const part> parts, const plugins::node_table& nodes) {
  const candidate* last =
    nullptr; // Beyond it, some shard may have a better node than the next that is known.
  for (const auto& [best, has_more] : parts)
    if (has_more && (last == nullptr || best.back().beats(*last)))
      last = &best.back();
  std::vector<const candidate*> all;
  for (const auto& [best, has_more] : parts) {
    const auto merged = std::ssize(all);
    for (const auto& each : best)
      if (last == nullptr || parts.size() == 1 || !last->beats(each))
        all.push_back(&each);
    std::inplace_merge(all.begin(), all.begin() + merged, all.end(),
                       [](const candidate* a, const candidate* b) { return a->beats(*b); });
  }
  best_.reserve(all.size());
  for (const auto* each : all)
    best_.push_back({nodes.find(each->node)->row, each->total});
  if (last != nullptr)
    floor_ = last->total;
}

bool ranked_nodes::remove(plugins::row_id row) {
  const auto found = std::ranges::find(best_, row, &entry::row);
  if (found == best_.end())
    return false;
  best_.erase(found);
  return true;
}

void ranked_nodes::add(plugins::row_id row, std::int64_t total) {
  if (!floor_ || total > *floor_)
    best_.insert(std::ranges::upper_bound(best_, total, std::greater{}, &entry::total), {row, total});
}

void ranked_nodes::forget_all() {
  if (!best_.empty())
    floor_ = best_.front().total;
  best_.clear();
}

} // namespace usher::scheduling
