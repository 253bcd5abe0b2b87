#pragma once

#include "usher/actors/binder/amendment_run.hpp"
#include "usher/actors/run_policy.hpp"
#include "usher/messages/cluster.hpp"
#include "usher/messages/internal/binder.hpp"
#include "usher/model/base/readings.hpp"

#include <deque>
#include <set>

namespace usher::actors {

/// The binding cycles in flight: the wait after Permit, then PreBind, Bind and PostBind. Tell it what has
/// arrived, then call `advance` and send what that returns.
///
/// A bind whose outcome is unknown may still commit. So it is sent again, for as long as its node suits the
/// pod, until it succeeds or the watch shows what has become of the pod. A later refusal says nothing about
/// the earlier request. The binding fails only once that has expired and a read shows the pod unbound.
class binder {
public:
  /// A cycle that has waited is outside the coordinator's window. This many of those may have a write in
  /// flight, so that a new binding never queues behind thousands.
  static constexpr std::size_t resumed_window = 16;
  /// A cycle whose write is slow leaves either window, unless so many have already.
  static constexpr std::size_t most_slow_writes = 4096;
  /// A cycle that is bound by a task is outside it too. So many of those tasks run at once.
  static constexpr std::size_t bind_task_window = 128;

  /// To be started, with a completion that comes back as `task_finished`.
  struct ticketed_task {
    messages::ticket ticket = 0;
    plugins::task task;
    /// If set, `overdue` is to come back too, after so long.
    std::optional<model::duration> limit;
    plugins::verdict overdue;
  };

  /// A simulation waits for its tasks, and binds every pod in its own cluster whatever the Bind plugin does.
  explicit binder(run_policy policy = {}) : policy_(policy) {}

  struct outbox {
    std::vector<messages::ticketed_write> writes;
    std::vector<ticketed_task> tasks;
    messages::binder_news news;
  };

  void receive(const messages::binder_orders& orders, model::instant now);
  void receive(const messages::writes_finished& finished, model::instant now);
  void receive(const messages::task_finished& finished, model::instant now);
  /// No task starts without it, and one waits while it is only late. The cluster checks it for writes.
  void receive(model::write_permit permit) { permit_ = permit; }

  /// A cycle whose bind has not been sent goes no further.
  void wind_down() { is_winding_down_ = true; }

  [[nodiscard]] outbox advance(model::instant now);
  std::optional<model::instant> next_deadline() const;
  /// Whether it is winding down, and no request that it sent can still commit.
  bool has_wound_down() const;
  model::readings measure() const;

private:
  /// So that no deadline overflows.
  static constexpr model::duration longest_limit = std::chrono::years{100};

  struct wait {
    plugins::plugin_wait terms;
    model::instant until;
    messages::ticket ticket = 0; ///< Of its task, once that has started.
  };

  /// The members of a gang, while none of their binds has been sent.
  struct gang_barrier {
    messages::gang_start terms;
    std::size_t left = 0;  ///< Those whose cycles have not ended.
    std::size_t ready = 0; ///< Those among them that have only Bind to go.
  };

  struct cycle {
    messages::binding_ptr binding;
    const plugins::profile* profile = nullptr;
    model::instant began_at;
    std::optional<model::instant> pre_bind_at;
    std::optional<model::instant> bind_at;
    std::size_t pre_binds_run = 0;
    std::vector<wait> waits;
    std::vector<model::write> writes; ///< Those of the PreBind plugin at hand, last first.
    plugins::plugin_id writer = 0;    ///< Whose write is in flight.
    bool in_flight = false;
    bool is_resumed = false;                ///< That write counts against `resumed_window`.
    bool is_slow = false;                   ///< It counts against `most_slow_writes`.
    std::optional<plugins::failure> doomed; ///< It ends so once no write is in flight.
    std::optional<std::string> settled_on;

    std::unique_ptr<amendment_run> amending;
    bool has_turn = false;
    std::vector<model::amend_object> undo; ///< Written before it ends, unless the pod is bound.
    bool is_undoing = false;

    std::shared_ptr<gang_barrier> gang;
    bool is_ready_in_gang = false;

    std::size_t binds_run = 0;
    std::optional<plugins::bind_result> bind; ///< Set once the bind has been sent.
    unsigned unanswered = 0;
    std::optional<model::instant> in_doubt_until; ///< A bind that was sent may commit until then.
    plugins::failure last_failure;                ///< Why the last one did not succeed.
    bool outdated = false;
    bool confirming = false; ///< The bind has given way to `confirm_unbound`.
    std::optional<model::instant> resend_at;

    std::optional<model::instant> deadline; ///< Its entry in `deadlines_`.
    bool said_waiting = false;
    bool owes_wait_begun = false;
    bool said_unanswered = false;

    bool is_ending() const { return doomed || settled_on; }
  };

  /// The pods that amend one object.
  struct turns {
    std::deque<model::pod_uid> pods;
    model::object_ptr latest;
  };

  /// Takes the cycle as far as it can go. It may end, which destroys it.
  void drive(cycle& run, model::instant now);
  static plugins::verdict overdue(const cycle& run, const plugins::plugin_wait& terms);
  void end_wait(cycle& run, std::vector<wait>::iterator ended, const plugins::verdict& answer);
  void send_next_write(cycle& run);
  void run_pre_bind(cycle& run, model::instant now);
  void run_bind(cycle& run, model::instant now);
  void send_bind(cycle& run);
  void retry_bind(cycle& run, model::instant now);
  void on_bind_result(cycle& run, const model::write_result& result, model::instant now);
  /// It ends with its `last_failure`, unless an earlier bind may yet commit.
  void refuse_bind(cycle& run, model::instant now);
  void say_unanswered(cycle& run);
  void deliver_signals(model::instant now);
  void send(cycle& run, model::write what);
  void pause(cycle& run);
  void say_waiting(cycle& run);
  void set_deadline(cycle& run, std::optional<model::instant> when);
  void finish(cycle& run, model::instant now);

  // These are in tasks.cpp.
  void start_tasks(cycle& run);
  void start_bind_tasks(model::instant now);
  messages::ticket start(cycle& run, ticketed_task work);
  void release_tasks(model::instant now);
  void on_bind_task_result(cycle& run, const plugins::verdict& answer, model::instant now);

  // These are in gangs.cpp.
  void form_gang(const messages::gang_start& terms);
  /// False if it has to wait for the others.
  bool may_bind_with_gang(cycle& run);
  void leave_gang(cycle& run, const plugins::failure& why);
  void break_up(const gang_barrier& gang, const std::optional<plugins::failure>& why);
  void drive_released(model::instant now);

  // These are in amending.cpp.
  void start_amending(cycle& run, model::amend_object what);
  /// False if it has to wait.
  bool go_on_amending(cycle& run, model::instant now);
  void end_amending(cycle& run);
  void pass_turns(model::instant now);

  std::unordered_map<model::pod_uid, cycle> cycles_;
  std::unordered_map<model::object_key, turns> turns_;
  std::vector<model::pod_uid> have_turn_;
  std::vector<model::pod_uid> released_;                          ///< From a huddle, and not driven since.
  boost::unordered_flat_map<messages::ticket, cycle*> in_flight_; ///< None of those can end.
  std::unordered_map<messages::ticket, model::pod_uid> tasks_;    ///< Those that are still awaited.
  std::set<std::pair<model::instant, model::pod_uid>> deadlines_;
  std::deque<plugins::wait_signal> signals_;
  std::deque<messages::ticketed_write> resumed_; ///< Waiting for room in `resumed_window`.
  std::size_t resumed_in_flight_ = 0;
  std::size_t slow_in_flight_ = 0;
  std::vector<ticketed_task> unreleased_;      ///< Waiting for the permit.
  std::deque<model::pod_uid> unstarted_binds_; ///< Waiting for room in `bind_task_window`.
  std::size_t running_binds_ = 0;
  messages::ticket tickets_ = 0;
  model::write_permit permit_;
  run_policy policy_;
  bool is_winding_down_ = false;
  outbox out_;
};

} // namespace usher::actors
