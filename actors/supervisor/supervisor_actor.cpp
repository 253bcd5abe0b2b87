#include "usher/actors/shell.hpp"
#include "usher/actors/spawn.hpp"
#include "usher/actors/supervisor/restart_budget.hpp"

// A shard holds only derived state, so one that dies is replaced and rebuilt. Any other actor takes with it
// something that cannot be rebuilt in place, such as which binds are in flight. Then the whole scheduler ends
// with an error, and its next start reads the truth from the cluster.
namespace usher::actors {
namespace {

using namespace messages;

constexpr auto shutdown_grace = 5s;

struct supervisor_state {
  static inline const char* name = "usher.supervisor";

  coordinator_actor coordinator;
  connect_peers peers;
  std::vector<restart_budget> restarts; ///< By shard.

  supervisor_state() = default; // As an aggregate, CAF would try to initialise it from the actor.

  ~supervisor_state() {
    const auto end = [](const auto& child) { caf::anon_send_exit(child, caf::exit_reason::user_shutdown); };
    end(coordinator);
    end(peers.queue);
    end(peers.binder);
    end(peers.reporter);
    std::ranges::for_each(peers.shards, end);
  }
};

using self_pointer = scheduler_actor::stateful_pointer<supervisor_state>;

template <class Handle>
Handle watched(self_pointer self, Handle child) {
  self->monitor(child);
  return child;
}

void start_children(self_pointer self, const scheduler_settings& settings, const cluster_actor& cluster) {
  auto& system = self->system();
  const auto& coordinator = self->state.coordinator = watched(self, spawn_coordinator(system, settings));
  auto& peers = self->state.peers = {watched(self, spawn_queue(system, settings, coordinator)),
                                     watched(self, spawn_binder(system, settings, coordinator, cluster)),
                                     watched(self, spawn_reporter(system, settings, coordinator, cluster))};
  while (peers.shards.size() < settings.shards)
    peers.shards.push_back(watched(self, spawn_shard(system, settings, peers.shards.size())));
  self->state.restarts.resize(settings.shards);
  self->send(coordinator, peers);
  self->send(watched(self, cluster), subscribe{coordinator});
}

void on_death(self_pointer self, const scheduler_settings& settings, const caf::down_msg& news) {
  auto& shards = self->state.peers.shards;
  const auto dead = std::ranges::find(shards, news.source, &shard_actor::address);
  const auto index = static_cast<std::size_t>(dead - shards.begin());
  if (dead == shards.end() || !self->state.restarts[index].spend(self->clock().now())) {
    settings.log.error("stopping, because {}", dead == shards.end()
                                                 ? "an actor has ended that cannot be replaced"
                                                 : "a shard keeps failing");
    self->quit(caf::sec::runtime_error);
    return;
  }
  settings.log.warning("shard {} has ended; rebuilding it", index);
  *dead = watched(self, spawn_shard(self->system(), settings, index));
  self->send(self->state.coordinator, shard_replaced{index, *dead});
}

/// The reporter is asked second, as the coordinator feeds it.
void when_idle(self_pointer self, const std::function<void()>& then) {
  const auto ask_reporter = [self, then](idle) {
    self->request(self->state.peers.reporter, caf::infinite, await_idle{})
      .then([then](idle) { then(); }, leave_to_supervisor);
  };
  self->request(self->state.coordinator, caf::infinite, await_idle{}).then(ask_reporter, leave_to_supervisor);
}

scheduler_actor::behavior_type supervise(self_pointer self, const scheduler_settings& settings,
                                         const cluster_actor& cluster) {
  log_exceptions(self, settings.log);
  self->set_down_handler([self, settings](caf::down_msg& news) { on_death(self, settings, news); });
  start_children(self, settings, cluster);
  return {
    [self](await_idle) {
      auto promise = self->make_response_promise<idle>();
      when_idle(self, [promise]() mutable { promise.deliver(idle{}); });
      return promise;
    },
    [self](shut_down) {
      self->send(self->state.coordinator, stop_deciding{});
      self->delayed_send(scheduler_actor{self}, shutdown_grace, tick{});
      when_idle(self, [self] { self->quit(); });
    },
    [self](plugins::wait_signal& signal) { self->send(self->state.coordinator, std::move(signal)); },
    [self, log = settings.log](tick) {
      log.warning("stopping with writes outstanding");
      self->quit();
    },
  };
}

} // namespace

scheduler_actor spawn_scheduler(caf::actor_system& system, const scheduler_settings& settings,
                                const cluster_actor& cluster) {
  return system.spawn(supervise, settings, cluster);
}

} // namespace usher::actors
