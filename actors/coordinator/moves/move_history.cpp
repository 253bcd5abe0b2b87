#include "usher/actors/coordinator/moves/move_history.hpp"

#include "usher/model/base/metrics.hpp"

namespace usher::actors {
namespace {

constexpr std::size_t most_moves_shown = 20;
/// Over three hours of moves at the default rate. Their uids fill a thirteenth of a ConfigMap.
constexpr std::size_t most_replacements_stored = 2000;
/// By `move_tracker::result`.
constexpr auto result_labels = std::to_array<std::string_view>({"moved", "cancelled", "refused", "failed"});

} // namespace

messages::rebalancing_report::move line_for(const scheduling::planned_move& move, std::string progress) {
  return {move.pod, move.from, move.to, std::string{name_of(move.goal)}, move.why, std::move(progress)};
}

void move_history::add(const move_tracker::ended_move& ended, model::instant now, model::duration pause) {
  using enum move_tracker::result;
  const auto& [plan, result, reason, replacement] = ended;
  ++counts_[{plan.goal, result}];
  latest_.push_front(line_for(
    plan, result == moved ? "replaced by " + replacement->name
                          : fmt::format("{}: {}", result_labels[static_cast<std::size_t>(result)], reason)));
  latest_.resize(std::min(latest_.size(), most_moves_shown));
  if (replacement)
    add_landed(replacement->uid, now);
  if (result == refused || result == failed)
    spared_[scheduling::owner_name_of(*plan.pod)] = now + pause;
}

void move_history::add_landed(model::pod_uid replacement, model::instant now) {
  while (!settling_.empty() && settling_.front().second <= now)
    settling_.pop_front();
  settling_.emplace_back(std::move(replacement), now + time_to_settle);
}

void move_history::add_to(scheduling::plan_limits& limits, model::instant now) {
  for (const auto& [uid, until] : settling_)
    if (now < until)
      limits.moved_pods.insert(uid);
  std::erase_if(spared_, [&](const auto& each) { return each.second <= now; });
  for (const auto& [owner, until] : spared_)
    limits.spared_owners.insert(owner);
}

void move_history::add_to(model::stored_moves& stored, model::instant now) const {
  for (auto i = settling_.size() - std::min(settling_.size(), most_replacements_stored); i < settling_.size();
       ++i)
    if (const auto& [uid, until] = settling_[i]; now < until)
      stored.replacements.push_back(uid);
}

void move_history::add_to(messages::rebalancing_report& report) const {
  report.moves.insert(report.moves.end(), latest_.begin(), latest_.end());
}

void move_history::add_to(model::readings& result, std::span<const plugins::goal> goals) const {
  for (const auto goal : goals)
    for (const auto label : result_labels)
      result.of(model::metrics::moves, {std::string{name_of(goal)}, std::string{label}});
  for (const auto& [key, count] : counts_)
    result.add(
      model::metrics::moves,
      {std::string{name_of(key.first)}, std::string{result_labels[static_cast<std::size_t>(key.second)]}},
      count);
}

} // namespace usher::actors
