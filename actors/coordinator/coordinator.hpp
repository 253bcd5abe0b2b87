#pragma once

#include "usher/actors/coordinator/event_handlers.hpp"
#include "usher/actors/coordinator/list_progress.hpp"
#include "usher/actors/coordinator/scheduling_cycle.hpp"
#include "usher/messages/internal/worker.hpp"

namespace usher::actors {

/// Owns the cache and runs the scheduling cycle. Tell it what has arrived, then call `advance` and send what
/// that returns.
///
/// It only says when each of its parts runs. Changes and the binder's news wait while a cycle freezes the
/// cache. While another actor is behind, it neither schedules nor takes changes, which in turn stops the
/// informers.
class coordinator {
public:
  struct outbox {
    std::size_t batches_applied = 0; ///< How many `cluster_changes` to acknowledge, oldest first.
    std::vector<std::pair<std::size_t, scheduling::shard_request>> shards;
    std::vector<scheduling::worker_id> released; ///< They have handed their nodes over.
    std::optional<messages::queue_request> queue;
    messages::binder_orders binder;
    std::optional<messages::reports> reporter;
    std::vector<scheduling_cycle::extender_call> extenders;
    std::vector<messages::decision_report> decisions;
    std::unique_ptr<messages::plan_order> planner;
    std::function<void()> for_informer; ///< To be called, if it is set.
  };

  coordinator(const scheduler_settings& settings, const model::clock& clock);

  void receive(messages::cluster_changes batch);
  void receive(messages::binder_news news) { news_.push_back(std::move(news)); }
  void receive(plugins::wait_signal signal) { peers_.bindings.signal({std::move(signal)}); }
  void receive(plugins::activation order) { peers_.queue.activate(std::move(order)); }
  void receive(messages::pods_ready nudge) { peers_.queue.receive(nudge); }
  void receive(messages::queue_reply reply) { peers_.queue.receive(std::move(reply)); }
  void receive(messages::reports_taken receipt) { peers_.reporter.receive(receipt); }
  void receive(const messages::evictions_ended& news);
  void receive(messages::plan_made made) { rebalancer_->receive(std::move(made)); }
  void receive(std::size_t shard, scheduling::shard_reply&& reply);
  void receive(const messages::extender_answered& answer) { cycle_.receive(answer); }
  void receive(messages::start_leading order);
  void receive(messages::stop_deciding order);
  /// Every own shard has been replaced by an empty one, and the workers are forgotten.
  void receive(messages::reconfigure config);
  void set_time(model::timestamp now) { peers_.cache.set_time(now); }
  void report_decisions(bool is_wanted) { peers_.reporter.keep_decisions(is_wanted); }

  void rebuild_shard(std::size_t shard) { peers_.shards.rebuild(shard); }
  /// Returns the numbers of its shards. None if its profiles are out of date, and it is to be detached.
  std::vector<std::size_t> add_worker(const scheduling::worker_facts& worker,
                                      const plugins::profiles_ptr& its_profiles, std::size_t shards);
  void receive(messages::retire_worker order) { peers_.shards.retire_worker(order.id); }
  /// Safe to repeat. The attempt under way is made again.
  void lose_worker(scheduling::worker_id worker) { peers_.shards.lose_worker(worker); }
  const shard_client& shards() const { return peers_.shards; }

  [[nodiscard]] outbox advance();
  /// Whether nothing is under way, other than bindings that wait. Ask after `advance`.
  bool is_idle() const;

  bool has_lists() const { return lists_.is_complete(); }
  /// When `advance` has to run, to log that a list is still missing.
  std::optional<model::instant> warning_due_at() const { return lists_.warning_due_at(); }
  /// When it has to run to expire samples of load, to end a reservation, or for other work on gangs,
  /// queues and moves. Ask after `advance`.
  std::optional<model::instant> next_deadline() const;
  /// The newest ones, which it may have yet to adopt.
  const plugins::profiles_ptr& profiles() const {
    return next_config_ ? next_config_->profiles : peers_.cache.profiles();
  }
  /// Nothing unless the watch has shown all that this leader has done.
  std::optional<model::handover> handover() const;
  messages::health health() const;
  model::readings measure() const;
  messages::pod_list pods() const;
  /// During a gang's cycle the cache shows tentative placements, so a snapshot has to wait.
  bool can_take_snapshot() const { return !cycle_.is_in_gang(); }
  messages::snapshot snapshot(const messages::take_snapshot& wanted) const;

private:
  enum class phase : std::uint8_t {
    standby, ///< It keeps its cache up to date, and nothing else.
    leading,
    stopping_standby,
    stopping_leader, ///< It schedules nothing more, and sees its bindings through.
  };

  bool has_led() const { return phase_ == phase::leading || phase_ == phase::stopping_leader; }
  bool is_stopping() const { return phase_ >= phase::stopping_standby; }
  bool is_in_charge() const { return phase_ == phase::leading && has_lists(); }
  bool is_up_to_date() const { return is_in_charge() && !lists_.lag() && !next_config_; }
  bool may_schedule() const { return is_up_to_date() && !(rebalancer_ && rebalancer_->is_taking_over()); }
  void adopt(const messages::reconfigure& config);
  std::size_t apply_arrivals();
  void sync_groups();
  void set_up_rebalancing();
  std::function<void()> news_of_waiting_pod();
  std::optional<messages::queue_request> next_queue_request();

  model::logger log_;
  model::config_map_name move_store_;
  bool has_timers_;
  bool tracks_overfills_;
  phase phase_ = phase::standby;
  std::optional<messages::reconfigure> next_config_; ///< It waits for the queue's outstanding reply.
  std::deque<messages::cluster_changes> batches_;
  std::vector<messages::binder_news> news_;
  list_progress lists_;
  model::pod_ptr waiting_pod_; ///< While the pods lag: the one that their informer was last told of.

  // Each of these uses only those before it.
  clients peers_;
  pod_group_cache groups_;
  preemption_tracker preemption_;
  failure_handler failures_;
  gang_upkeep upkeep_;
  pod_group_manager gangs_;
  overfill_tracker overfills_;
  std::unique_ptr<rebalancer> rebalancer_; ///< Null until a profile has had Rebalancing.
  event_handlers events_;
  scheduling_cycle cycle_;
};

} // namespace usher::actors
