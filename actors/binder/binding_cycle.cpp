#include "usher/actors/binder/binding_cycle.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::actors {

using messages::binding_status;

namespace {

plugins::failure called_off(std::string message) {
  return {.message = std::move(message), .nominated_node = ""};
}

} // namespace

binding_cycle::binding_cycle(binding_context& context, messages::binding_ptr binding, model::instant now)
  : context_(context), binding_(std::move(binding)),
    phase_(binding_->waits.empty() ? phase::pre_bind : phase::wait_on_permit), began_at_(now),
    bind_(*binding_, context.policy) {
  for (const auto& terms : binding_->waits)
    waits_.push_back({terms, now + terms.limit});
}

// -- The phases, in their order -----------------------------------------------------------------------------

void binding_cycle::advance(model::instant now) {
  while (!awaits_answer_ && step(now) == flow::go_on) {
  }
}

binding_cycle::flow binding_cycle::step(model::instant now) {
  if (!waits_.empty() && !has_outcome())
    expire_wait(now);
  if (amending_)
    return amend(now);
  if (has_outcome() && phase_ != phase::ended)
    phase_ = phase::ending;
  switch (phase_) {
  case phase::wait_on_permit:
  case phase::pre_bind_wait:
    return wait_on_plugins();
  case phase::pre_bind:
    return context_.is_winding_down ? pause() : run_pre_bind_plugin(now);
  case phase::pre_bind_writes:
    return make_pre_bind_write();
  case phase::wait_on_gang:
    return context_.is_winding_down ? pause() : wait_on_gang();
  case phase::bind:
    return context_.is_winding_down ? pause() : run_bind_plugins(now);
  case phase::in_doubt:
    return resolve_doubt(now);
  case phase::ending:
    return undo_or_finish(now);
  case phase::ended:
    break;
  }
  return flow::stop;
}

/// kube-scheduler's `WaitOnPermit`. A PreBind plugin waits in the same way.
binding_cycle::flow binding_cycle::wait_on_plugins() {
  if (waits_.empty()) {
    phase_ = phase::pre_bind;
    return flow::go_on;
  }
  for (auto& [terms, until, ticket] : waits_) {
    if (!terms.task || context_.is_winding_down)
      continue;
    // Where the clock stands still `until` never comes, so the task needs a limit of its own.
    const auto limit = context_.policy.has_timers ? std::nullopt : std::optional{terms.limit};
    ticket = context_.tasks.start(pod().uid, {0, std::exchange(terms.task, nullptr), limit, overdue(terms)});
  }
  return pause();
}

binding_cycle::flow binding_cycle::run_pre_bind_plugin(model::instant now) {
  if (pre_binds_run_ == profile().pre_bind.size()) {
    phase_ = gang_ ? phase::wait_on_gang : phase::bind;
    return flow::go_on;
  }
  pre_bind_at_ = pre_bind_at_.value_or(now);
  has_begun_pre_bind_wait_ = false;
  const auto& plugin = profile().pre_bind[pre_binds_run_++];
  auto answer = plugin->pre_bind(binding_->seen_by(plugin.id));
  auto& asked = answer.effects;
  std::ranges::move(asked.signals, std::back_inserter(context_.signals));
  if (!answer.verdict.passed()) {
    fail_pre_bind(answer.verdict);
    return flow::go_on;
  }
  if (!asked.writes.empty())
    writes_.assign(asked.writes.rbegin(), asked.writes.rend());
  if (const auto terms = plugins::plugin_wait::of(plugin.id, answer, longest_plugin_limit))
    waits_.push_back({*terms, now + terms->limit});
  if (!writes_.empty() || !waits_.empty())
    phase_ = phase::pre_bind_writes;
  return flow::go_on;
}

binding_cycle::flow binding_cycle::make_pre_bind_write() {
  if (writes_.empty()) {
    phase_ = phase::pre_bind_wait;
    has_begun_pre_bind_wait_ = true;
    if (!waits_.empty())
      context_.news.awaiting.push_back({binding_, last_pre_bind_plugin()});
    return flow::go_on;
  }
  auto& next = writes_.back();
  const auto* event = std::get_if<model::record_event>(&next);
  if (auto* change = std::get_if<model::amend_object>(&next))
    start_amending(std::move(*change));
  else if (event != nullptr && event->first_seen == model::timestamp{}) // The reporter names and writes it.
    context_.news.writes.push_back(std::move(next));
  else
    send(std::move(next));
  writes_.pop_back();
  return flow::go_on;
}

binding_cycle::flow binding_cycle::wait_on_gang() {
  if (!gang_) {
    phase_ = phase::bind;
    return flow::go_on;
  }
  gang_->arrive(pod().uid);
  // The member that opens the barrier stops too, so that all go on in the order of their decisions.
  // If the others have waited, its write has to go through the same window as theirs.
  if (context_.policy.overlaps_pods && !gang_->is_starting())
    leave_window();
  return gang_->current() == gang_barrier::state::closed && !gang_->is_starting() ? pause() : flow::stop;
}

binding_cycle::flow binding_cycle::run_bind_plugins(model::instant now) {
  pre_bind_at_ = pre_bind_at_.value_or(now);
  bind_at_ = now;
  act_on(bind_.run_plugins(now), now);
  return flow::go_on;
}

binding_cycle::flow binding_cycle::resolve_doubt(model::instant now) {
  if (bind_.retry_at().value_or(model::instant::max()) > now)
    return pause();
  act_on(bind_.retry(now), now);
  return flow::go_on;
}

void binding_cycle::act_on(bind_run::next next, model::instant now) {
  if (next == bind_run::next::next_plugin && !has_outcome())
    next = bind_.run_plugins(now);
  switch (next) {
  case bind_run::next::send_request:
    send(bind_.chosen().binding);
    break;
  case bind_run::next::run_task:
    awaits_answer_ = true;
    context_.tasks.queue_bind(pod().uid);
    leave_window(); // However slow the task is, it holds up no pod that is bound in another way.
    break;
  case bind_run::next::confirm_unbound:
    send(model::confirm_unbound{binding_->attempt->pod});
    break;
  case bind_run::next::tell_and_wait:
    context_.news.updates.push_back({binding_, binding_status::unanswered, bind_.failure()});
    [[fallthrough]];
  case bind_run::next::wait:
    phase_ = phase::in_doubt;
    break;
  case bind_run::next::bound:
    settled_on_ = binding_->node;
    break;
  case bind_run::next::failed:
    failure_ = bind_.failure();
    break;
  case bind_run::next::next_plugin: // The cycle has its outcome already.
    break;
  }
}

binding_cycle::flow binding_cycle::undo_or_finish(model::instant now) {
  if (!undo_.empty() && settled_on_.value_or("").empty()) {
    start_amending(std::move(undo_.back()));
    undo_.pop_back();
    return flow::go_on;
  }
  if (settled_on_ && bind_.has_chosen() && *settled_on_ == binding_->node) {
    context_.news.updates.push_back({binding_, binding_status::bound, {}, times(now)});
    run_post_bind_plugins();
  } else {
    if (settled_on_)
      failure_ = plugins::failure::error("the pod no longer waits for a node");
    if (gang_)
      gang_->leave(pod(), *failure_);
    context_.news.updates.push_back({binding_, binding_status::failed, std::move(*failure_), times(now)});
  }
  for (const auto& each : waits_) {
    context_.tasks.forget(each.ticket);
    measure_wait(each, plugins::verdict::error("the binding has ended"), now);
  }
  set_deadline(std::nullopt);
  phase_ = phase::ended;
  return flow::stop;
}

void binding_cycle::run_post_bind_plugins() {
  for (const auto& plugin : profile().post_bind) {
    auto asked = plugin->post_bind(binding_->seen_by(plugin.id));
    std::ranges::move(asked.writes, std::back_inserter(context_.news.writes));
    std::ranges::move(asked.signals, std::back_inserter(context_.signals));
  }
}

// -- What the cycle is told ---------------------------------------------------------------------------------

void binding_cycle::on_write_result(const model::write_result& result, model::instant now) {
  awaits_answer_ = false;
  if (amending_) {
    if (amending_->is_creating)
      context_.meter.creation_answered(result);
    amending_->run.receive(result, now);
  } else if (!displacement_.empty() && result.withheld && !result.unknown) {
    failure_ = called_off(std::exchange(displacement_, {}));
  } else if (phase_ != phase::pre_bind_writes) {
    on_not_withdrawn();
    act_on(bind_.on_write_result(result, now), now);
  } else if (!result.succeeded()) {
    fail_pre_bind(plugins::verdict::error(result.message));
  }
}

void binding_cycle::on_not_withdrawn() {
  if (displacement_.empty())
    return;
  displacement_.clear();
  context_.news.too_late.push_back(pod().uid);
}

void binding_cycle::on_task_result(messages::ticket ticket, const plugins::verdict& answer,
                                   model::instant now) {
  if (const auto ended = std::ranges::find(waits_, ticket, &wait::ticket); ended != waits_.end()) {
    end_wait(ended, answer, now);
    return;
  }
  awaits_answer_ = false;
  act_on(bind_.on_task_result(answer, now), now);
}

bool binding_cycle::on_signal(const plugins::wait_signal& signal, model::instant now) {
  const auto ended = std::ranges::find_if(
    waits_, [&](const wait& each) { return profile().name_of(each.terms.plugin) == signal.plugin; });
  if (ended == waits_.end())
    return false;
  end_wait(ended, signal.verdict, now);
  return true;
}

bool binding_cycle::on_outdated() {
  bind_.stop_resending();
  if (!gang_ || failure_)
    return false;
  // A member of a gang may wait long for the others, so it does not go on to a first bind.
  failure_ = plugins::failure::error("the node " + binding_->node + " no longer suits the pod");
  return true;
}

bool binding_cycle::on_preempted() {
  if (bind_.has_chosen())
    return false;
  failure_ = called_off(plugins::none_available(1, "1 preempted"));
  return true;
}

bool binding_cycle::on_displaced(const std::string& message) {
  if (has_outcome())
    return false;
  if (bind_.has_chosen()) {
    if (!awaits_answer_ || bind_.is_in_doubt() || runs_bind_task_) {
      context_.news.too_late.push_back(pod().uid);
      return false;
    }
    if (const auto& chosen = bind_.chosen(); !chosen.task) {
      if (!context_.writes.withdraw(this, chosen.binding)) {
        displacement_ = message;
        return false;
      }
      awaits_answer_ = false;
    }
  }
  failure_ = called_off(message);
  return true;
}

bool binding_cycle::on_room_for_bind_task() {
  if (has_outcome() || (context_.is_winding_down && !bind_.is_in_doubt())) {
    awaits_answer_ = false;
    return true;
  }
  runs_bind_task_ = true;
  context_.tasks.start_bind(pod().uid, bind_.chosen().task, bind_.chosen().limit);
  return false;
}

void binding_cycle::join_gang(std::shared_ptr<gang_barrier> barrier) {
  gang_ = std::move(barrier);
  // However many members a large gang has, they hold up no other pod's binding.
  if (context_.policy.overlaps_pods && !gang_->is_starting())
    leave_window();
}

void binding_cycle::on_gang_decided() {
  if (!failure_)
    failure_ = gang_->failure();
  gang_.reset();
}

// -- Amendments, for PreBind and to undo it -----------------------------------------------------------------

void binding_cycle::start_amending(model::amend_object what) {
  context_.turns.join(what.base->key, pod().uid);
  amending_ = std::make_unique<amendment>(amendment{amendment_run{std::move(what)}});
}

binding_cycle::flow binding_cycle::amend(model::instant now) {
  auto& [run, has_turn, is_creating] = *amending_;
  if (!has_turn && context_.turns.is_first(run.what().base->key, pod().uid)) {
    has_turn = true;
    run.rebase(context_.turns.latest(run.what().base->key));
  }
  if (phase_ == phase::pre_bind_writes && has_outcome())
    run.call_off();

  if (run.is_over()) {
    end_amending();
  } else if (has_turn && run.due_at() <= now) {
    auto next = run.next(now);
    is_creating = std::holds_alternative<model::amend_object>(next) && is_not_created(*run.what().base);
    send(std::move(next));
  } else {
    return pause();
  }
  return flow::go_on;
}

void binding_cycle::end_amending() {
  const auto ended = std::move(amending_);
  const auto& [latest, change, undo] = ended->run.what();
  if (ended->has_turn)
    context_.turns.end_turn(pod().uid, latest);
  else
    context_.turns.withdraw(latest->key, pod().uid);

  if (phase_ == phase::ending) // It was an undo, whose result changes nothing.
    return;
  if (ended->run.is_in_effect()) {
    context_.news.amended.push_back({pod().uid, latest->key, latest->version});
    if (undo)
      undo_.push_back({latest, *undo});
  } else if (!failure_) {
    fail_pre_bind(plugins::verdict::error(ended->run.problem()));
  }
}

// -- Waiting ------------------------------------------------------------------------------------------------

void binding_cycle::expire_wait(model::instant now) {
  const auto late = std::ranges::find_if(waits_, [&](const wait& each) { return each.until <= now; });
  if (late != waits_.end())
    end_wait(late, overdue(late->terms), now);
}

void binding_cycle::end_wait(std::vector<wait>::iterator ended, const plugins::verdict& answer,
                             model::instant now) {
  measure_wait(*ended, answer, now);
  if (!answer.passed())
    failure_ =
      conclude_rejected(profile(), pre_binds_run_ == 0 ? "Permit" : "PreBind", ended->terms.plugin, answer);
  context_.tasks.forget(ended->ticket);
  waits_.erase(ended);
}

void binding_cycle::measure_wait(const wait& ended, const plugins::verdict& answer, model::instant now) {
  if (has_begun_pre_bind_wait_)
    context_.meter.wait_ended(*binding_, ended.terms, answer, now - (ended.until - ended.terms.limit));
}

plugins::verdict binding_cycle::overdue(const plugins::plugin_wait& terms) const {
  if (!terms.timeout_error.empty())
    return plugins::verdict::error(terms.timeout_error);
  return plugins::verdict::unschedulable(fmt::format("rejected due to timeout after waiting {} at plugin {}",
                                                     model::format_duration(terms.limit),
                                                     profile().name_of(terms.plugin)));
}

binding_cycle::flow binding_cycle::pause() {
  auto soonest = bind_.retry_at();
  if (amending_)
    soonest = amending_->has_turn ? std::optional{amending_->run.due_at()} : std::nullopt;
  if (!has_outcome())
    for (const auto& each : waits_)
      soonest = std::min(soonest.value_or(each.until), each.until);
  set_deadline(soonest);
  // Where pods do not overlap, staying in the window makes the next pod wait for this one's task.
  if (context_.policy.overlaps_pods ||
      std::ranges::none_of(waits_, [](const wait& each) { return each.ticket != 0; }))
    leave_window();
  return flow::stop;
}

void binding_cycle::leave_window() {
  if (!std::exchange(has_left_window_, true))
    context_.news.updates.push_back({binding_, binding_status::waiting});
}

void binding_cycle::set_deadline(std::optional<model::instant> when) {
  if (const auto before = std::exchange(deadline_, when))
    context_.deadlines.erase({*before, pod().uid});
  if (when)
    context_.deadlines.emplace(*when, pod().uid);
}

// -- Used by several phases ---------------------------------------------------------------------------------

void binding_cycle::send(model::write what) {
  awaits_answer_ = true;
  if (has_left_window_)
    context_.writes.send_resumed(this, std::move(what));
  else
    context_.writes.send(this, std::move(what));
}

void binding_cycle::fail_pre_bind(const plugins::verdict& answer) {
  failure_ = conclude_rejected(profile(), "PreBind", last_pre_bind_plugin(), answer);
}

messages::binding_times binding_cycle::times(model::instant now) const {
  messages::binding_times result;
  if (!binding_->waits.empty())
    result.permit_wait = pre_bind_at_.value_or(now) - began_at_;
  if (pre_bind_at_)
    result.pre_bind = bind_at_.value_or(now) - *pre_bind_at_;
  if (bind_at_)
    result.bind = now - *bind_at_;
  return result;
}

} // namespace usher::actors
