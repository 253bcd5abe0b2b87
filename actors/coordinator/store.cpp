#include "usher/actors/coordinator/store.hpp"

namespace usher::actors {

using plugins::placement_change;

void store::apply(const model::update<model::node>& update) {
  emit(plugins::node_change{update.before, update.after});
}

void store::apply(const model::update<model::pod>& update) {
  const auto& latest = update.latest();
  const auto slot = pods_.try_emplace(latest.uid).first;
  const record before = std::exchange(slot->second, {});
  record& after = slot->second;
  if (update.after && !latest.node_name.empty() && !latest.finished)
    after = {update.after};
  else if (update.after && latest.awaits_node() && profiles_->of(latest) != nullptr)
    after = {update.after, before.held_on};

  const auto& from = before.charged_to();
  const auto& to = after.charged_to();
  if (!from.empty())
    emit(placement_change{from, before.pod, to == from ? after.pod : nullptr});
  if (!to.empty() && to != from)
    emit(placement_change{to, nullptr, after.pod});
  if (before.is_pending() || after.is_pending())
    emit(plugins::pending_change{before.is_pending() ? before.pod : nullptr,
                                 after.is_pending() ? after.pod : nullptr});
  if (!after.pod)
    pods_.erase(slot);
}

void store::hold(const model::pod_uid& uid, const std::string& node,
                 std::vector<plugins::reservation> reservations) {
  auto& held = pods_.at(uid);
  held.held_on = node;
  emit(placement_change{node, nullptr, held.pod, last_change_ + 1, std::move(reservations)});
}

void store::release(const model::pod_uid& uid) {
  if (const auto found = pods_.find(uid); found != pods_.end() && !found->second.held_on.empty())
    emit(placement_change{std::exchange(found->second.held_on, {}), found->second.pod, nullptr});
}

model::pod_ptr store::pending(const model::pod_uid& uid) const {
  const auto found = pods_.find(uid);
  return found != pods_.end() && found->second.is_pending() ? found->second.pod : nullptr;
}

void store::emit(plugins::change what) {
  nodes_.apply(what);
  changes_.push_back({++last_change_, std::move(what)});
}

} // namespace usher::actors
