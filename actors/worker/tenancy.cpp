#include "usher/actors/worker/tenancy.hpp"

#include "usher/model/metrics.hpp"

#include <algorithm>

namespace usher::actors {
namespace {

namespace metrics = model::metrics;
using enum messages::admission::result;

constexpr auto result_names =
  std::to_array<const char*>({"welcome", "repeated", "deposed", "incompatible", "unavailable"});

} // namespace

tenancy::tenancy(worker_settings settings) : settings_(std::move(settings)) {
  for (const auto* name : result_names)
    readings_.of(metrics::greetings, {name});
}

tenancy::ruling tenancy::admit(const messages::greeting& caller, model::instant now) {
  std::erase_if(offices_,
                [&](const auto& each) { return now - each.second.gone_at.value_or(now) >= memory; });
  auto result = judge(caller);
  auto& [outcome, reason, worker] = result.answer;
  worker = settings_.identity;
  readings_.add(metrics::greetings, {result_names[static_cast<std::size_t>(outcome)]}, 1);
  if (outcome == welcome) {
    offices_[caller.term.office] = {caller.term.number, caller.leader, caller.address};
    settings_.log.info(0, "serving {}, in term {}", caller.leader, caller.term.number);
  } else if (outcome == deposed || outcome == incompatible) {
    settings_.log.warning("refusing {}: {}", caller.leader, reason);
  }
  return result;
}

tenancy::ruling tenancy::judge(const messages::greeting& caller) const {
  const auto known = offices_.find(caller.term.office);
  const bool is_held = known != offices_.end() && !known->second.gone_at;
  if (known != offices_.end() && caller.term.number < known->second.term)
    return {{deposed, fmt::format("the leader of term {} is deposed, as {} has led in term {}",
                                  caller.term.number, known->second.leader, known->second.term)}};
  if (is_held && known->second.leader == caller.leader && known->second.address != caller.address)
    return {{repeated, "it is the worker at " + known->second.address}};
  if (is_closed_)
    return {{unavailable, "it is stopping"}};
  if (!is_held && leaders() >= most_leaders)
    return {{unavailable, fmt::format("it serves {} schedulers already", most_leaders)}};
  try {
    return {.profiles = config::follow_recipe(caller.recipe, settings_.plugins, settings_.log)};
  } catch (const std::exception& error) { // A plugin may throw anything at its args.
    return {{incompatible, error.what()}};
  }
}

void tenancy::vacate(const std::string& office, model::instant now) {
  auto& former = offices_.at(office);
  former.gone_at = now;
  settings_.log.info(0, "no longer serving {}", former.leader);
}

std::size_t tenancy::leaders() const {
  return std::ranges::count_if(offices_, [](const auto& each) { return !each.second.gone_at; });
}

model::readings tenancy::measure() const {
  auto result = readings_;
  result.add(metrics::leaders_served, {}, leaders());
  return result;
}

} // namespace usher::actors
