#include "usher/actors/supervisor/supervisor.hpp"

#include "usher/model/base/metrics.hpp"

namespace usher::actors {
namespace {

/// Events decide nothing, and the next leader would not write them. So they need no Lease.
constexpr model::write_permit events_only{model::instant::max(), model::instant::max(), true};

} // namespace

// -- Starting and leading -----------------------------------------------------------------------------------

supervisor::supervisor(const scheduler_settings& settings)
  : log_(settings.log), election_(settings.election), wants_workers_(!settings.workers.empty()),
    restarts_(settings.shards) {
  if (election_) {
    order(action::start_elector);
    order(action::check_health);
    order(election_->delays_cache ? action::contend : action::await_lists);
    return;
  }
  role_.term = {settings.identity};
  order(action::start_leading);
  start_worker_manager();
  if (wants_workers_ && !settings.policy.overlaps_pods) {
    // A simulation would otherwise be over before the workers join, and seem to have used them.
    order(action::await_workers);
    return;
  }
  phase_ = phase::leading;
  subscribe_once();
}

void supervisor::on_workers_found(const std::string& problem) {
  if (!problem.empty()) {
    fail(problem);
    return;
  }
  if (!is_stopping())
    phase_ = phase::leading;
  subscribe_once();
}

void supervisor::on_leadership(const messages::leadership& news, model::instant now) {
  const bool has_won = news.standing == messages::standing::leading && !holds_lease();
  role_ = news;
  if (is_stopping() && news.standing >= messages::standing::deposed) {
    stop_binding();
    phase_ = phase::writing_events;
    order(action::await_reports);
    return;
  }
  if (phase_ >= phase::releasing_lease) {
    if (has_won) // A claim that was under way has succeeded, so there is a Lease to release after all.
      phase_ = phase::releasing_lease;
    return;
  }
  if (!is_stopping())
    phase_ = holds_lease() ? phase::leading : phase::standby;
  order(news.permit);
  if (news.standing == messages::standing::deposed)
    fail("another scheduler may be leading");
  else if (has_won)
    lead(now);
  else if (!election_->delays_cache)
    subscribe_once();
}

void supervisor::lead(model::instant now) {
  // What a standby has read may lack the last writes of a rival. A first list that begins now does not.
  const bool may_lag = has_subscribed_ && role_.had_rival;
  order(may_lag ? action::start_leading_after_catch_up : action::start_leading);
  subscribe_once();
  start_worker_manager();
  lead_review_.emplace(now);
}

void supervisor::subscribe_once() {
  if (!std::exchange(has_subscribed_, true))
    order(action::subscribe);
}

/// Only a leader uses workers. A standby keeps its own shards up to date, and so can decide once it leads.
void supervisor::start_worker_manager() {
  has_worker_manager_ = wants_workers_;
  if (wants_workers_)
    order(action::start_worker_manager);
}

// -- Running ------------------------------------------------------------------------------------------------

void supervisor::reload(messages::reconfigure config) {
  order(std::move(config));
  if (has_worker_manager_) { // Workers build their profiles when the leader connects.
    order(action::stop_worker_manager);
    start_worker_manager();
  }
}

void supervisor::on_shard_ended(std::size_t index, model::instant now) {
  if (!restarts_.at(index).spend(now)) {
    fail("a shard keeps failing");
    return;
  }
  log_.warning("shard {} has ended; rebuilding it", index);
  ++shard_restarts_;
  order(replace_shard{index});
}

void supervisor::on_tick(model::instant now) {
  if (review_due_at_ && now >= *review_due_at_) {
    review_due_at_.reset();
    order(action::check_health);
  }
  if (check_due_at_ && now >= *check_due_at_)
    check_stopping();
}

/// Only an answer makes the next check due. So if the coordinator is stuck, the elector stops renewing.
void supervisor::on_health(const messages::health& found, model::instant now) {
  if (is_stopping())
    return;
  order(messages::confirm_alive{found.waiting_since.value_or(now) + messages::health::stuck_after});
  review_due_at_ = tick_in(lead_review::period, now);
  if (const char* cause = lead_review_ ? lead_review_->judge(found, now) : nullptr) {
    log_.error("giving up the lead, because {}", cause);
    exit_ = action::exit_with_error;
    shut_down(now);
  }
}

messages::health supervisor::health(messages::health found) const {
  found.is_synced |= role_.standing == messages::standing::standing_by && !has_subscribed_;
  if (holds_lease())
    found.lease_ends = role_.permit.lease_ends;
  return found;
}

model::readings supervisor::measure() const {
  model::readings result;
  result.add(model::metrics::shard_restarts, {}, shard_restarts_);
  if (election_) // kube-scheduler gives its own name here, whatever the Lease's is.
    result.add(model::metrics::leading, {"kube-scheduler"}, holds_lease());
  return result;
}

model::instant supervisor::tick_in(model::duration span, model::instant now) {
  order(tick_after{span});
  return now + span;
}

// -- Stopping -----------------------------------------------------------------------------------------------

void supervisor::shut_down(model::instant now) {
  if (is_stopping())
    return;
  phase_ = phase::draining;
  stopping_since_ = event_written_at_ = now;
  check_due_at_ = tick_in(shutdown_grace, now);
  if (election_) // If the Lease cannot be released, it should expire soon.
    order(messages::confirm_alive{model::instant::min()});
  order(action::stop_deciding);
}

void supervisor::on_binder_wound_down() {
  if (!election_) { // No successor waits, so the reporter keeps its permit until the first `check_stopping`.
    order(action::await_reports);
    return;
  }
  stop_binding();
  order(action::resign);
}

void supervisor::stop_binding() {
  if (phase_ != phase::draining)
    return;
  phase_ = holds_lease() ? phase::releasing_lease : phase::writing_events;
  order(holds_lease() || !election_ ? events_only : model::write_permit::none());
}

/// Runs when `shutdown_grace` is over, and then every `poll_period`.
void supervisor::check_stopping() {
  check_due_at_.reset();
  stop_binding();
  order(phase_ == phase::releasing_lease ? action::measure_binder : action::measure_reporter);
}

void supervisor::on_binder_measured(double bindings_in_doubt, model::instant now) {
  // A slow bind is answered sooner than the Lease would expire. A doubt may last far longer.
  if (bindings_in_doubt == 0 && now - stopping_since_ < long_grace) {
    check_due_at_ = tick_in(poll_period, now);
    return;
  }
  log_.warning("stopping with writes outstanding, so the Lease is left to expire");
  phase_ = phase::writing_events;
  order(action::measure_reporter);
}

/// While Events are being written there is no limit: the kubelet ends the process after its grace period.
void supervisor::on_reporter_measured(double events_waiting, double events_written, model::instant now) {
  if (events_written > std::exchange(events_written_, events_written))
    event_written_at_ = now;
  if (events_waiting > 0 && now - event_written_at_ < long_grace) {
    check_due_at_ = tick_in(poll_period, now);
    return;
  }
  if (events_waiting > 0)
    log_.warning("stopping with {} Events unwritten, as the API server takes none", events_waiting);
  exit_as(exit_);
}

void supervisor::fail(std::string_view cause) {
  log_.error("stopping, because {}", cause);
  exit_as(action::exit_with_error);
}

void supervisor::exit_as(action how) {
  phase_ = phase::exited;
  order(how);
}

} // namespace usher::actors
