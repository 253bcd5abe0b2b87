#include "usher/plugins/indexes/node_local/reach_index.hpp"

#include <algorithm>

namespace usher::plugins {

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
                           std::ranges::count(each.values, known->items.front().value) > 0;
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
      items.push_back({value, position});
  }
}

void reach_index::sort() {
  for (auto& each : keys)
    std::ranges::sort(each.items, {}, &filed_item::value);
}

reach_index::positions reach_index::near(const model::node& node) const {
  positions found(unfiled.begin(), unfiled.end());
  for (const auto& [key, items] : keys)
    if (const auto* value = find_label(node.labels, key))
      for (auto each = std::ranges::lower_bound(items, *value, {}, &filed_item::value);
           each != items.end() && each->value == *value; ++each)
        found.push_back(each->position);
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

} // namespace usher::plugins
