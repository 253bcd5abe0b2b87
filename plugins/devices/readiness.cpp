#include "usher/plugins/devices/readiness.hpp"

#include "usher/model/formats/field.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::plugins {

bool has_binding_conditions(const model::allocation& given) {
  return std::ranges::any_of(given.devices, [](const auto& each) { return !each.conditions.needed.empty(); });
}

readiness readiness_of(const model::object& claim) {
  const auto& status = claim.as<model::resource_claim>();
  readiness result;
  for (const auto& device : status.allocation->devices) {
    const auto& [needed, fatal] = device.conditions;
    if (needed.empty())
      continue;
    for (const auto& type : fatal)
      if (const auto* found = status.find_condition(device, type))
        return {false, fmt::format("claim {} binding failed: reason={}, message={}", claim.key.name,
                                   found->reason, model::quoted(found->message))};
    for (const auto& type : needed)
      result.is_ready &= status.find_condition(device, type) != nullptr;
  }
  return result;
}

model::duration time_left(const model::allocation& given, model::duration limit, model::timestamp now) {
  using std::chrono::seconds;
  const auto now_in_seconds = std::chrono::floor<seconds>(now.time_since_epoch());
  if (!given.made_at || seconds{*given.made_at} > now_in_seconds)
    return limit;
  const auto age = now_in_seconds - seconds{*given.made_at}; // It may be too great for nanoseconds.
  return age > std::chrono::floor<seconds>(limit) ? model::duration::zero() : limit - age;
}

} // namespace usher::plugins
