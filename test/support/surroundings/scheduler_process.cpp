#include "usher/test/support/surroundings/scheduler_process.hpp"

#include "usher/actors/cluster/api_cluster_actor.hpp"
#include "usher/actors/cluster/api_lease_actor.hpp"
#include "usher/actors/scheduler.hpp"
#include "usher/test/support/deterministic_runtime.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/simulation/protocol_checker.hpp"

namespace usher::test {

struct scheduler_process::actor_side {
  deterministic_runtime runtime;
  std::shared_ptr<apiclient::client> client;
  messages::lease_actor lease;
  messages::cluster_actor cluster;
  messages::scheduler_actor scheduler;

  caf::detail::test_actor_clock& clock() const { return runtime.actors.clock(); }
  /// Rings the timers that are due by then.
  void set_clock(model::instant now) const { clock().advance_time(now - clock().now()); }
};

scheduler_process::scheduler_process(scene& shared, process_id id, std::unique_ptr<simulated_loop> loop)
  : scene_(&shared), id_(id), loop_(loop.get()), actors_(std::make_unique<actor_side>()) {
  static const auto profiles = profile_of();
  const auto identity = fmt::format("process-{}", id.number);
  const auto print = [&shared, identity](model::severity, int, std::string_view line) {
    shared.trace("{} logs: {}", identity, line);
  };
  const auto log = shared.is_traced ? model::logger{print, 3} : model::logger{};

  auto& [runtime, client, lease, cluster, scheduler] = *actors_;
  actors_->set_clock(loop_->now());
  client =
    std::make_shared<apiclient::client>(apiclient::endpoint{.tls = false, .host = "localhost", .port = "80"},
                                        apiclient::client_options{.log = log}, std::move(loop));
  const actors::api_access access{client, profiles->decoding, log, shared.roll.below(1'000'000)};
  actors::scheduler_settings settings{.profiles = profiles, .identity = identity, .log = log};
  if (shared.has_election) {
    const config::leader_election times;
    settings.election = {identity, times};
    lease = actors::spawn_api_lease(runtime.system, access,
                                    {times.resource_namespace, times.resource_name, "default-scheduler"});
  }
  cluster = actors::spawn_api_cluster(runtime.system, access, identity);
  scheduler = actors::spawn_scheduler(runtime.system, settings, cluster, lease, {});
  scheduler->attach_functor([this] { has_ended_ = true; });
}

scheduler_process::~scheduler_process() {
  loop_->stop();
  caf::anon_send_exit(actors_->scheduler, caf::exit_reason::kill);
  caf::anon_send_exit(actors_->cluster, caf::exit_reason::kill);
  if (actors_->lease)
    caf::anon_send_exit(actors_->lease, caf::exit_reason::kill);
  actors_->runtime.actors.run();
  actors_->clock().cancel_all();
}

model::duration scheduler_process::due_at() const {
  const auto now = scene_->time.now();
  const auto& timers = actors_->clock().schedule();
  const auto actors_due = actors_->runtime.actors.has_job() ? now
                          : timers.empty()                  ? timeline::never
                                                            : now + (timers.begin()->first - loop_->now());
  return std::max({now, frozen_until_, std::min(actors_due, loop_->due_at())});
}

void scheduler_process::run() {
  constexpr int most_steps_at_one_time = 100'000;
  for (int steps = 0; !has_ended_ && due_at() <= scene_->time.now(); ++steps) {
    require(steps < most_steps_at_one_time, "there is no hot loop", "a process never rests");
    actors_->set_clock(loop_->now());
    if (!(scene_->roll.one_in(4) && loop_->run_round()) && !actors_->runtime.step(scene_->roll.below(100)))
      loop_->run_round();
    if (steps_before_freezing_ && --*steps_before_freezing_ < 0) {
      steps_before_freezing_.reset();
      frozen_until_ = scene_->time.now() + freezes_for_;
    }
  }
}

void scheduler_process::freeze(model::duration span) {
  steps_before_freezing_ = scene_->roll.below(30);
  freezes_for_ = span;
}

void scheduler_process::shut_down() {
  caf::anon_send(actors_->scheduler, messages::shut_down{});
}

} // namespace usher::test
