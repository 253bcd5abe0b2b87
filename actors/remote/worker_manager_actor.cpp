#include "usher/actors/remote/worker_manager_actor.hpp"

#include "usher/actors/remote/worker_connection_actor.hpp"
#include "usher/actors/remote/worker_registry.hpp"
#include "usher/actors/shell.hpp"

namespace usher::actors {
namespace {

using namespace messages;

/// Carries messages to the `worker_registry`, and makes the lookups and connections that it asks for.
class worker_manager {
public:
  worker_manager(worker_manager_actor::pointer self, const scheduler_settings& settings,
                 worker_connection_settings common)
    : self_(self), common_(std::move(common)), clock_(self),
      workers_(settings.workers, settings.log, clock_.now()) {
    flush();
  }

  worker_manager(const worker_manager&) = delete;
  worker_manager& operator=(const worker_manager&) = delete;

  ~worker_manager() {
    for (const auto& [address, each] : connections_)
      caf::anon_send_exit(each, caf::exit_reason::user_shutdown);
  }

  const worker_registry& workers() const { return workers_; }

  template <class Message>
  void deliver(Message&& message) {
    workers_.receive(std::forward<Message>(message), clock_.now());
    flush();
  }

  void on_down(const caf::actor_addr& ended) {
    const auto found =
      std::ranges::find(connections_, ended, [](const auto& each) { return each.second.address(); });
    workers_.connection_ended(connections_.extract(found).key(), clock_.now());
    flush();
  }

  void await_workers(caf::typed_response_promise<workers_found> promise) {
    awaiting_workers_ = std::move(promise);
    self_->delayed_send(worker_manager_actor{self_}, worker_registry::longest_await, tick{});
    flush();
  }

  void flush() {
    auto [names, connect, retire] = workers_.advance(clock_.now());
    clock_.ring_at(workers_.next_deadline());
    for (auto& name : names)
      self_->request(common_.network, caf::infinite, look_up{std::move(name)})
        .then([this](addresses_found& found) { deliver(std::move(found)); }, leave_to_supervisor);
    for (const auto& address : connect) {
      auto own = common_;
      own.hello.address = address;
      own.worker_manager = self_;
      self_->monitor(connections_[address] = spawn_worker_connection(self_->system(), std::move(own)));
    }
    for (const auto& address : retire)
      self_->send(connections_.at(address), worker_leaving{});
    if (auto result = awaiting_workers_.pending() ? workers_.await_workers(clock_.now()) : std::nullopt)
      std::exchange(awaiting_workers_, {}).deliver(std::move(*result));
  }

private:
  worker_manager_actor::pointer self_;
  worker_connection_settings common_; ///< To all connections.
  alarm_clock clock_;
  worker_registry workers_;
  std::map<std::string, worker_connection_actor> connections_; ///< By address.
  caf::typed_response_promise<workers_found> awaiting_workers_;
};

struct worker_manager_state {
  static inline const char* name = "usher.worker-manager";
  std::optional<actors::worker_manager> worker_manager;
};

worker_manager_actor::behavior_type
serve_worker_manager(worker_manager_actor::stateful_pointer<worker_manager_state> self,
                     const scheduler_settings& settings, const worker_connection_settings& common) {
  log_exceptions(self, settings.log);
  auto& manager = self->state.worker_manager.emplace(self, settings, common);
  self->set_down_handler([&manager](const caf::down_msg& news) { manager.on_down(news.source); });
  return {
    [&manager](const worker_report& report) { manager.deliver(report); },
    [&manager](tick) { manager.flush(); },
    [&manager](measure) { return manager.workers().measure(); },
    [self, &manager](await_workers) {
      auto promise = self->make_response_promise<workers_found>();
      manager.await_workers(promise);
      return promise;
    },
  };
}

} // namespace

worker_manager_actor spawn_worker_manager(caf::actor_system& system, const scheduler_settings& settings,
                                          const leader_term& term, const network_actor& network,
                                          const coordinator_actor& coordinator) {
  return system.spawn(
    serve_worker_manager, settings,
    worker_connection_settings{.hello = {term, settings.identity, "", settings.profiles->serialized},
                               .profiles = settings.profiles,
                               .network = network,
                               .coordinator = coordinator,
                               .log = settings.log});
}

} // namespace usher::actors
