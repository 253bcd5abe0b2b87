#include "usher/actors/remote/worker_manager_actor.hpp"

#include "usher/actors/remote/worker_registry.hpp"
#include "usher/actors/shell.hpp"

namespace usher::actors {
namespace {

using namespace messages;

constexpr auto longest_hello = 5s;

/// What each liaison starts from.
struct mission {
  messages::hello hello;
  plugins::profiles_ptr profiles;
  network_actor network;
  coordinator_actor coordinator;
  worker_manager_actor worker_manager;
};

// -- A liaison: one try at one address ----------------------------------------------------------------------

class connection {
public:
  connection(worker_connection_actor::pointer self, mission brief) : self_(self), brief_(std::move(brief)) {
    self_->request(brief_.network, caf::infinite, dial{address()})
      .then([this](const dialled& line) { greet(line); }, leave_to_supervisor);
  }

  void wind_up() const {
    if (has_joined_)
      self_->send(brief_.coordinator, retire_worker{self_->id()});
    else
      end(worker_status::gone, "");
  }

  void end(worker_status status, std::string reason) const {
    self_->send(brief_.worker_manager, worker_report{address(), status, std::move(reason)});
    self_->quit();
  }

private:
  const std::string& address() const { return brief_.hello.address; }

  void greet(const dialled& line) {
    if (!line.worker) {
      end(line.was_refused ? worker_status::refused : worker_status::unreachable, line.problem);
      return;
    }
    self_->request(line.worker, longest_hello, attach{brief_.hello, self_})
      .then([this](attached& answer) { join(std::move(answer)); },
            [this](const caf::error&) { end(worker_status::unreachable, "it did not answer the greeting"); });
  }

  void join(attached answer) {
    auto& [outcome, reason, identity] = answer.hello_reply;
    if (outcome != hello_reply::result::welcome) {
      end(outcome == hello_reply::result::repeated ? worker_status::duplicate : worker_status::refused,
          std::move(reason));
      return;
    }
    has_joined_ = true;
    for (const auto& shard : answer.shards)
      self_->monitor(shard);
    self_->send(brief_.coordinator, worker_joined{{self_->id(), address(), std::move(identity)},
                                                  brief_.profiles,
                                                  std::move(answer.shards),
                                                  self_});
    self_->send(brief_.worker_manager, worker_report{address(), worker_status::serving});
  }

  worker_connection_actor::pointer self_;
  mission brief_;
  bool has_joined_ = false;
};

struct worker_connection_state {
  static inline const char* name = "usher.liaison";
  std::optional<actors::connection> connection;
};

worker_connection_actor::behavior_type
serve_worker_connection(worker_connection_actor::stateful_pointer<worker_connection_state> self,
                        const mission& brief, const model::logger& log) {
  log_exceptions(self, log);
  const auto& errand = self->state.connection.emplace(self, brief);
  self->set_down_handler([&errand](const caf::down_msg& shard) {
    errand.end(worker_status::gone, shard.reason == caf::exit_reason::remote_link_unreachable
                                      ? "the connection has closed or fallen silent"
                                      : "it has ended its shard");
  });
  return {
    [&errand](worker_leaving) { errand.wind_up(); },
    [&errand](detach& order) { errand.end(order.status, std::move(order.reason)); },
  };
}

// -- The recruiter ------------------------------------------------------------------------------------------

class worker_manager {
public:
  worker_manager(worker_manager_actor::pointer self, const scheduler_settings& settings, mission brief)
    : self_(self), log_(settings.log), brief_(std::move(brief)), clock_(self),
      workers_(settings.workers, log_, clock_.now()) {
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

  void on_death(const caf::actor_addr& dead) {
    const auto found =
      std::ranges::find(connections_, dead, [](const auto& each) { return each.second.address(); });
    workers_.connection_ended(connections_.extract(found).key(), clock_.now());
    flush();
  }

  void await_workers(caf::typed_response_promise<workers_found> promise) {
    caller_ = std::move(promise);
    self_->delayed_send(worker_manager_actor{self_}, worker_registry::patience, tick{});
    flush();
  }

  void flush() {
    auto [names, engage, retire] = workers_.advance(clock_.now());
    clock_.ring_at(workers_.next_deadline());
    for (auto& name : names)
      self_->request(brief_.network, caf::infinite, look_up{std::move(name)})
        .then([this](addresses_found& found) { deliver(std::move(found)); }, leave_to_supervisor);
    for (const auto& address : engage) {
      auto own = brief_;
      own.hello.address = address;
      own.worker_manager = self_;
      self_->monitor(connections_[address] =
                       self_->system().spawn(serve_worker_connection, std::move(own), log_));
    }
    for (const auto& address : retire)
      self_->send(connections_.at(address), worker_leaving{});
    if (auto result = caller_.pending() ? workers_.await_workers(clock_.now()) : std::nullopt)
      std::exchange(caller_, {}).deliver(std::move(*result));
  }

private:
  worker_manager_actor::pointer self_;
  model::logger log_;
  mission brief_;
  alarm_clock clock_;
  worker_registry workers_;
  std::map<std::string, worker_connection_actor> connections_; ///< By address.
  caf::typed_response_promise<workers_found> caller_;
};

struct worker_manager_state {
  static inline const char* name = "usher.recruiter";
  std::optional<actors::worker_manager> worker_manager;
};

worker_manager_actor::behavior_type
serve_worker_manager(worker_manager_actor::stateful_pointer<worker_manager_state> self,
                     const scheduler_settings& settings, const mission& brief) {
  log_exceptions(self, settings.log);
  auto& queue = self->state.worker_manager.emplace(self, settings, brief);
  self->set_down_handler([&queue](const caf::down_msg& news) { queue.on_death(news.source); });
  return {
    [&queue](const worker_report& report) { queue.deliver(report); },
    [&queue](tick) { queue.flush(); },
    [&queue](measure) { return queue.workers().measure(); },
    [self, &queue](await_workers) {
      auto promise = self->make_response_promise<workers_found>();
      queue.await_workers(promise);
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
    mission{
      {term, settings.identity, "", settings.profiles->serialized}, settings.profiles, network, coordinator});
}

} // namespace usher::actors
