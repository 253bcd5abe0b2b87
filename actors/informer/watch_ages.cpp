#include "usher/actors/informer/watch_ages.hpp"

#include "usher/model/base/metrics.hpp"

namespace usher::actors {

watch_ages::kinds watch_ages::stale(model::instant now) const {
  kinds result;
  for (std::size_t i = 0; i < model::resource_count; ++i) {
    const auto kind = static_cast<model::resource>(i);
    const bool is_vital = kind == model::resource::pods || kind == model::resource::nodes;
    result[i] = current_at_[i] && now - *current_at_[i] > (is_vital ? vital_limit : other_limit);
  }
  return result;
}

std::optional<model::instant> watch_ages::latest_among(kinds wanted) const {
  std::optional<model::instant> result;
  for (std::size_t i = 0; i < model::resource_count; ++i)
    if (wanted[i])
      result = std::max(result, current_at_[i]);
  return result;
}

/// Two kinds may have one name.
void watch_ages::add_to(model::readings& readings, model::instant now) const {
  const auto are_stale = stale(now);
  for (std::size_t i = 0; i < model::resource_count; ++i) {
    if (!current_at_[i])
      continue;
    auto& series = readings.of(model::metrics::watch_stale, {std::string{model::all_resources[i].plural}});
    series.value = are_stale[i] ? 1 : series.value;
  }
}

} // namespace usher::actors
