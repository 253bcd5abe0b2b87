#include "usher/actors/remote/worker_actor.hpp"

#include "usher/actors/remote/leader_sessions.hpp"
#include "usher/actors/shard/shard_actor.hpp"
#include "usher/actors/shell.hpp"

namespace usher::actors {
namespace {

using namespace messages;

/// For its leaders to move their nodes away. It is within the 30 s that Kubernetes gives a pod.
constexpr auto longest_handover = 20s;

class host {
public:
  host(worker_actor::pointer self, const worker_settings& settings)
    : self_(self), settings_(settings), sessions_(settings) {}

  host(const host&) = delete;
  host& operator=(const host&) = delete;

  ~host() {
    for (const auto& [lease_id, each] : hosted_)
      each.disband();
  }

  attached admit(const attach& request) {
    auto [answer, profiles] = sessions_.admit(request.hello, self_->clock().now());
    if (!profiles)
      return {std::move(answer)};
    auto& fresh = hosted_[request.hello.term.lease_id];
    std::exchange(fresh, {request.connection}).disband();
    self_->monitor(fresh.connection);
    auto engine = settings_.engine;
    engine.cache_bytes /= settings_.shards;
    while (fresh.shards.size() < settings_.shards)
      self_->monitor(fresh.shards.emplace_back(
        spawn_shard(self_->system(),
                    {profiles, engine, fresh.shards.size(), settings_.has_shard_threads, settings_.log})));
    return {std::move(answer), fresh.shards};
  }

  void on_death(const caf::actor_addr& dead) {
    const auto found = std::ranges::find_if(hosted_, [&](const auto& each) { return each.second.has(dead); });
    if (found == hosted_.end())
      return;
    found->second.disband();
    sessions_.end_session(found->first, self_->clock().now());
    hosted_.erase(found);
    quit_if_done();
  }

  void shut_down() {
    sessions_.close();
    for (const auto& [lease_id, each] : hosted_)
      self_->send(each.connection, worker_leaving{});
    self_->delayed_send(worker_actor{self_}, longest_handover, tick{});
    quit_if_done();
  }

  /// It asks every shard, so one that is stuck keeps the worker from answering.
  void gather(const std::function<void(model::readings)>& use) {
    const auto sum = std::make_shared<model::readings>(sessions_.measure());
    const auto missing = std::make_shared<std::size_t>(1 + hosted_.size() * settings_.shards);
    const auto add = [use, sum, missing](const model::readings& part) {
      sum->merge(part);
      if (--*missing == 0)
        use(std::move(*sum));
    };
    for (const auto& [lease_id, each] : hosted_)
      for (const auto& shard : each.shards)
        self_->request(shard, caf::infinite, measure{}).then(add, [add](caf::error&) { add({}); });
    add({});
  }

  health condition() const { return {.is_synced = true, .is_stopping = sessions_.is_closed()}; }

private:
  /// One leader's shards. They and its liaison end together.
  struct hosted_shards {
    worker_connection_actor connection;
    std::vector<shard_actor> shards;

    bool has(const caf::actor_addr& member) const {
      return connection.address() == member || std::ranges::count(shards, member, &shard_actor::address) > 0;
    }

    void disband() const {
      for (const auto& shard : shards)
        caf::anon_send_exit(shard, caf::exit_reason::user_shutdown);
    }
  };

  void quit_if_done() {
    if (sessions_.is_closed() && hosted_.empty())
      self_->quit();
  }

  worker_actor::pointer self_;
  worker_settings settings_;
  leader_sessions sessions_;
  std::map<std::string, hosted_shards> hosted_; ///< By office.
};

struct worker_state {
  static inline const char* name = "usher.worker";
  std::optional<actors::host> host;
};

worker_actor::behavior_type serve_worker(worker_actor::stateful_pointer<worker_state> self,
                                         const worker_settings& settings) {
  log_exceptions(self, settings.log);
  // A message to a leader that has gone may come back as an error. Its liaison's death says the same.
  self->set_error_handler([](caf::error&) {});
  auto& shards = self->state.host.emplace(self, settings);
  self->set_down_handler([&shards](const caf::down_msg& news) { shards.on_death(news.source); });
  return {
    [&shards](const attach& request) { return shards.admit(request); },
    [&shards](shut_down) { shards.shut_down(); },
    [self](tick) { self->quit(); },
    [self, &shards](measure) {
      auto promise = self->make_response_promise<model::readings>();
      shards.gather([promise](model::readings all) mutable { promise.deliver(std::move(all)); });
      return promise;
    },
    [self, &shards](check_health) {
      auto promise = self->make_response_promise<health>();
      shards.gather(
        [promise, &shards](const model::readings&) mutable { promise.deliver(shards.condition()); });
      return promise;
    },
    [](list_pods) { return pod_list{}; },
  };
}

} // namespace

worker_actor spawn_worker(caf::actor_system& system, const worker_settings& settings) {
  return system.spawn(serve_worker, settings);
}

} // namespace usher::actors
