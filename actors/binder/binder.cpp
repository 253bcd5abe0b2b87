#include "usher/actors/binder/binder.hpp"

#include "usher/model/base/metrics.hpp"

#include <algorithm>

namespace usher::actors {

void binder::receive(const messages::binder_orders& orders, model::instant now) {
  for (const auto& binding : orders.start)
    cycles_.try_emplace(binding->pod().uid, context_, binding, now);
  std::vector<std::shared_ptr<gang_barrier>> barriers;
  for (const auto& terms : orders.gangs) {
    const auto& barrier = barriers.emplace_back(std::make_shared<gang_barrier>(terms));
    for (const auto& member : terms.members)
      cycles_.at(member).join_gang(barrier);
  }
  // Pods that a later pod's Permit has allowed go first, in the order of their decisions.
  context_.signals.insert(context_.signals.end(), orders.signals.begin(), orders.signals.end());
  deliver_signals(now);
  for (const auto& binding : orders.start) {
    if (auto* cycle = find(binding->pod().uid))
      drive(*cycle, now);
    drive_released(now);
  }
  for (const auto& barrier : barriers)
    if (barrier->end_start() && barrier->current() == gang_barrier::state::closed)
      drive_each(barrier->members(), now); // Those that have arrived begin to wait.
  for (const auto& [pod, node] : orders.settled) {
    if (auto* cycle = find(pod)) {
      cycle->on_settled(node);
      drive(*cycle, now);
    }
  }
  for (const auto& pod : orders.outdated)
    if (auto* cycle = find(pod); cycle != nullptr && cycle->on_outdated())
      drive(*cycle, now);
  for (const auto& pod : orders.preempted)
    if (auto* cycle = find(pod); cycle != nullptr && cycle->on_preempted())
      drive(*cycle, now);
  for (const auto& [pod, message] : orders.displaced)
    if (auto* cycle = find(pod); cycle != nullptr && cycle->on_displaced(message))
      drive(*cycle, now);
}

void binder::receive(const messages::writes_finished& finished, model::instant now) {
  for (const auto ticket : finished.slow)
    if (context_.writes.mark_slow(ticket))
      context_.writes.sender_of(ticket)->leave_window();
  for (const auto ticket : finished.not_withdrawn)
    if (auto* cycle = context_.writes.sender_of(ticket))
      cycle->on_not_withdrawn();
  for (const auto& [ticket, result] : finished.results) {
    auto& cycle = *context_.writes.finish(ticket);
    cycle.on_write_result(result, now);
    drive(cycle, now);
  }
}

void binder::receive(const messages::task_finished& finished, model::instant now) {
  if (const auto pod = context_.tasks.finish(finished.ticket)) {
    auto& cycle = cycles_.at(*pod);
    cycle.on_task_result(finished.ticket, finished.verdict, now);
    drive(cycle, now);
  }
}

binder::outbox binder::advance(model::instant now) {
  const auto& deadlines = context_.deadlines;
  while (!deadlines.empty() && deadlines.begin()->first <= now) {
    auto& cycle = cycles_.at(deadlines.begin()->second);
    cycle.on_deadline();
    drive(cycle, now);
  }
  do {
    start_bind_tasks(now);
    while (context_.turns.has_woken())
      drive_each(context_.turns.take_woken(), now);
    deliver_signals(now);
    drive_released(now);
  } while (context_.turns.has_woken() || !context_.signals.empty() || context_.tasks.can_start_bind());
  return {context_.writes.take(), context_.tasks.take(now), std::exchange(context_.news, {}),
          context_.writes.take_withdrawn()};
}

std::optional<model::instant> binder::next_deadline() const {
  return context_.deadlines.empty() ? std::nullopt : std::optional{context_.deadlines.begin()->first};
}

bool binder::has_wound_down() const {
  return context_.is_winding_down && context_.turns.empty() &&
         std::ranges::none_of(cycles_, [](const auto& each) { return each.second.has_write_outstanding(); });
}

model::readings binder::measure() const {
  auto result = context_.meter.readings();
  result.add(model::metrics::bindings_in_doubt, {},
             std::ranges::count_if(cycles_, [](const auto& each) { return each.second.is_in_doubt(); }));
  return result;
}

binding_cycle* binder::find(const model::pod_uid& pod) {
  const auto found = cycles_.find(pod);
  return found == cycles_.end() ? nullptr : &found->second;
}

void binder::drive(binding_cycle& cycle, model::instant now) {
  cycle.advance(now);
  // The copy keeps the barrier alive while its members let go of it.
  if (const auto barrier = cycle.gang(); barrier && barrier->current() != gang_barrier::state::closed)
    release_gang(*barrier);
  if (cycle.current() == binding_cycle::phase::ended)
    cycles_.erase(cycle.pod().uid); // The news of the outcome keeps the pod, and so this key, alive.
}

void binder::drive_each(const std::vector<model::pod_uid>& pods, model::instant now) {
  for (const auto& pod : pods)
    if (auto* cycle = find(pod))
      drive(*cycle, now);
}

void binder::release_gang(const gang_barrier& barrier) {
  for (auto& member : barrier.members()) {
    cycles_.at(member).on_gang_decided();
    released_.push_back(std::move(member));
  }
}

void binder::drive_released(model::instant now) {
  while (!released_.empty())
    drive_each(std::exchange(released_, {}), now);
}

void binder::deliver_signals(model::instant now) {
  while (!context_.signals.empty()) {
    const auto signal = std::move(context_.signals.front());
    context_.signals.pop_front();
    if (auto* cycle = find(signal.pod); cycle != nullptr && cycle->on_signal(signal, now))
      drive(*cycle, now);
  }
}

void binder::start_bind_tasks(model::instant now) {
  while (context_.tasks.can_start_bind())
    if (auto& cycle = cycles_.at(context_.tasks.pop_bind()); cycle.on_room_for_bind_task())
      drive(cycle, now);
}

} // namespace usher::actors
