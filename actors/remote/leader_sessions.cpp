#include "usher/actors/remote/leader_sessions.hpp"

#include "usher/model/base/metrics.hpp"

#include <algorithm>

namespace usher::actors {
namespace {

namespace metrics = model::metrics;
using enum messages::hello_reply::result;

constexpr auto result_names =
  std::to_array<const char*>({"welcome", "repeated", "deposed", "incompatible", "unavailable"});

} // namespace

leader_sessions::leader_sessions(worker_settings settings) : settings_(std::move(settings)) {
  for (const auto* name : result_names)
    readings_.of(metrics::hellos, {name});
}

leader_sessions::admission leader_sessions::admit(const messages::hello& hello, model::instant now) {
  std::erase_if(sessions_,
                [&](const auto& each) { return now - each.second.gone_at.value_or(now) >= term_retention; });
  auto result = judge(hello);
  auto& [outcome, reason, worker] = result.answer;
  worker = settings_.identity;
  readings_.add(metrics::hellos, {result_names[static_cast<std::size_t>(outcome)]}, 1);
  if (outcome == welcome) {
    sessions_[hello.term.lease_id] = {hello.term.number, hello.leader, hello.address};
    settings_.log.info(0, "serving {}, in term {}", hello.leader, hello.term.number);
  } else if (outcome == deposed || outcome == incompatible) {
    settings_.log.warning("refusing {}: {}", hello.leader, reason);
  }
  return result;
}

leader_sessions::admission leader_sessions::judge(const messages::hello& hello) const {
  const auto known = sessions_.find(hello.term.lease_id);
  const bool is_held = known != sessions_.end() && !known->second.gone_at;
  if (known != sessions_.end() && hello.term.number < known->second.term)
    return {{deposed, fmt::format("the leader of term {} is deposed, as {} has led in term {}",
                                  hello.term.number, known->second.leader, known->second.term)}};
  if (is_held && known->second.leader == hello.leader && known->second.address != hello.address)
    return {{repeated, "it is the worker at " + known->second.address}};
  if (is_closed_)
    return {{unavailable, "it is stopping"}};
  if (!is_held && leaders() >= most_leaders)
    return {{unavailable, fmt::format("it serves {} schedulers already", most_leaders)}};
  try {
    return {.profiles =
              config::deserialize_profiles(hello.serialized_profiles, settings_.plugins, settings_.log)};
  } catch (const std::exception& error) { // A plugin may throw anything at its args.
    return {{incompatible, error.what()}};
  }
}

void leader_sessions::end_session(const std::string& lease_id, model::instant now) {
  auto& former = sessions_.at(lease_id);
  former.gone_at = now;
  settings_.log.info(0, "no longer serving {}", former.leader);
}

std::size_t leader_sessions::leaders() const {
  return std::ranges::count_if(sessions_, [](const auto& each) { return !each.second.gone_at; });
}

model::readings leader_sessions::measure() const {
  auto result = readings_;
  result.add(metrics::leaders_served, {}, leaders());
  return result;
}

} // namespace usher::actors
