#include "usher/actors/binder/binder_actor.hpp"
#include "usher/actors/coordinator/coordinator_actor.hpp"
#include "usher/actors/elector/elector_actor.hpp"
#include "usher/actors/queue/queue_actor.hpp"
#include "usher/actors/remote/worker_manager_actor.hpp"
#include "usher/actors/reporter/reporter_actor.hpp"
#include "usher/actors/scheduler.hpp"
#include "usher/actors/settings_check.hpp"
#include "usher/actors/shard/shard_actor.hpp"
#include "usher/actors/shell.hpp"
#include "usher/actors/supervisor/supervisor.hpp"

namespace usher::actors {
namespace {

using namespace messages;

using supervisor_actor = scheduler_actor::extend_with<leadership_sink>::extend<caf::reacts_to<tick>>;

/// Starts and watches one scheduler's actors, passes their news to the `supervisor`, and does what it says.
class supervisor_shell {
public:
  supervisor_shell(supervisor_actor::pointer self, scheduler_settings settings, cluster_actor cluster,
                   lease_actor lease, network_actor network, const decision_sink& follower)
    : self_(self), settings_(std::move(settings)), supervisor_(settings_),
      cluster_(watched(std::move(cluster))), lease_(std::move(lease)), network_(std::move(network)),
      coordinator_(watched(spawn_coordinator(self->system(), settings_))) {
    auto& system = self->system();
    peers_ = {watched(spawn_queue(system, settings_, coordinator_)),
              watched(spawn_binder(system, settings_, coordinator_, cluster_)),
              watched(spawn_reporter(system, settings_, coordinator_, cluster_)), spawn_shards()};
    self->send(coordinator_, peers_);
    if (follower)
      self->send(coordinator_, follow_decisions{follower});
    if (network_)
      watched(network_);
    if (!settings_.election) // A scheduler that has used the cluster before may have left a narrower permit.
      self->send(cluster_, model::write_permit{});
    flush();
  }

  supervisor_shell(const supervisor_shell&) = delete;
  supervisor_shell& operator=(const supervisor_shell&) = delete;

  ~supervisor_shell() {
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
  model::instant now() const { return self_->clock().now(); }

  /// Calls a function of the supervisor, and carries out the commands that result.
  template <class Function, class... Arguments>
  void tell(Function function, Arguments&&... arguments) {
    (supervisor_.*function)(std::forward<Arguments>(arguments)...);
    flush();
  }

  void on_down(const caf::actor_addr& ended) {
    if (std::erase(retired_, ended) > 0)
      return;
    const auto& shards = peers_.shards;
    if (const auto shard = std::ranges::find(shards, ended, &shard_actor::address); shard != shards.end())
      tell(&supervisor::on_shard_ended, static_cast<std::size_t>(shard - shards.begin()), now());
    else
      tell(&supervisor::on_peer_ended);
  }

  /// The reporter is asked second, as the coordinator feeds it.
  void when_idle(const std::function<void()>& then) {
    ask(coordinator_, await_idle{},
        [this, then](idle) { ask(peers_.reporter, await_idle{}, [then](idle) { then(); }); });
  }

  /// The same, once the cluster's actor has passed on all that it was sent before. It answers a request only
  /// after it has sent the next batch of changes, if it has one. So it has none left once the coordinator has
  /// been idle both before and after such an answer, with no update in between.
  void when_settled(const std::function<void()>& then,
                    std::optional<std::uint64_t> updates_before = std::nullopt) {
    ask(coordinator_, await_idle{}, [=, this](idle answer) {
      if (answer.updates_seen == updates_before)
        ask(peers_.reporter, await_idle{}, [then](idle) { then(); });
      else
        ask(cluster_, submit_writes{{}, peers_.reporter},
            [=, this] { when_settled(then, answer.updates_seen); });
    });
  }

  void report_health(caf::typed_response_promise<health> promise) {
    ask(coordinator_, check_health{},
        [this, promise](const health& found) mutable { promise.deliver(supervisor_.health(found)); });
  }

  void report_readings(caf::typed_response_promise<model::readings> promise) {
    const auto sum = std::make_shared<model::readings>(supervisor_.measure());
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
    self_->request(child, caf::infinite, std::move(request)).then(std::move(on_reply), leave_to_supervisor);
  }

  void flush() {
    for (auto& command : supervisor_.take_commands())
      std::visit([this](auto& each) { carry_out(std::move(each)); }, command);
  }

  /// A reload, as `supervisor::reload` has ordered it.
  void carry_out(reconfigure config) {
    settings_.profiles = config.profiles;
    for (const auto& old : std::exchange(peers_.shards, spawn_shards()))
      retire(old.address());
    self_->send(coordinator_, config_changed{std::move(config), peers_.shards});
  }

  void carry_out(supervisor::replace_shard order) {
    peers_.shards[order.index] = spawn_own_shard(order.index);
    self_->send(coordinator_, shard_replaced{order.index, peers_.shards[order.index]});
  }

  void carry_out(model::write_permit permit) {
    self_->send(cluster_, permit);
    self_->send(peers_.binder, permit);
  }

  void carry_out(confirm_alive news) { self_->send(elector_, news); }
  void carry_out(supervisor::tick_after order) {
    self_->delayed_send(supervisor_actor{self_}, order.span, tick{});
  }

  void carry_out(supervisor::action order) {
    using action = supervisor::action;
    switch (order) {
    case action::start_elector:
      self_->send(cluster_, model::write_permit::none());
      elector_ = watched(spawn_elector(self_->system(), *settings_.election, settings_.log,
                                       watched(std::move(lease_)), supervisor_actor{self_}));
      break;
    case action::contend:
      self_->send(elector_, contend{});
      break;
    case action::await_lists:
      ask(coordinator_, await_lists{}, [this](idle) { tell(&supervisor::on_lists); });
      break;
    case action::check_health:
      ask(coordinator_, check_health{},
          [this](const health& found) { tell(&supervisor::on_health, found, now()); });
      break;
    case action::subscribe:
      self_->send(cluster_, subscribe{coordinator_, coordinator_});
      break;
    case action::start_leading:
      self_->send(coordinator_, start_leading{});
      break;
    case action::start_leading_after_catch_up:
      self_->send(coordinator_, start_leading{.after_catch_up = true});
      self_->send(cluster_, catch_up{supervisor_.handover()});
      break;
    case action::start_worker_manager:
      worker_manager_ =
        watched(spawn_worker_manager(self_->system(), settings_, supervisor_.term(), network_, coordinator_));
      break;
    case action::stop_worker_manager:
      retire(worker_manager_.address());
      break;
    case action::await_workers:
      ask(worker_manager_, await_workers{},
          [this](const workers_found& result) { tell(&supervisor::on_workers_found, result.problem); });
      break;
    case action::stop_deciding:
      self_->send(coordinator_, stop_deciding{});
      ask(coordinator_, await_idle{}, [this](idle) { tell(&supervisor::on_coordinator_stopped); });
      break;
    case action::wind_down_binder:
      ask(peers_.binder, wind_down{}, [this](idle) { tell(&supervisor::on_binder_wound_down); });
      break;
    case action::resign:
      ask(coordinator_, prepare_handover{}, [this](resign last) { self_->send(elector_, last); });
      break;
    case action::await_reports:
      when_idle([this] { tell(&supervisor::on_reports_taken); });
      break;
    case action::measure_binder:
      ask(peers_.binder, measure{}, [this](model::readings& found) {
        tell(&supervisor::on_binder_measured, found.of(model::metrics::bindings_in_doubt).value, now());
      });
      break;
    case action::measure_reporter:
      ask(peers_.reporter, measure{}, [this](model::readings& found) {
        tell(&supervisor::on_reporter_measured, found.of(model::metrics::events_waiting).value,
             found.of(model::metrics::events_written).value, now());
      });
      break;
    case action::exit_normally:
      self_->quit();
      break;
    case action::exit_with_error:
      self_->quit(caf::sec::runtime_error);
      break;
    }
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

  supervisor_actor::pointer self_;
  scheduler_settings settings_;
  supervisor supervisor_;
  cluster_actor cluster_;
  lease_actor lease_; ///< Until the elector takes it.
  network_actor network_;
  coordinator_actor coordinator_;
  connect_peers peers_;
  elector_actor elector_;
  worker_manager_actor worker_manager_;
  std::vector<caf::actor_addr> retired_; ///< Actors of an earlier configuration that have yet to end.
};

struct supervisor_state {
  static inline const char* name = "usher.supervisor";
  std::optional<supervisor_shell> shell;
};

supervisor_actor::behavior_type supervise(supervisor_actor::stateful_pointer<supervisor_state> self,
                                          const scheduler_settings& settings, const cluster_actor& cluster,
                                          const lease_actor& lease, const network_actor& network,
                                          const decision_sink& follower) {
  log_exceptions(self, settings.log);
  auto& shell = self->state.shell.emplace(self, settings, cluster, lease, network, follower);
  self->set_down_handler([&shell](caf::down_msg& news) { shell.on_down(news.source); });
  return {
    [&shell](const leadership& news) { shell.tell(&supervisor::on_leadership, news, shell.now()); },
    [&shell, log = settings.log](reconfigure& config) -> caf::result<void> {
      if (!config.profiles || config.profiles->all.empty())
        return refuse(log, "reconfigure has no profiles, so nothing changes; take them from settings_for");
      shell.tell(&supervisor::reload, std::move(config));
      return caf::unit;
    },
    [&shell](shut_down) { shell.tell(&supervisor::shut_down, shell.now()); },
    [&shell](tick) { shell.tell(&supervisor::on_tick, shell.now()); },
    [self, &shell](plugins::wait_signal& signal) { self->send(shell.coordinator(), std::move(signal)); },
    [self, &shell](plugins::activation& order) { self->send(shell.coordinator(), std::move(order)); },
    [self, &shell](const follow_decisions& request) { self->send(shell.coordinator(), request); },
    [self, &shell](await_idle) {
      auto promise = self->make_response_promise<idle>();
      shell.when_settled([promise]() mutable { promise.deliver(idle{}); });
      return promise;
    },
    [self, &shell](check_health) {
      auto promise = self->make_response_promise<health>();
      shell.report_health(promise);
      return promise;
    },
    [self, &shell](measure) {
      auto promise = self->make_response_promise<model::readings>();
      shell.report_readings(promise);
      return promise;
    },
    [self, &shell](take_snapshot& request) {
      return self->delegate(shell.coordinator(), std::move(request));
    },
    [self, &shell](list_pods request) { return self->delegate(shell.coordinator(), request); },
  };
}

} // namespace

scheduler_actor spawn_scheduler(caf::actor_system& system, const scheduler_settings& settings,
                                const cluster_actor& cluster, const lease_actor& lease,
                                const network_actor& network, const decision_sink& follower) {
  check_settings(settings,
                 {static_cast<bool>(cluster), static_cast<bool>(lease), static_cast<bool>(network)});
  return system.spawn(supervise, settings, cluster, lease, network, follower);
}

} // namespace usher::actors
