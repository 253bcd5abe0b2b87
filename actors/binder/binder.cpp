#include "usher/actors/binder/binder.hpp"

#include "usher/model/base/metrics.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::actors {
namespace {

using namespace std::chrono_literals;
using messages::binding_status;
using plugins::failure;
using plugins::verdict;

/// The user is told after this many tries without a definite answer.
constexpr unsigned tries_before_telling = 4;

/// Whether a refusal means that the pod is bound, or may be. The watch will tell where.
bool says_assigned(const model::write_result& result) {
  return result.status == 409 && result.message.find("already assigned") != std::string::npos;
}

} // namespace

void binder::receive(const messages::binder_orders& orders, model::instant now) {
  for (const auto& binding : orders.start) {
    auto& run = cycles_[binding->pod().uid];
    run.binding = binding;
    run.profile = binding->profile.get();
    run.began_at = now;
    for (const auto& terms : binding->waits)
      run.waits.push_back({terms, now + terms.limit});
  }
  for (const auto& gang : orders.gangs)
    form_gang(gang);
  // Those that were released by a later pod's Permit go first, in the order of their decisions.
  signals_.insert(signals_.end(), orders.signals.begin(), orders.signals.end());
  deliver_signals(now);
  for (const auto& binding : orders.start) {
    if (const auto found = cycles_.find(binding->pod().uid); found != cycles_.end())
      drive(found->second, now);
    drive_released(now);
  }
  for (const auto& [uid, node] : orders.settled) {
    if (const auto found = cycles_.find(uid); found != cycles_.end()) {
      found->second.settled_on = node;
      drive(found->second, now);
    }
  }
  for (const auto& uid : orders.outdated) {
    const auto found = cycles_.find(uid);
    if (found == cycles_.end())
      continue;
    auto& run = found->second;
    run.outdated = true;
    if (run.gang && !run.doomed) { // It may wait long for the others.
      run.doomed = failure::error("the node " + run.binding->node + " no longer suits the pod");
      drive(run, now);
    }
  }
  for (const auto& uid : orders.preempted) {
    if (const auto found = cycles_.find(uid); found != cycles_.end() && !found->second.bind) {
      found->second.doomed = {.message = plugins::none_available(1, "1 preempted"), .nominated_node = ""};
      drive(found->second, now);
    }
  }
}

void binder::receive(const messages::writes_finished& finished, model::instant now) {
  for (const auto ticket : finished.slow) {
    if (slow_in_flight_ == most_slow_writes)
      break;
    auto& run = *in_flight_.at(ticket);
    run.is_slow = true;
    ++slow_in_flight_;
    resumed_in_flight_ -= std::exchange(run.is_resumed, false) ? 1 : 0;
    say_waiting(run);
  }
  for (const auto& [ticket, result] : finished.results) {
    auto& run = *in_flight_.at(ticket);
    in_flight_.erase(ticket);
    run.in_flight = false;
    resumed_in_flight_ -= std::exchange(run.is_resumed, false) ? 1 : 0;
    slow_in_flight_ -= std::exchange(run.is_slow, false) ? 1 : 0;
    if (run.amending)
      run.amending->receive(result, now);
    else if (run.bind)
      on_bind_result(run, result, now);
    else if (!result.succeeded())
      run.doomed = conclude_rejected(*run.profile, "PreBind", run.writer, verdict::error(result.message));
    drive(run, now);
  }
}

binder::outbox binder::advance(model::instant now) {
  while (!deadlines_.empty() && deadlines_.begin()->first <= now) {
    auto& run = cycles_.at(deadlines_.begin()->second);
    set_deadline(run, std::nullopt);
    drive(run, now);
  }
  do {
    start_bind_tasks(now);
    pass_turns(now);
    deliver_signals(now);
    drive_released(now);
  } while (!have_turn_.empty() || !signals_.empty() ||
           (!unstarted_binds_.empty() && running_binds_ < bind_task_window));
  for (; !resumed_.empty() && resumed_in_flight_ < resumed_window; resumed_.pop_front(), ++resumed_in_flight_)
    out_.writes.push_back(std::move(resumed_.front()));
  release_tasks(now);
  return std::exchange(out_, {});
}

std::optional<model::instant> binder::next_deadline() const {
  return deadlines_.empty() ? std::nullopt : std::optional{deadlines_.begin()->first};
}

bool binder::has_wound_down() const {
  return is_winding_down_ && in_flight_.empty() && turns_.empty() &&
         std::ranges::none_of(
           cycles_, [](const auto& each) { return each.second.in_flight || each.second.resend_at; });
}

model::readings binder::measure() const {
  model::readings result;
  result.add(model::metrics::bindings_in_doubt, {}, std::ranges::count_if(cycles_, [](const auto& each) {
               const auto& run = each.second;
               return run.in_doubt_until || (run.amending && run.amending->is_in_doubt());
             }));
  return result;
}

void binder::drive(cycle& run, model::instant now) {
  while (!run.in_flight) {
    const auto late = std::ranges::find_if(run.waits, [&](const wait& each) { return each.until <= now; });
    if (late != run.waits.end() && !run.is_ending())
      end_wait(run, late, overdue(run, late->terms));
    if (run.amending) {
      if (go_on_amending(run, now))
        continue;
      pause(run);
      return;
    }
    if (run.is_ending() && !run.undo.empty() && run.settled_on.value_or("").empty()) {
      run.is_undoing = true;
      start_amending(run, std::move(run.undo.back()));
      run.undo.pop_back();
    } else if (run.is_ending()) {
      finish(run, now);
      return;
    } else if (!run.writes.empty()) {
      send_next_write(run);
    } else if (run.bind && run.resend_at && *run.resend_at <= now) {
      retry_bind(run, now);
    } else if (run.bind || !run.waits.empty() || is_winding_down_) {
      start_tasks(run);
      pause(run);
      return;
    } else if (run.pre_binds_run < run.profile->pre_bind.size()) {
      run_pre_bind(run, now);
    } else if (run.gang) {
      if (!may_bind_with_gang(run))
        pause(run);
      return; // It is driven again along with the others, in their order.
    } else {
      run_bind(run, now);
    }
  }
}

verdict binder::overdue(const cycle& run, const plugins::plugin_wait& terms) {
  if (!terms.timeout_error.empty())
    return verdict::error(terms.timeout_error);
  return verdict::unschedulable(fmt::format("rejected due to timeout after waiting {} at plugin {}",
                                            model::format_duration(terms.limit),
                                            run.profile->name_of(terms.plugin)));
}

void binder::end_wait(cycle& run, std::vector<wait>::iterator ended, const verdict& answer) {
  if (!answer.passed())
    run.doomed = conclude_rejected(*run.profile, run.pre_binds_run == 0 ? "Permit" : "PreBind",
                                   ended->terms.plugin, answer);
  tasks_.erase(ended->ticket);
  run.waits.erase(ended);
}

void binder::send_next_write(cycle& run) {
  const auto* event = std::get_if<model::record_event>(&run.writes.back());
  if (auto* amendment = std::get_if<model::amend_object>(&run.writes.back()))
    start_amending(run, std::move(*amendment));
  else if (event != nullptr && event->first_seen == model::timestamp{})
    out_.news.writes.push_back(std::move(run.writes.back()));
  else
    send(run, std::move(run.writes.back()));
  run.writes.pop_back();
}

void binder::run_pre_bind(cycle& run, model::instant now) {
  run.pre_bind_at = run.pre_bind_at.value_or(now);
  const auto& plugin = run.profile->pre_bind[run.pre_binds_run++];
  auto answer = plugin->pre_bind(run.binding->seen_by(plugin.id));
  auto& asked = answer.effects;
  std::ranges::move(asked.signals, std::back_inserter(signals_));
  if (!answer.verdict.passed()) {
    run.doomed = conclude_rejected(*run.profile, "PreBind", plugin.id, answer.verdict);
    return;
  }
  run.writer = plugin.id;
  run.writes.assign(asked.writes.rbegin(), asked.writes.rend());
  const auto terms = plugins::plugin_wait::of(plugin.id, answer, longest_limit);
  run.owes_wait_begun = terms.has_value();
  if (terms)
    run.waits.push_back({*terms, now + terms->limit});
}

void binder::run_bind(cycle& run, model::instant now) {
  run.pre_bind_at = run.pre_bind_at.value_or(now);
  run.bind_at = run.bind_at.value_or(now);
  while (run.binds_run < run.profile->bind.size()) {
    const auto& plugin = run.profile->bind[run.binds_run++];
    auto answer = plugin->bind(run.binding->seen_by(plugin.id));
    if (answer.verdict.skipped())
      continue;
    if (!answer.verdict.passed()) {
      run.last_failure = conclude_rejected(*run.profile, "Bind", plugin.id, answer.verdict);
      refuse_bind(run, now);
      return;
    }
    const auto* usual = std::get_if<model::bind_pod>(&answer.binding);
    if (!policy_.uses_custom_binds)
      answer.task = nullptr;
    if (usual != nullptr ? !usual->pod : !policy_.uses_custom_binds)
      answer.binding = model::bind_pod{run.binding->attempt->pod, run.binding->node};
    run.writer = plugin.id;
    run.bind = std::move(answer);
    send_bind(run);
    return;
  }
  run.last_failure = failure::error("every Bind plugin skipped the pod");
  refuse_bind(run, now);
}

void binder::send_bind(cycle& run) {
  if (!run.bind->task) {
    send(run, run.bind->binding);
    return;
  }
  run.in_flight = true;
  unstarted_binds_.push_back(run.binding->pod().uid);
  say_waiting(run); // However slow the task is, it holds up no pod that is bound in another way.
}

void binder::retry_bind(cycle& run, model::instant now) {
  run.resend_at.reset();
  run.confirming = run.in_doubt_until <= now;
  if (run.confirming) {
    send(run, model::confirm_unbound{run.binding->attempt->pod});
  } else if (run.outdated || (run.bind->task && run.unanswered >= tries_before_telling)) {
    // Whoever a task asks may be gone for good, and the next attempt may have a profile that knows better.
    run.resend_at = run.in_doubt_until;
    say_unanswered(run);
  } else {
    send_bind(run);
  }
}

void binder::on_bind_result(cycle& run, const model::write_result& result, model::instant now) {
  if (result.succeeded() && !run.confirming) {
    run.settled_on = run.binding->node;
    return;
  }
  if (says_assigned(result))
    return;
  if (!run.confirming) {
    run.last_failure = conclude_rejected(*run.profile, "Bind", run.writer, verdict::error(result.message));
    if (result.unknown)
      run.in_doubt_until = now + request_lifetime;
  }
  if (result.succeeded())
    run.in_doubt_until.reset();
  refuse_bind(run, now);
}

void binder::refuse_bind(cycle& run, model::instant now) {
  if (!run.in_doubt_until) {
    run.doomed = std::move(run.last_failure);
    return;
  }
  run.resend_at = now + model::back_off(100ms, 10s, ++run.unanswered);
  if (run.unanswered == tries_before_telling)
    say_unanswered(run);
}

void binder::say_unanswered(cycle& run) {
  if (!std::exchange(run.said_unanswered, true))
    out_.news.updates.push_back({run.binding, binding_status::unanswered, run.last_failure});
}

void binder::deliver_signals(model::instant now) {
  while (!signals_.empty()) {
    const auto signal = std::move(signals_.front());
    signals_.pop_front();
    const auto found = cycles_.find(signal.pod);
    if (found == cycles_.end())
      continue;
    auto& run = found->second;
    const auto ended = std::ranges::find_if(
      run.waits, [&](const wait& each) { return run.profile->name_of(each.terms.plugin) == signal.plugin; });
    if (ended == run.waits.end())
      continue;
    end_wait(run, ended, signal.verdict);
    drive(run, now);
  }
}

void binder::send(cycle& run, model::write what) {
  run.in_flight = true;
  in_flight_.emplace(++tickets_, &run);
  run.is_resumed = run.said_waiting;
  if (run.is_resumed)
    resumed_.push_back({tickets_, std::move(what)});
  else
    out_.writes.push_back({tickets_, std::move(what)});
}

void binder::pause(cycle& run) {
  auto soonest = run.resend_at;
  if (run.amending)
    soonest = run.has_turn ? std::optional{run.amending->due_at()} : std::nullopt;
  if (!run.is_ending())
    for (const auto& each : run.waits)
      soonest = std::min(soonest.value_or(each.until), each.until);
  if (!run.amending && std::exchange(run.owes_wait_begun, false) && !run.waits.empty())
    out_.news.awaiting.push_back({run.binding, run.writer});
  set_deadline(run, soonest);
  const bool is_awaited = !policy_.overlaps_pods &&
                          std::ranges::any_of(run.waits, [](const wait& each) { return each.ticket != 0; });
  if (!is_awaited)
    say_waiting(run);
}

void binder::say_waiting(cycle& run) {
  if (!std::exchange(run.said_waiting, true))
    out_.news.updates.push_back({run.binding, binding_status::waiting});
}

void binder::set_deadline(cycle& run, std::optional<model::instant> when) {
  if (const auto before = std::exchange(run.deadline, when))
    deadlines_.erase({*before, run.binding->pod().uid});
  if (when)
    deadlines_.emplace(*when, run.binding->pod().uid);
}

void binder::finish(cycle& run, model::instant now) {
  auto why = std::move(run.doomed);
  if (run.settled_on)
    why = run.bind && *run.settled_on == run.binding->node
            ? std::nullopt
            : std::optional{failure::error("the pod no longer waits for a node")};
  if (run.gang && why)
    leave_gang(run, *why);
  const auto binding = run.binding;
  messages::binding_times times;
  if (!binding->waits.empty())
    times.permit_wait = run.pre_bind_at.value_or(now) - run.began_at;
  if (run.pre_bind_at)
    times.pre_bind = run.bind_at.value_or(now) - *run.pre_bind_at;
  if (run.bind_at)
    times.bind = now - *run.bind_at;
  if (why) {
    out_.news.updates.push_back({binding, binding_status::failed, std::move(*why), times});
  } else {
    out_.news.updates.push_back({binding, binding_status::bound, {}, times});
    for (const auto& plugin : run.profile->post_bind) {
      auto asked = plugin->post_bind(binding->seen_by(plugin.id));
      std::ranges::move(asked.writes, std::back_inserter(out_.news.writes));
      std::ranges::move(asked.signals, std::back_inserter(signals_));
    }
  }
  for (const auto& each : run.waits)
    tasks_.erase(each.ticket);
  set_deadline(run, std::nullopt);
  cycles_.erase(binding->pod().uid);
}

} // namespace usher::actors
