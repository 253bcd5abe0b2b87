#include "usher/plugins/node_resources/scored_resources.hpp"

namespace usher::plugins {

scored_resources::scored_resources(const model::field& list, std::int32_t max_weight) {
  const auto items = list.items();
  if (items.empty())
    entries_ = {{"cpu"}, {"memory"}};
  for (const auto& item : items) {
    item.allow_only({"name", "weight"});
    auto name = item["name"].required_string();
    const auto weight = std::max(1, item["weight"].integer_in(0, max_weight));
    // kube-scheduler accepts any other name, even "pods", and scores nothing for it.
    if (const bool is_scalar = model::is_scalar_resource(name);
        is_scalar || name == "cpu" || name == "memory" || name == "ephemeral-storage")
      entries_.push_back({std::move(name), weight, is_scalar});
  }
}

std::vector<std::int64_t> scored_resources::amounts_in(const model::resource_list& request) const {
  std::vector<std::int64_t> amounts;
  amounts.reserve(entries_.size());
  for (const auto& each : entries_)
    amounts.push_back(request[each.name]);
  return amounts;
}

} // namespace usher::plugins
