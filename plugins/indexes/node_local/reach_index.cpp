#include "usher/plugins/indexes/node_local/reach_index.hpp"

#include "usher/model/base/hash.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

std::uint64_t hash_of_value(const std::string& value) {
  return model::hash_bytes(value);
}

} // namespace

void reach_index::add(std::uint32_t position, const model::node_selector& nodes) {
  if (!nodes.terms) {
    unfiled.push_back(position);
    return;
  }
  for (const auto& term : *nodes.terms) {
    // Which label is the rarest is not known here, so a value that the first item has too, such as
    // a region, is passed over if there is another.
    const model::requirement* chosen = nullptr;
    for (const auto& each : term.labels.requirements) {
      if (each.op != model::selector_operator::in)
        continue;
      const auto known = std::ranges::find(keys, each.key, &label_key::key);
      const bool repeats = known != keys.end() && !known->items.empty() &&
                           std::ranges::count(each.values, known->items.front().value, hash_of_value) > 0;
      chosen = &each;
      if (!repeats)
        break;
    }
    if (chosen == nullptr) {
      unfiled.push_back(position);
      continue;
    }
    const auto known = std::ranges::find(keys, chosen->key, &label_key::key);
    auto& items = (known != keys.end() ? *known : keys.emplace_back(label_key{chosen->key})).items;
    for (const auto& value : chosen->values)
      items.push_back({hash_of_value(value), position});
  }
}

void reach_index::sort() {
  for (auto& each : keys)
    std::ranges::sort(each.items);
}

reach_index::positions reach_index::near(const model::node& node) const {
  positions found(unfiled.begin(), unfiled.end());
  for (const auto& [key, items] : keys)
    if (const auto* value = find_label(node.labels, key))
      for (const auto& each : std::ranges::equal_range(items, hash_of_value(*value), {}, &filed_item::value))
        found.push_back(each.position);
  if (!std::is_sorted(found.begin(), found.end()))
    std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

} // namespace usher::plugins
