#include "usher/actors/reporter/reporter_actor.hpp"

#include "usher/actors/reporter/reporter.hpp"
#include "usher/actors/shell.hpp"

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
  auto& writer = self->state.reporter.emplace(settings.log, settings.policy.has_timers);
  auto& clock = self->state.clock.emplace(self, settings.policy);
  const auto flush = [self, &writer, &clock, cluster] {
    if (auto writes = writer.advance(clock.now()); !writes.empty())
      self->send(cluster, submit_writes{std::move(writes), reporter_actor{self}});
    clock.ring_at(writer.next_deadline());
    if (writer.is_idle())
      self->state.waiters.release();
  };
  return {
    [self, &writer, &clock, flush, coordinator](const writes_finished& finished) {
      if (auto ended = writer.receive(finished, std::chrono::system_clock::now(), clock.now());
          !ended.empty())
        self->send(coordinator, std::move(ended));
      flush();
    },
    [&writer, &clock, flush](reports& batch) {
      writer.receive(std::move(batch), std::chrono::system_clock::now(), clock.now());
      flush();
      return reports_taken{};
    },
    [self, flush](await_idle) {
      auto promise = self->state.waiters.add(self);
      flush();
      return promise;
    },
    [self, &writer](measure) { return with_mailbox(self, writer.measure()); },
    [flush](tick) { flush(); },
  };
}

} // namespace

reporter_actor spawn_reporter(caf::actor_system& system, const scheduler_settings& settings,
                              const coordinator_actor& coordinator, const cluster_actor& cluster) {
  return system.spawn(serve_reporter, settings, coordinator, cluster);
}

} // namespace usher::actors
