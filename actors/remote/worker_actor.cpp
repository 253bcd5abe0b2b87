#include "usher/actors/remote/worker_actor.hpp"

#include "usher/actors/remote/leader_sessions.hpp"
#include "usher/actors/shard/shard_actor.hpp"
#include "usher/actors/shell.hpp"

namespace usher::actors {
namespace {

using namespace messages;

/// For the leaders to move their nodes away. It is within the 30 s that Kubernetes gives a pod.
constexpr auto longest_handover = 20s;

/// Runs the shards of each leader that `leader_sessions` admits.
class shard_host {
public:
  shard_host(worker_actor::pointer self, const worker_settings& settings)
    : self_(self), settings_(settings), sessions_(settings) {}

  shard_host(const shard_host&) = delete;
  shard_host& operator=(const shard_host&) = delete;

  ~shard_host() {
    for (const auto& [lease_id, each] : hosted_)
      each.stop();
  }

  attached admit(const attach& request) {
    auto [answer, profiles] = sessions_.admit(request.hello, self_->clock().now());
    if (!profiles)
      return {std::move(answer)};
    auto& fresh = hosted_[request.hello.term.lease_id];
    std::exchange(fresh, {request.connection}).stop();
    self_->monitor(fresh.connection);
    auto engine = settings_.engine;
    engine.cache_bytes /= settings_.shards;
    while (fresh.shards.size() < settings_.shards)
      self_->monitor(fresh.shards.emplace_back(
        spawn_shard(self_->system(),
                    {profiles, engine, fresh.shards.size(), settings_.has_shard_threads, settings_.log})));
    return {std::move(answer), fresh.shards};
  }

  void on_down(const caf::actor_addr& ended) {
    const auto found =
      std::ranges::find_if(hosted_, [&](const auto& each) { return each.second.has(ended); });
    if (found == hosted_.end())
      return;
    found->second.stop();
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
  void measure_all(const std::function<void(model::readings)>& use) {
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

  health current_health() const { return {.is_synced = true, .is_stopping = sessions_.is_closed()}; }

private:
  /// One leader's shards. They end together with the leader's connection actor.
  struct hosted_shards {
    worker_connection_actor connection;
    std::vector<shard_actor> shards;

    bool has(const caf::actor_addr& member) const {
      return connection.address() == member || std::ranges::count(shards, member, &shard_actor::address) > 0;
    }

    void stop() const {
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
  std::map<std::string, hosted_shards> hosted_; ///< By `leader_term::lease_id`.
};

struct worker_state {
  static inline const char* name = "usher.worker";
  std::optional<shard_host> host;
};

worker_actor::behavior_type serve_worker(worker_actor::stateful_pointer<worker_state> self,
                                         const worker_settings& settings) {
  log_exceptions(self, settings.log);
  // A message to a leader that has gone may come back as an error. `on_down` handles that loss.
  self->set_error_handler([](caf::error&) {});
  auto& host = self->state.host.emplace(self, settings);
  self->set_down_handler([&host](const caf::down_msg& news) { host.on_down(news.source); });
  return {
    [&host](const attach& request) { return host.admit(request); },
    [&host](shut_down) { host.shut_down(); },
    [self](tick) { self->quit(); },
    [self, &host](measure) {
      auto promise = self->make_response_promise<model::readings>();
      host.measure_all([promise](model::readings all) mutable { promise.deliver(std::move(all)); });
      return promise;
    },
    [self, &host](check_health) {
      auto promise = self->make_response_promise<health>();
      host.measure_all(
        [promise, &host](const model::readings&) mutable { promise.deliver(host.current_health()); });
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
