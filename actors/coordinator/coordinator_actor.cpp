#include "usher/actors/coordinator/coordinator.hpp"
#include "usher/actors/shell.hpp"
#include "usher/actors/spawn.hpp"

namespace usher::actors {
namespace {

using namespace messages;

struct coordinator_state {
  static inline const char* name = "usher.coordinator";
  std::optional<actors::coordinator> coordinator;
  connect_peers peers;
  std::deque<caf::typed_response_promise<changes_applied>> receipts;
  idle_waiters waiters;
  idle_waiters list_waiters;
};

/// Carries messages to the coordinator, and after each one sends what it has to say.
class courier {
public:
  courier(coordinator_actor::stateful_pointer<coordinator_state> self, coordinator& cycle)
    : self_(self), cycle_(&cycle) {}

  template <class... Message>
  void deliver(Message&&... message) const {
    cycle_->receive(std::forward<Message>(message)...);
    flush();
  }

  void flush() const {
    auto& state = self_->state;
    auto out = cycle_->advance();
    for (auto& [shard, request] : out.shards)
      ask<shard_reply>(state.peers.shards[shard], std::move(request), shard);
    if (out.queue)
      ask<queue_reply>(state.peers.queue, std::move(*out.queue));
    if (!out.binder.empty())
      self_->send(state.peers.binder, std::move(out.binder));
    if (out.reporter)
      ask<reports_taken>(state.peers.reporter, std::move(*out.reporter));
    for (; out.batches_applied > 0; --out.batches_applied, state.receipts.pop_front())
      state.receipts.front().deliver(changes_applied{});
    if (cycle_->is_idle())
      state.waiters.release();
    if (cycle_->has_lists())
      state.list_waiters.release();
  }

private:
  template <class Reply, class Peer, class Request, class... Context>
  void ask(const Peer& peer, Request request, Context... context) const {
    self_->request(peer, caf::infinite, std::move(request))
      .then([*this, context...](Reply& reply) { deliver(context..., std::move(reply)); },
            leave_to_supervisor);
  }

  coordinator_actor::stateful_pointer<coordinator_state> self_;
  coordinator* cycle_;
};

coordinator_actor::behavior_type
serve_coordinator(coordinator_actor::stateful_pointer<coordinator_state> self,
                  const scheduler_settings& settings) {
  log_exceptions(self, settings.log);
  auto& cycle = self->state.coordinator.emplace(settings, clock_of(self));
  const courier post{self, cycle};
  return {
    [self, post](cluster_changes& batch) {
      auto receipt = self->state.receipts.emplace_back(self->make_response_promise<changes_applied>());
      post.deliver(std::move(batch));
      return receipt;
    },
    [self](connect_peers& peers) { self->state.peers = std::move(peers); },
    [self, post, &cycle](const shard_replaced& news) {
      self->state.peers.shards[news.index] = news.shard;
      cycle.rebuild_shard(news.index);
      post.flush();
    },
    [self, post](rules_changed& news) {
      self->state.peers.shards = std::move(news.shards);
      post.deliver(std::move(news.rules));
    },
    [post](start_leading order) { post.deliver(order); },
    [post](pods_ready nudge) { post.deliver(nudge); },
    [post](binder_news& news) { post.deliver(std::move(news)); },
    [post](evictions_ended& news) { post.deliver(std::move(news)); },
    [post](plugins::wait_signal& signal) { post.deliver(std::move(signal)); },
    [&cycle](stop_deciding) { cycle.stop_deciding(); },
    [&cycle](check_health) { return cycle.health(); },
    [self, &cycle](measure) { return with_mailbox(self, cycle.measure()); },
    [&cycle](list_pods) { return cycle.pods(); },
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
