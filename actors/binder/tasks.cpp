// The binder's part in the tasks of plugins. Each has a ticket, so the end of one that is no longer awaited,
// or a second end, changes nothing.
#include "usher/actors/binder/binder.hpp"

#include <algorithm>

namespace usher::actors {

void binder::receive(const messages::task_finished& finished, model::instant now) {
  const auto awaited = tasks_.extract(finished.ticket);
  if (!awaited)
    return;
  auto& run = cycles_.at(awaited.mapped());
  if (const auto ended = std::ranges::find(run.waits, finished.ticket, &wait::ticket);
      ended != run.waits.end())
    end_wait(run, ended, finished.verdict);
  else
    on_bind_task_result(run, finished.verdict, now);
  drive(run, now);
}

void binder::start_tasks(cycle& run) {
  for (auto& [terms, until, ticket] : run.waits)
    if (terms.task && !is_winding_down_) // Where time stands still, the wait has no end of its own.
      ticket =
        start(run, {0, std::exchange(terms.task, nullptr),
                    !policy_.has_timers ? std::optional{terms.limit} : std::nullopt, overdue(run, terms)});
}

void binder::start_bind_tasks(model::instant now) {
  while (!unstarted_binds_.empty() && running_binds_ < bind_task_window) {
    auto& run = cycles_.at(unstarted_binds_.front());
    unstarted_binds_.pop_front();
    if (run.is_ending() || (is_winding_down_ && !run.in_doubt_until)) {
      run.in_flight = false;
      drive(run, now);
      continue;
    }
    ++running_binds_;
    const auto limit = std::min(run.bind->limit, longest_limit);
    start(run, {0, run.bind->task, limit,
                plugins::verdict::uncertain("no answer within " + model::format_duration(limit))});
  }
}

messages::ticket binder::start(cycle& run, ticketed_task work) {
  tasks_.emplace(work.ticket = ++tickets_, run.binding->pod().uid);
  unreleased_.push_back(std::move(work));
  return tickets_;
}

void binder::release_tasks(model::instant now) {
  const bool is_allowed = permit_.allows(false, now);
  if (!is_allowed && !permit_.only_events && permit_.until != model::write_permit::none().until)
    return;
  for (auto& work : std::exchange(unreleased_, {})) {
    if (!is_allowed)
      work.task = [](const plugins::completion& done) {
        done(plugins::verdict::error(model::write_result::without_permit().message));
      };
    out_.tasks.push_back(std::move(work));
  }
}

void binder::on_bind_task_result(cycle& run, const plugins::verdict& answer, model::instant now) {
  run.in_flight = false;
  --running_binds_;
  if (answer.code == plugins::code::success) {
    // The watch has the last word. If it never shows the pod bound, a read does, or the binding fails.
    run.last_failure =
      conclude_rejected(*run.profile, "Bind", run.writer,
                        plugins::verdict::error("it reported success, but the pod is not bound"));
    run.resend_at = run.in_doubt_until = now + request_lifetime;
    return;
  }
  if (answer.is_fleeting)
    run.in_doubt_until = now + request_lifetime;
  if (!answer.skipped()) {
    run.last_failure = conclude_rejected(*run.profile, "Bind", run.writer, answer);
    refuse_bind(run, now);
  } else if (!run.is_ending()) {
    run_bind(run, now);
  }
}

} // namespace usher::actors
