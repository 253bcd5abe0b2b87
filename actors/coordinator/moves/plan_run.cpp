#include "usher/actors/coordinator/moves/plan_run.hpp"

#include "usher/actors/coordinator/moves/move_proof.hpp"
#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/rebalancing/rebalancing.hpp"
#include "usher/scheduling/moves/pins.hpp"
#include "usher/scheduling/reservations/reservation_plan.hpp"

namespace usher::actors {
namespace {

using purpose = model::room_reservation::purpose;
using scheduling::planned_move;

constexpr std::size_t most_moves_passed_over = 64;

} // namespace

plan_run::plan_run(scheduling::plan made, clients& peers, const scheduling::owner_health& owners)
  : peers_(peers), owners_(owners),
    waiting_(std::move_iterator{made.moves.begin()}, std::move_iterator{made.moves.end()}),
    rooms_(std::move(made.rooms)), to_empty_(made.emptied.begin(), made.emptied.end()),
    made_at_(peers.meter.now()), busy_at_(made_at_) {}

/// Two moves that share one are made one after the other.
std::vector<std::uint64_t> plan_run::keys_of(const planned_move& move) const {
  const auto& pod = *move.pod;
  std::vector keys{model::hash_bytes(scheduling::owner_name_of(pod))};
  if (const auto gang = group_of(pod))
    keys.push_back(gang->hash());
  for (const auto* budget : scheduling::budgets_of(pod, peers_.cache.nodes()))
    keys.push_back(budget->key.hash());
  for (const auto& rule : move.rules)
    keys.push_back(model::hash_of(*rule));
  return keys;
}

std::string plan_run::cause_to_wait(const planned_move& move) const {
  const auto& pod = *move.pod;
  if (!owners_.is_whole(pod, peers_.cache.nodes()))
    return "the pods of the " + scheduling::owner_name_of(pod) + " are not all Ready";
  const auto pin = scheduling::budget_pin_of(pod, peers_.cache.nodes());
  return pin.empty() ? "" : pod.full_name() + ' ' + pin;
}

bool plan_run::is_pending(const scheduling::planned_room& room) const {
  return std::ranges::any_of(room.pods, [&](const auto& each) {
    return peers_.cache.pending(each.first->uid) && peers_.cache.node_of(each.first->uid).empty();
  });
}

std::string plan_run::lost_purpose(const planned_move& move) const {
  if (move.room && !is_pending(rooms_[*move.room]))
    return rooms_[*move.room].holder.full_name() + " is no longer pending";
  const auto* from = peers_.cache.nodes().find(move.from);
  if (move.goal != plugins::goal::consolidate || from == nullptr || !to_empty_.contains(move.from))
    return {};
  for (const auto& [pod, reservations] : from->pods) {
    const auto is_it = [&uid = pod->uid](const planned_move& each) { return each.pod->uid == uid; };
    if (plugins::is_workload(*pod) && !leaving_.contains(pod->uid) && std::ranges::none_of(waiting_, is_it))
      return fmt::format("{} stays on {}", pod->full_name(), move.from);
  }
  return {};
}

std::optional<planned_move> plan_run::take_next(const std::list<move_tracker::move>& under_way,
                                                const plugins::rebalancing_settings& settings) {
  const auto is_gone = [&](const planned_move& each) {
    const auto pod = peers_.cache.find(each.pod->uid);
    return !pod || pod->terminating;
  };
  while (!waiting_.empty() && is_gone(waiting_.front()))
    waiting_.pop_front();
  if (!waiting_.empty() && peers_.meter.now() > made_at_ + longest_life &&
      waiting_.front().why != last_cause_) {
    has_outlived_ = true;
    waiting_.clear();
  }
  std::set<std::uint64_t> busy;
  for (const auto& each : under_way)
    std::ranges::copy(keys_of(each.plan), std::inserter(busy, busy.end()));
  obstacle_.clear();
  for (std::size_t position = 0; position < std::min(waiting_.size(), most_moves_passed_over); ++position) {
    const auto& move = waiting_[position];
    const auto keys = keys_of(move);
    const bool is_free = std::ranges::none_of(keys, [&](auto each) { return busy.contains(each); });
    busy.insert(keys.begin(), keys.end());
    if (!is_free)
      continue;
    if (auto cause = cause_to_wait(move); !cause.empty()) {
      obstacle_ = position == 0 ? std::move(cause) : obstacle_;
      continue;
    }
    auto objection = lost_purpose(move);
    if (objection.empty())
      objection = objection_to(move, settings, peers_);
    if (!objection.empty() && position == 0 && under_way.empty()) {
      drop(fmt::format("{} is not moved to {}: {}", move.pod->full_name(), move.to, objection));
      break;
    }
    if (!objection.empty())
      continue;
    auto next = std::move(waiting_[position]);
    waiting_.erase(waiting_.begin() + static_cast<std::ptrdiff_t>(position));
    leaving_.insert(next.pod->uid);
    last_cause_ = next.why;
    if (next.room)
      keep_room(*next.room);
    if (to_empty_.contains(next.from))
      mark_as_emptied(next.from);
    return next;
  }
  return std::nullopt;
}

void plan_run::keep_room(std::size_t position) {
  const auto& room = rooms_[position];
  scheduling::reservation_plan kept{room.holder, purpose::cleared_room};
  if (!kept_rooms_.try_emplace(position, kept.terms().id()).second)
    return;
  for (const auto& [pod, node] : room.pods)
    if (const auto* row = peers_.cache.nodes().find(node))
      kept.add_member(*pod, *row->node);
  peers_.cache.reserve(kept.terms().id(), kept.placeholders(*room.pods.front().first, false));
}

void plan_run::mark_as_emptied(const std::string& node) {
  scheduling::reservation_plan mark{{model::resource::nodes, "", node}, purpose::emptied_node};
  if (!marked_nodes_.try_emplace(node, mark.terms().id()).second)
    return;
  mark.add_room({}, node);
  peers_.cache.reserve(mark.terms().id(), mark.placeholders({.spec = {.priority = INT32_MIN}}, false));
}

void plan_run::drop(std::string reason) {
  if (!waiting_.empty())
    dropped_ = std::move(reason);
  for (const auto& each : std::exchange(waiting_, {})) // That room will not be whole.
    if (const auto kept = each.room ? kept_rooms_.extract(*each.room) : decltype(kept_rooms_)::node_type{})
      peers_.cache.reserve(kept.mapped(), {});
}

bool plan_run::review(bool has_moves_under_way, model::duration timeout) {
  const auto now = peers_.meter.now();
  if (has_moves_under_way)
    busy_at_ = now;
  const auto release_if = [&](auto& kept, auto is_over) {
    std::erase_if(kept, [&](const auto& each) {
      const bool ends = is_over(each.first);
      if (ends)
        peers_.cache.reserve(each.second, {});
      return ends;
    });
  };
  release_if(kept_rooms_, [&](std::size_t position) { return !is_pending(rooms_[position]); });
  release_if(marked_nodes_, [&](const std::string& name) {
    const auto* row = peers_.cache.nodes().find(name);
    return row == nullptr ||
           std::ranges::none_of(row->pods, [](const auto& each) { return plugins::is_workload(*each.pod); });
  });
  const bool is_stalled = now >= busy_at_ + timeout;
  if (is_stalled)
    drop("no move could begin for " + model::format_duration(timeout));
  return !has_moves_under_way && waiting_.empty() && (kept_rooms_.empty() || is_stalled);
}

void plan_run::release_all() {
  for (const auto& [position, id] : std::exchange(kept_rooms_, {}))
    peers_.cache.reserve(id, {});
  for (const auto& [node, id] : std::exchange(marked_nodes_, {}))
    peers_.cache.reserve(id, {});
}

} // namespace usher::actors
