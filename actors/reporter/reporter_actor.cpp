#include "usher/actors/reporter/reporter.hpp"
#include "usher/actors/shell.hpp"
#include "usher/actors/spawn.hpp"

namespace usher::actors {
namespace {

using namespace messages;

struct reporter_state {
  static inline const char* name = "usher.reporter";
  std::optional<actors::reporter> reporter;
  std::optional<alarm_clock> clock;
  idle_waiters waiters;
};

reporter_actor::behavior_type serve_reporter(reporter_actor::stateful_pointer<reporter_state> self,
                                             const scheduler_settings& settings,
                                             const coordinator_actor& coordinator,
                                             const cluster_actor& cluster) {
  log_exceptions(self, settings.log);
  auto& desk = self->state.reporter.emplace(settings.log, !settings.time_stands_still);
  auto& clock = self->state.clock.emplace(self, settings.time_stands_still);
  const auto flush = [self, &desk, &clock, cluster] {
    if (auto writes = desk.advance(clock.now()); !writes.empty())
      self->send(cluster, submit_writes{std::move(writes), reporter_actor{self}});
    clock.ring_at(desk.next_deadline());
    if (desk.is_idle())
      self->state.waiters.release();
  };
  return {
    [self, &desk, &clock, flush, coordinator](const writes_finished& finished) {
      if (auto ended = desk.receive(finished, std::chrono::system_clock::now(), clock.now()); !ended.empty())
        self->send(coordinator, std::move(ended));
      flush();
    },
    [&desk, &clock, flush](reports& batch) {
      desk.receive(std::move(batch), std::chrono::system_clock::now(), clock.now());
      flush();
      return reports_taken{};
    },
    [self, flush](await_idle) {
      auto promise = self->state.waiters.add(self);
      flush();
      return promise;
    },
    [self, &desk](measure) { return with_mailbox(self, desk.measure()); },
    [flush](tick) { flush(); },
  };
}

} // namespace

reporter_actor spawn_reporter(caf::actor_system& system, const scheduler_settings& settings,
                              const coordinator_actor& coordinator, const cluster_actor& cluster) {
  return system.spawn(serve_reporter, settings, coordinator, cluster);
}

} // namespace usher::actors
