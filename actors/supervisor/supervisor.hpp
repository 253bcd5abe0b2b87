#pragma once

#include "usher/actors/settings.hpp"
#include "usher/actors/supervisor/lead_review.hpp"
#include "usher/actors/supervisor/restart_budget.hpp"
#include "usher/messages/election.hpp"

#include <utility>
#include <variant>

namespace usher::actors {

/// Decides the life of one scheduler: when it leads, which of its actors are replaced, and how it stops. Tell
/// it what has happened, then carry out `take_commands` in their order. Tell it nothing after an exit.
///
///     starting --> standby --> leading
///         |           |           |
///         +-----------+-----------+
///                     | `shut_down`, or the `lead_review` gives up the lead
///                     v
///                 draining --> releasing_lease --> writing_events --> exited
///
/// A phase with nothing to do is passed over. The Lease is released as soon as no bind can commit any more,
/// and not while one still might.
///
/// A shard holds only derived state, so one that ends is replaced and rebuilt. Any other actor takes with it
/// something that cannot be rebuilt in place, such as which binds are in flight. Then the scheduler exits at
/// once with an error, and its next start reads the truth from the cluster. A lost Lease has the same effect.
class supervisor {
public:
  /// For the binds that have been decided on to be sent, and for those in doubt to be resolved.
  static constexpr model::duration shutdown_grace = 5s;
  /// For binds that are only slow, and for each further Event. A pod is usually given 30 s to stop.
  static constexpr model::duration long_grace = 20s;
  /// After `shutdown_grace`, the binder or the reporter is asked this often.
  static constexpr model::duration poll_period = 250ms;

  enum class phase : std::uint8_t {
    starting, ///< The first round of the election is not over, or a simulation waits for its workers.
    standby,
    leading,
    draining,        ///< No more pods are scheduled. The bindings under way go on.
    releasing_lease, ///< Only Events may be written. Binds that have been sent may yet commit.
    writing_events,  ///< The Lease is released, lost or left to expire, or was never held.
    exited,
  };

  /// The commands that need no argument. Where a function is named, the answer is to be passed to it.
  enum class action : std::uint8_t {
    start_elector, ///< The cluster's actor first loses its permit to write.
    contend,
    await_lists,  ///< `on_lists`
    check_health, ///< `on_health`
    subscribe,    ///< The coordinator to the cluster.
    start_leading,
    start_leading_after_catch_up,
    start_worker_manager,
    stop_worker_manager,
    await_workers,    ///< `on_workers_found`
    stop_deciding,    ///< `on_coordinator_stopped`
    wind_down_binder, ///< `on_binder_wound_down`
    resign,
    await_reports,    ///< `on_reports_taken`, once the coordinator and the reporter are idle.
    measure_binder,   ///< `on_binder_measured`
    measure_reporter, ///< `on_reporter_measured`
    exit_normally,
    exit_with_error,
  };

  /// Call `on_tick` after so long.
  struct tick_after {
    model::duration span;
  };

  struct replace_shard {
    std::size_t index;
  };

  /// A permit is for the cluster's actor and the binder, and `confirm_alive` for the elector. A configuration
  /// is for the coordinator, along with new shards.
  using command = std::variant<action, tick_after, replace_shard, model::write_permit,
                               messages::confirm_alive, messages::reconfigure>;

  /// The coordinator, the queue, the binder, the reporter and the shards have been started.
  explicit supervisor(const scheduler_settings& settings);

  [[nodiscard]] std::vector<command> take_commands() { return std::exchange(commands_, {}); }

  void reload(messages::reconfigure config);
  /// Safe to repeat.
  void shut_down(model::instant now);

  void on_leadership(const messages::leadership& news, model::instant now);
  void on_tick(model::instant now);
  void on_shard_ended(std::size_t index, model::instant now);
  /// Any other actor that the scheduler needs.
  void on_peer_ended() { fail("an actor has ended that cannot be replaced"); }

  void on_lists() { order(action::contend); }
  void on_health(const messages::health& found, model::instant now);
  /// `problem` is empty if every name has a worker.
  void on_workers_found(const std::string& problem);
  void on_coordinator_stopped() { order(action::wind_down_binder); }
  void on_binder_wound_down();
  void on_reports_taken() { order(action::measure_reporter); }
  void on_binder_measured(double bindings_in_doubt, model::instant now);
  void on_reporter_measured(double events_waiting, double events_written, model::instant now);

  phase current() const { return phase_; }
  /// What workers know this leader by.
  const messages::leader_term& term() const { return role_.term; }
  const std::optional<model::handover>& handover() const { return role_.handover; }
  /// The health of the whole scheduler, given the coordinator's.
  messages::health health(messages::health found) const;
  model::readings measure() const;

private:
  bool is_stopping() const { return phase_ >= phase::draining; }
  bool holds_lease() const { return role_.standing == messages::standing::leading; }
  void order(command next) { commands_.push_back(std::move(next)); }
  model::instant tick_in(model::duration span, model::instant now);
  void lead(model::instant now);
  void subscribe_once();
  void start_worker_manager();
  void stop_binding();
  void check_stopping();
  void exit_as(action how);
  void fail(std::string_view cause);

  model::logger log_;
  std::optional<election_settings> election_;
  bool wants_workers_;

  phase phase_ = phase::starting;
  std::vector<command> commands_;
  messages::leadership role_;
  bool has_subscribed_ = false;
  bool has_worker_manager_ = false;
  std::vector<restart_budget> restarts_; ///< By shard.
  std::size_t shard_restarts_ = 0;
  std::optional<lead_review> lead_review_;
  std::optional<model::instant> review_due_at_;

  // These matter only while stopping.
  model::instant stopping_since_;
  std::optional<model::instant> check_due_at_;
  double events_written_ = 0;
  model::instant event_written_at_;
  action exit_ = action::exit_normally;
};

} // namespace usher::actors
