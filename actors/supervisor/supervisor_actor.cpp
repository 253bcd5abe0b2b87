#include "usher/actors/binder/binder_actor.hpp"
#include "usher/actors/coordinator/coordinator_actor.hpp"
#include "usher/actors/elector/elector_actor.hpp"
#include "usher/actors/queue/queue_actor.hpp"
#include "usher/actors/remote/worker_manager_actor.hpp"
#include "usher/actors/reporter/reporter_actor.hpp"
#include "usher/actors/scheduler.hpp"
#include "usher/actors/shard/shard_actor.hpp"
#include "usher/actors/shell.hpp"
#include "usher/actors/supervisor/lead_review.hpp"
#include "usher/actors/supervisor/restart_budget.hpp"

// A shard holds only derived state, so one that dies is replaced and rebuilt. Any other actor takes with it
// something that cannot be rebuilt in place, such as which binds are in flight. Then the whole scheduler ends
// with an error, and its next start reads the truth from the cluster.
namespace usher::actors {
namespace {

using namespace messages;

/// For the binds that have been decided on to be sent, and for doubts to clear.
constexpr auto shutdown_grace = 5s;
/// For binds that are only slow, and for each further Event. It lets the process end within a pod's usual 30
/// s.
constexpr auto long_grace = 20s;
constexpr auto between_looks = 250ms;
/// Events decide nothing, and the next leader would not write them. So they need no Lease.
constexpr model::write_permit events_only{model::instant::max(), model::instant::max(), true};

using supervisor_actor = scheduler_actor::extend_with<leadership_sink>::extend<caf::reacts_to<tick>>;

class supervisor {
public:
  supervisor(supervisor_actor::pointer self, scheduler_settings settings, cluster_actor cluster,
             const lease_actor& lease, network_actor network, const decision_sink& follower)
    : self_(self), settings_(std::move(settings)), cluster_(watched(std::move(cluster))),
      network_(std::move(network)), coordinator_(watched(spawn_coordinator(self->system(), settings_))),
      restarts_(settings_.shards) {
    auto& system = self->system();
    peers_ = {watched(spawn_queue(system, settings_, coordinator_)),
              watched(spawn_binder(system, settings_, coordinator_, cluster_)),
              watched(spawn_reporter(system, settings_, coordinator_, cluster_)), spawn_shards()};
    self->send(coordinator_, peers_);
    if (follower)
      self->send(coordinator_, follow_decisions{follower});
    if (network_)
      watched(network_);
    if (settings_.election) {
      self->send(cluster_, model::write_permit::none());
      elector_ = watched(
        spawn_elector(system, *settings_.election, settings_.log, watched(lease), supervisor_actor{self}));
      review();
      if (settings_.election->delays_cache)
        self->send(elector_, contend{});
      else
        ask(coordinator_, await_lists{}, [this](idle) { self_->send(elector_, contend{}); });
    } else {
      self->send(coordinator_, start_leading{});
      role_.term = {settings_.identity};
      find_workers();
      if (worker_manager_ && !settings_.policy.overlaps_pods)
        subscribe_once_workers_are_found();
      else
        subscribe_once();
    }
  }

  supervisor(const supervisor&) = delete;
  supervisor& operator=(const supervisor&) = delete;

  ~supervisor() {
    const auto end = [](const auto& child) {
      if (child)
        caf::anon_send_exit(child, caf::exit_reason::user_shutdown);
    };
    end(elector_);
    end(worker_manager_);
    end(coordinator_);
    end(peers_.queue);
    end(peers_.binder);
    end(peers_.reporter);
    std::ranges::for_each(peers_.shards, end);
  }

  const coordinator_actor& coordinator() const { return coordinator_; }

  void on_death(const caf::down_msg& news) {
    if (std::erase(retired_, news.source) > 0)
      return;
    auto& shards = peers_.shards;
    const auto dead = std::ranges::find(shards, news.source, &shard_actor::address);
    const auto index = static_cast<std::size_t>(dead - shards.begin());
    if (dead == shards.end() || !restarts_[index].spend(self_->clock().now())) {
      fail(dead == shards.end() ? "an actor has ended that cannot be replaced" : "a shard keeps failing");
      return;
    }
    settings_.log.warning("shard {} has ended; rebuilding it", index);
    ++shard_restarts_;
    *dead = spawn_own_shard(index);
    self_->send(coordinator_, shard_replaced{index, *dead});
  }

  void follow(const leadership& news) {
    const auto before = std::exchange(role_, news);
    if (grace_ends_at_ && news.standing >= standing::deposed) {
      stop_binding();
      end_after_events();
      return;
    }
    if (has_stopped_binding_)
      return;
    pass_on(role_.permit);
    if (news.standing == standing::deposed)
      fail("another scheduler may be leading");
    else if (news.standing == standing::leading && before.standing != standing::leading)
      lead();
    else if (!settings_.election->delays_cache)
      subscribe_once();
  }

  void reconfigure_scheduler(reconfigure config) {
    settings_.profiles = config.profiles;
    for (const auto& old : std::exchange(peers_.shards, spawn_shards()))
      retire(old.address());
    self_->send(coordinator_, config_changed{std::move(config), peers_.shards});
    if (worker_manager_) {
      retire(worker_manager_.address());
      find_workers();
    }
  }

  /// The Lease is given up as soon as no bind can commit any more, and not if one still might.
  void shut_down() {
    if (grace_ends_at_)
      return;
    grace_ends_at_ = ring_in(shutdown_grace);
    stopped_at_ = event_taken_at_ = self_->clock().now();
    if (elector_) // If it cannot be released, it should run out soon.
      self_->send(elector_, confirm_alive{model::instant::min()});
    self_->send(coordinator_, stop_deciding{});
    ask(coordinator_, await_idle{}, [this](idle) {
      ask(peers_.binder, wind_down{}, [this](idle) {
        if (!elector_) {
          end_after_events();
          return;
        }
        stop_binding();
        self_->send(elector_, resign{});
      });
    });
  }

  void check_deadlines() {
    const auto now = self_->clock().now();
    if (review_due_at_ && now >= *review_due_at_)
      review();
    if (grace_ends_at_ && now >= *grace_ends_at_)
      end_grace();
  }

  /// The reporter is asked second, as the coordinator feeds it.
  void when_idle(const std::function<void()>& then) {
    ask(coordinator_, await_idle{},
        [this, then](idle) { ask(peers_.reporter, await_idle{}, [then](idle) { then(); }); });
  }

  void tell_health(caf::typed_response_promise<health> promise) {
    ask(coordinator_, check_health{}, [this, promise](health& found) mutable {
      found.is_synced |= role_.standing == standing::standing_by && !has_subscribed_;
      if (role_.standing == standing::leading)
        found.lease_ends = role_.permit.lease_ends;
      promise.deliver(found);
    });
  }

  void tell_readings(caf::typed_response_promise<model::readings> promise) {
    const auto sum = std::make_shared<model::readings>();
    sum->add(model::metrics::shard_restarts, {}, shard_restarts_);
    if (settings_.election) // kube-scheduler gives its own name here, whatever the Lease's is.
      sum->add(model::metrics::leading, {"kube-scheduler"}, role_.standing == standing::leading);
    const auto add = [promise, sum, missing = std::make_shared<int>(worker_manager_ ? 5 : 4)](
                       const model::readings& part) mutable {
      sum->merge(part);
      if (--*missing == 0)
        promise.deliver(std::move(*sum));
    };
    ask(coordinator_, measure{}, add);
    ask(peers_.queue, measure{}, add);
    ask(peers_.binder, measure{}, add);
    ask(peers_.reporter, measure{}, add);
    if (worker_manager_) // It may be replaced before it answers.
      self_->request(worker_manager_, caf::infinite, measure{}).then(add, [rest = add](caf::error&) mutable {
        rest({});
      });
  }

private:
  template <class Handle>
  Handle watched(Handle child) {
    self_->monitor(child);
    return child;
  }

  template <class Handle, class Request, class Handler>
  void ask(const Handle& child, Request request, Handler on_reply) {
    self_->request(child, caf::infinite, request).then(std::move(on_reply), leave_to_supervisor);
  }

  std::vector<shard_actor> spawn_shards() {
    std::vector<shard_actor> shards;
    while (shards.size() < settings_.shards)
      shards.push_back(spawn_own_shard(shards.size()));
    return shards;
  }

  shard_actor spawn_own_shard(std::size_t index) {
    return watched(spawn_shard(self_->system(), {settings_.profiles, settings_.engine, index,
                                                 settings_.has_shard_threads && index > 0, settings_.log}));
  }

  void retire(const caf::actor_addr& child) {
    retired_.push_back(child);
    self_->send_exit(child, caf::exit_reason::user_shutdown);
  }

  /// Only a leader does. A standby keeps its own shards up, and so can decide as soon as it leads.
  void find_workers() {
    if (!settings_.workers.empty())
      worker_manager_ =
        watched(spawn_worker_manager(self_->system(), settings_, role_.term, network_, coordinator_));
  }

  /// A simulation would otherwise be over before they join, and seem to have used them.
  void subscribe_once_workers_are_found() {
    ask(worker_manager_, await_workers{}, [this](const workers_found& result) {
      result.problem.empty() ? subscribe_once() : fail(result.problem);
    });
  }

  model::instant ring_in(model::duration span) {
    const auto when = self_->clock().now() + span;
    self_->delayed_send(supervisor_actor{self_}, span, tick{});
    return when;
  }

  /// What a standby has read may lack the last writes of a rival. A first list that begins now does not.
  void lead() {
    const bool may_lag = has_subscribed_ && role_.had_rival;
    self_->send(coordinator_, start_leading{.after_catch_up = may_lag});
    if (may_lag)
      self_->send(cluster_, catch_up{});
    subscribe_once();
    find_workers();
    lead_review_.emplace(self_->clock().now());
  }

  /// The next review is due only once this one has been answered, so a stuck coordinator ends the vouching.
  void review() {
    review_due_at_.reset();
    ask(coordinator_, check_health{}, [this](const health& found) {
      if (grace_ends_at_)
        return;
      const auto now = self_->clock().now();
      self_->send(elector_, confirm_alive{found.waiting_since.value_or(now) + health::stuck_after});
      review_due_at_ = ring_in(lead_review::period);
      if (const char* cause = lead_review_ ? lead_review_->judge(found, now) : nullptr) {
        settings_.log.error("giving up the lead, because {}", cause);
        exit_reason_ = caf::sec::runtime_error;
        shut_down();
      }
    });
  }

  void stop_binding() {
    if (!std::exchange(has_stopped_binding_, true))
      pass_on(role_.standing == standing::leading || !elector_ ? events_only : model::write_permit::none());
  }

  void end_after_events() {
    when_idle([this] { end_unless_events_wait(); });
  }

  void end_grace() {
    grace_ends_at_ = model::instant::max();
    stop_binding();
    if (role_.standing != standing::leading || has_left_lease_) {
      end_unless_events_wait();
      return;
    }
    // A slow bind is answered sooner than the Lease would run out. A doubt may last far longer.
    ask(peers_.binder, measure{}, [this](model::readings& readings) {
      has_left_lease_ = readings.of(model::metrics::bindings_in_doubt).value > 0 ||
                        self_->clock().now() - stopped_at_ >= long_grace;
      if (!has_left_lease_) {
        grace_ends_at_ = ring_in(between_looks);
        return;
      }
      settings_.log.warning("stopping with writes outstanding, so the Lease is left to expire");
      end_unless_events_wait();
    });
  }

  /// How long the pod's grace period is, only the kubelet knows, and it will end the process then.
  void end_unless_events_wait() {
    ask(peers_.reporter, measure{}, [this](model::readings& readings) {
      const auto now = self_->clock().now();
      const auto waiting = readings.of(model::metrics::events_waiting).value;
      if (const auto written = readings.of(model::metrics::events_written).value;
          written > std::exchange(events_written_, written))
        event_taken_at_ = now;
      if (waiting > 0 && now - event_taken_at_ < long_grace) {
        grace_ends_at_ = ring_in(between_looks);
        return;
      }
      if (waiting > 0)
        settings_.log.warning("stopping with {} Events unwritten, as the API server takes none", waiting);
      self_->quit(exit_reason_);
    });
  }

  void subscribe_once() {
    if (!std::exchange(has_subscribed_, true))
      self_->send(cluster_, subscribe{coordinator_});
  }

  void pass_on(model::write_permit permit) {
    self_->send(cluster_, permit);
    self_->send(peers_.binder, permit);
  }

  void fail(std::string_view cause) {
    settings_.log.error("stopping, because {}", cause);
    self_->quit(caf::sec::runtime_error);
  }

  supervisor_actor::pointer self_;
  scheduler_settings settings_;
  cluster_actor cluster_;
  network_actor network_;
  coordinator_actor coordinator_;
  connect_peers peers_;
  elector_actor elector_;
  worker_manager_actor worker_manager_;
  std::vector<restart_budget> restarts_; ///< By shard.
  std::vector<caf::actor_addr> retired_; ///< Actors of an earlier configuration that have yet to end.
  std::size_t shard_restarts_ = 0;
  leadership role_;
  std::optional<lead_review> lead_review_;
  std::optional<model::instant> review_due_at_;
  std::optional<model::instant> grace_ends_at_;
  double events_written_ = 0;
  model::instant stopped_at_;
  model::instant event_taken_at_;
  caf::error exit_reason_;
  bool has_subscribed_ = false;
  bool has_stopped_binding_ = false;
  bool has_left_lease_ = false;
};

struct supervisor_state {
  static inline const char* name = "usher.supervisor";
  std::optional<actors::supervisor> supervisor;
};

supervisor_actor::behavior_type supervise(supervisor_actor::stateful_pointer<supervisor_state> self,
                                          const scheduler_settings& settings, const cluster_actor& cluster,
                                          const lease_actor& lease, const network_actor& network,
                                          const decision_sink& follower) {
  log_exceptions(self, settings.log);
  auto& lives = self->state.supervisor.emplace(self, settings, cluster, lease, network, follower);
  self->set_down_handler([&lives](caf::down_msg& news) { lives.on_death(news); });
  return {
    [&lives](const leadership& news) { lives.follow(news); },
    [&lives](reconfigure& config) { lives.reconfigure_scheduler(std::move(config)); },
    [&lives](shut_down) { lives.shut_down(); },
    [&lives](tick) { lives.check_deadlines(); },
    [self, &lives](plugins::wait_signal& signal) { self->send(lives.coordinator(), std::move(signal)); },
    [self, &lives](const follow_decisions& request) { self->send(lives.coordinator(), request); },
    [self, &lives](await_idle) {
      auto promise = self->make_response_promise<idle>();
      lives.when_idle([promise]() mutable { promise.deliver(idle{}); });
      return promise;
    },
    [self, &lives](check_health) {
      auto promise = self->make_response_promise<health>();
      lives.tell_health(promise);
      return promise;
    },
    [self, &lives](measure) {
      auto promise = self->make_response_promise<model::readings>();
      lives.tell_readings(promise);
      return promise;
    },
    [self, &lives](take_snapshot request) { return self->delegate(lives.coordinator(), request); },
    [self, &lives](list_pods request) { return self->delegate(lives.coordinator(), request); },
  };
}

} // namespace

scheduler_actor spawn_scheduler(caf::actor_system& system, const scheduler_settings& settings,
                                const cluster_actor& cluster, const lease_actor& lease,
                                const network_actor& network, const decision_sink& follower) {
  return system.spawn(supervise, settings, cluster, lease, network, follower);
}

} // namespace usher::actors
