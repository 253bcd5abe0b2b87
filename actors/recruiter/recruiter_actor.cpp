#include "usher/actors/recruiter/roster.hpp"
#include "usher/actors/shell.hpp"
#include "usher/actors/spawn.hpp"

namespace usher::actors {
namespace {

using namespace messages;

constexpr auto longest_greeting = 5s;

/// What each liaison starts from.
struct mission {
  messages::greeting greeting;
  plugins::profiles_ptr profiles;
  network_actor network;
  coordinator_actor coordinator;
  recruiter_actor recruiter;
};

// -- A liaison: one try at one address ----------------------------------------------------------------------

class liaison {
public:
  liaison(liaison_actor::pointer self, mission brief) : self_(self), brief_(std::move(brief)) {
    self_->request(brief_.network, caf::infinite, dial{address()})
      .then([this](const dialled& line) { greet(line); }, leave_to_supervisor);
  }

  void wind_up() const {
    if (has_joined_)
      self_->send(brief_.coordinator, retire_worker{self_->id()});
    else
      end(worker_standing::gone, "");
  }

  void end(worker_standing standing, std::string reason) const {
    self_->send(brief_.recruiter, worker_report{address(), standing, std::move(reason)});
    self_->quit();
  }

private:
  const std::string& address() const { return brief_.greeting.address; }

  void greet(const dialled& line) {
    if (!line.worker) {
      end(line.was_refused ? worker_standing::refused : worker_standing::unreachable, line.problem);
      return;
    }
    self_->request(line.worker, longest_greeting, hire{brief_.greeting, self_})
      .then(
        [this](hired& answer) { join(std::move(answer)); },
        [this](const caf::error&) { end(worker_standing::unreachable, "it did not answer the greeting"); });
  }

  void join(hired answer) {
    auto& [outcome, reason, identity] = answer.admission;
    if (outcome != admission::result::welcome) {
      end(outcome == admission::result::repeated ? worker_standing::duplicate : worker_standing::refused,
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
    self_->send(brief_.recruiter, worker_report{address(), worker_standing::serving});
  }

  liaison_actor::pointer self_;
  mission brief_;
  bool has_joined_ = false;
};

struct liaison_state {
  static inline const char* name = "usher.liaison";
  std::optional<actors::liaison> liaison;
};

liaison_actor::behavior_type serve_liaison(liaison_actor::stateful_pointer<liaison_state> self,
                                           const mission& brief, const model::logger& log) {
  log_exceptions(self, log);
  const auto& errand = self->state.liaison.emplace(self, brief);
  self->set_down_handler([&errand](const caf::down_msg& shard) {
    errand.end(worker_standing::gone, shard.reason == caf::exit_reason::remote_link_unreachable
                                        ? "the connection has closed or fallen silent"
                                        : "it has ended its shard");
  });
  return {
    [&errand](worker_leaving) { errand.wind_up(); },
    [&errand](dismiss& order) { errand.end(order.standing, std::move(order.reason)); },
  };
}

// -- The recruiter ------------------------------------------------------------------------------------------

class recruiter {
public:
  recruiter(recruiter_actor::pointer self, const scheduler_settings& settings, mission brief)
    : self_(self), log_(settings.log), brief_(std::move(brief)), clock_(self, false),
      workers_(settings.workers, log_, clock_.now()) {
    flush();
  }

  recruiter(const recruiter&) = delete;
  recruiter& operator=(const recruiter&) = delete;

  ~recruiter() {
    for (const auto& [address, each] : liaisons_)
      caf::anon_send_exit(each, caf::exit_reason::user_shutdown);
  }

  const roster& workers() const { return workers_; }

  template <class Message>
  void deliver(Message&& message) {
    workers_.receive(std::forward<Message>(message), clock_.now());
    flush();
  }

  void on_death(const caf::actor_addr& dead) {
    const auto found =
      std::ranges::find(liaisons_, dead, [](const auto& each) { return each.second.address(); });
    workers_.liaison_ended(liaisons_.extract(found).key(), clock_.now());
    flush();
  }

  void call_roll(caf::typed_response_promise<roll_call> promise) {
    caller_ = std::move(promise);
    self_->delayed_send(recruiter_actor{self_}, roster::patience, tick{});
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
      own.greeting.address = address;
      own.recruiter = self_;
      self_->monitor(liaisons_[address] = self_->system().spawn(serve_liaison, std::move(own), log_));
    }
    for (const auto& address : retire)
      self_->send(liaisons_.at(address), worker_leaving{});
    if (auto result = caller_.pending() ? workers_.call_roll(clock_.now()) : std::nullopt)
      std::exchange(caller_, {}).deliver(std::move(*result));
  }

private:
  recruiter_actor::pointer self_;
  model::logger log_;
  mission brief_;
  alarm_clock clock_;
  roster workers_;
  std::map<std::string, liaison_actor> liaisons_; ///< By address.
  caf::typed_response_promise<roll_call> caller_;
};

struct recruiter_state {
  static inline const char* name = "usher.recruiter";
  std::optional<actors::recruiter> recruiter;
};

recruiter_actor::behavior_type serve_recruiter(recruiter_actor::stateful_pointer<recruiter_state> self,
                                               const scheduler_settings& settings, const mission& brief) {
  log_exceptions(self, settings.log);
  auto& desk = self->state.recruiter.emplace(self, settings, brief);
  self->set_down_handler([&desk](const caf::down_msg& news) { desk.on_death(news.source); });
  return {
    [&desk](const worker_report& report) { desk.deliver(report); },
    [&desk](tick) { desk.flush(); },
    [&desk](measure) { return desk.workers().measure(); },
    [self, &desk](call_roll) {
      auto promise = self->make_response_promise<roll_call>();
      desk.call_roll(promise);
      return promise;
    },
  };
}

} // namespace

recruiter_actor spawn_recruiter(caf::actor_system& system, const scheduler_settings& settings,
                                const leader_term& term, const network_actor& network,
                                const coordinator_actor& coordinator) {
  return system.spawn(
    serve_recruiter, settings,
    mission{
      {term, settings.identity, "", settings.profiles->recipe}, settings.profiles, network, coordinator});
}

} // namespace usher::actors
