#include "usher/actors/coordinator/coordinator_actor.hpp"

#include "usher/actors/coordinator/clients/decision_feed.hpp"
#include "usher/actors/coordinator/coordinator.hpp"
#include "usher/actors/planner/planner_actor.hpp"
#include "usher/actors/shell.hpp"

namespace usher::actors {
namespace {

using namespace messages;

struct coordinator_state {
  static inline const char* name = "usher.coordinator";
  std::optional<actors::coordinator> coordinator;
  connect_peers peers; ///< Its shards go on with those of the workers.
  std::optional<alarm_clock> clock;
  std::optional<model::timestamp> clock_started_at; ///< The time of day follows `clock`, which tests move.
  std::map<scheduling::worker_id, worker_connection_actor> connections;
  std::deque<caf::typed_response_promise<changes_applied>> receipts;
  std::vector<std::pair<take_snapshot, caf::typed_response_promise<snapshot>>> snapshot_requests;
  std::uint64_t updates_seen = 0;
  idle_waiters waiters;
  idle_waiters list_waiters;
  std::map<decision_sink, decision_feed> followers;
  kinds_sink kinds_follower;
  std::stop_source planning;
  bool has_planner_thread = true;

  /// The last reports wait for no receipt.
  ~coordinator_state() { // NOLINT(bugprone-exception-escape): it throws only if memory has run out.
    planning.request_stop();
    for (auto& [sink, feed] : followers) {
      feed.taken();
      if (auto batch = feed.next())
        caf::anon_send(sink, std::move(*batch));
    }
  }
};

/// Carries messages to the coordinator, and after each one sends what it has to say.
class dispatcher {
public:
  dispatcher(coordinator_actor::stateful_pointer<coordinator_state> self, coordinator& owner)
    : self_(self), coordinator_(&owner) {}

  template <class... Message>
  void deliver(Message&&... message) const {
    coordinator_->receive(std::forward<Message>(message)...);
    flush();
  }

  void flush() const {
    auto& state = self_->state;
    const auto elapsed = state.clock->now().time_since_epoch();
    if (!state.clock_started_at)
      state.clock_started_at = std::chrono::system_clock::now() - elapsed;
    coordinator_->set_time(*state.clock_started_at + elapsed);
    auto out = coordinator_->advance();
    for (auto& [shard, request] : out.shards)
      ask_shard(shard, std::move(request));
    if (const auto oldest = coordinator_->shards().oldest_request())
      state.clock->ring_at(oldest->due_at);
    state.clock->ring_at(coordinator_->next_deadline());
    for (const auto worker : out.released)
      let_go(worker, {});
    if (out.queue)
      ask<queue_reply>(state.peers.queue, std::move(*out.queue));
    if (!out.binder.empty())
      self_->send(state.peers.binder, std::move(out.binder));
    if (out.reporter)
      ask<reports_taken>(state.peers.reporter, std::move(*out.reporter));
    if (out.planner)
      spawn_planner(self_->system(), std::move(*out.planner), self_->address(), state.planning.get_token(),
                    state.has_planner_thread);
    if (out.for_informer)
      out.for_informer();
    for (auto& each : out.extenders)
      call(std::move(each));
    for (auto& [sink, feed] : state.followers) {
      feed.add(out.decisions);
      tell(sink);
    }
    for (; out.batches_applied > 0; --out.batches_applied, state.receipts.pop_front())
      state.receipts.front().deliver(changes_applied{});
    if (coordinator_->can_take_snapshot())
      for (auto& [wanted, promise] : std::exchange(state.snapshot_requests, {}))
        promise.deliver(coordinator_->snapshot(wanted));
    if (coordinator_->is_idle())
      state.waiters.release({state.updates_seen});
    if (coordinator_->has_lists())
      state.list_waiters.release();
    else
      state.clock->ring_at(coordinator_->warning_due_at());
  }

  void start_plugins(const plugins::profile_set& profiles) const {
    const plugins::activator activate = mail_slot<coordinator_actor>{self_->address()};
    for (const auto& profile : profiles.all)
      for (const auto& each : profile.instances)
        each.plugin->on_start(activate);
  }

  void tell_kinds() const {
    if (const auto& follower = self_->state.kinds_follower)
      self_->send(follower, kinds_needed{coordinator_->profiles()->decoding.kinds});
  }

  void add_worker(const worker_joined& news) const {
    auto& state = self_->state;
    const auto numbers = coordinator_->add_worker(news.worker, news.profiles, news.shards.size());
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      state.peers.shards.resize(std::max(state.peers.shards.size(), numbers[i] + 1));
      state.peers.shards[numbers[i]] = news.shards[i];
    }
    self_->monitor(state.connections[news.worker.id] = news.connection);
    if (numbers.empty())
      let_go(news.worker.id, {.reason = "it has no shard with the profiles in force"});
    flush();
  }

  void lose(scheduling::worker_id worker, detach order) const {
    let_go(worker, std::move(order));
    coordinator_->lose_worker(worker);
    flush();
  }

  void check_workers() const {
    if (const auto oldest = coordinator_->shards().oldest_request();
        oldest && oldest->due_at <= self_->state.clock->now())
      lose(oldest->worker, {worker_status::stuck, "its shard has stopped answering"});
    else
      flush();
  }

private:
  void call(scheduling_cycle::extender_call order) const {
    order.call.post(order.call.verb, std::move(order.call.body),
                    [mail = mail_slot<coordinator_actor>{self_->address()}, number = order.cycle,
                     extender = order.call.extender](plugins::extender_reply reply) {
                      mail(extender_answered{number, extender, std::move(reply)});
                    });
  }

  void tell(const decision_sink& sink) const {
    auto batch = self_->state.followers.at(sink).next();
    if (!batch)
      return;
    const auto go_on = [*this, sink](decisions_taken) {
      self_->state.followers.at(sink).taken();
      tell(sink);
    };
    self_->request(sink, caf::infinite, std::move(*batch)).then(go_on, [*this, sink](const caf::error&) {
      self_->state.followers.erase(sink);
      coordinator_->report_decisions(!self_->state.followers.empty());
    });
  }

  void let_go(scheduling::worker_id worker, detach order) const {
    if (const auto known = self_->state.connections.extract(worker))
      self_->send(known.mapped(), std::move(order));
  }

  /// One alarm serves all workers. CAF would keep a time-out for each request until it is due, whereas this
  /// leaves only a small handler behind for each request that is never answered.
  void ask_shard(std::size_t shard, scheduling::shard_request request) const {
    const auto worker = coordinator_->shards().host_of(shard);
    self_->request(self_->state.peers.shards[shard], caf::infinite, std::move(request))
      .then([*this, shard](scheduling::shard_reply& reply) { deliver(shard, std::move(reply)); },
            [*this, worker](const caf::error&) {
              if (worker != 0) // The supervisor sees to an own shard.
                lose(worker, {.reason = "its shard or the connection has ended"});
            });
  }

  template <class Reply, class Peer, class Request>
  void ask(const Peer& peer, Request request) const {
    self_->request(peer, caf::infinite, std::move(request))
      .then([*this](Reply& reply) { deliver(std::move(reply)); }, leave_to_supervisor);
  }

  coordinator_actor::stateful_pointer<coordinator_state> self_;
  coordinator* coordinator_;
};

coordinator_actor::behavior_type
serve_coordinator(coordinator_actor::stateful_pointer<coordinator_state> self,
                  const scheduler_settings& settings) {
  log_exceptions(self, settings.log);
  auto& owner = self->state.coordinator.emplace(settings, clock_of(self));
  self->state.clock.emplace(self);
  self->state.has_planner_thread = settings.has_planner_thread;
  const dispatcher post{self, owner};
  self->state.clock->ring_at(owner.warning_due_at());
  post.start_plugins(*settings.profiles);
  self->set_down_handler([post](const caf::down_msg& connection) { post.lose(connection.source.id(), {}); });
  return {
    [self, post](cluster_changes& batch) {
      auto receipt = self->state.receipts.emplace_back(self->make_response_promise<changes_applied>());
      self->state.updates_seen += batch.updates.size();
      post.deliver(std::move(batch));
      return receipt;
    },
    [self](connect_peers& peers) { self->state.peers = std::move(peers); },
    [self, post, &owner](const shard_replaced& news) {
      self->state.peers.shards[news.index] = news.shard;
      owner.rebuild_shard(news.index);
      post.flush();
    },
    [self, post](config_changed& news) {
      self->state.peers.shards = std::move(news.shards);
      post.start_plugins(*news.config.profiles);
      post.deliver(std::move(news.config));
      post.tell_kinds();
    },
    [self, post](const follow_kinds& request) {
      self->state.kinds_follower = request.sink;
      post.tell_kinds();
    },
    [post](plugins::activation& order) { post.deliver(std::move(order)); },
    [post](const worker_joined& news) { post.add_worker(news); },
    [post](tick) { post.check_workers(); },
    [post](retire_worker order) { post.deliver(order); },
    [post](start_leading order) { post.deliver(order); },
    [post](pods_ready nudge) { post.deliver(nudge); },
    [post](binder_news& news) { post.deliver(std::move(news)); },
    [post](evictions_ended& news) { post.deliver(std::move(news)); },
    [post](plan_made& made) { post.deliver(std::move(made)); },
    [post](plugins::wait_signal& signal) { post.deliver(std::move(signal)); },
    [post](const extender_answered& answer) { post.deliver(answer); },
    [self, &owner](const follow_decisions& request) {
      if (request.sink)
        self->state.followers[request.sink];
      owner.report_decisions(!self->state.followers.empty());
    },
    [&owner](stop_deciding order) { owner.receive(order); },
    [&owner](prepare_handover) { return resign{owner.handover()}; },
    [&owner](check_health) { return owner.health(); },
    [self, &owner](measure) { return with_mailbox(self, owner.measure()); },
    [self, post](const take_snapshot& wanted) {
      auto promise =
        self->state.snapshot_requests.emplace_back(wanted, self->make_response_promise<snapshot>()).second;
      post.flush();
      return promise;
    },
    [&owner](list_pods) { return owner.pods(); },
    [self, post](await_lists) {
      auto promise = self->state.list_waiters.add(self);
      post.flush();
      return promise;
    },
    [self, post](await_idle) {
      auto promise = self->state.waiters.add(self);
      post.flush();
      return promise;
    },
  };
}

} // namespace

coordinator_actor spawn_coordinator(caf::actor_system& system, const scheduler_settings& settings) {
  return system.spawn(serve_coordinator, settings);
}

} // namespace usher::actors
