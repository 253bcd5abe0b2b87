#include "usher/actors/queue/queue_actor.hpp"

#include "usher/actors/queue/scheduling_queue.hpp"
#include "usher/actors/shell.hpp"

namespace usher::actors {
namespace {

using namespace messages;

struct queue_state {
  static inline const char* name = "usher.queue";
  std::optional<scheduling_queue> queue;
  std::optional<alarm_clock> clock;
};

queue_actor::behavior_type serve_queue(queue_actor::stateful_pointer<queue_state> self,
                                       const scheduler_settings& settings,
                                       const coordinator_actor& coordinator) {
  log_exceptions(self, settings.log);
  auto tuning = settings.queue;
  if (!settings.policy.has_timers) { // Or a pod that was woken would never have its turn.
    tuning.pop_from_backoff = true;
    tuning.early_failure_cost = {};
  }
  auto& queue = self->state.queue.emplace(settings.profiles, tuning);
  auto& clock = self->state.clock.emplace(self, settings.policy);
  return {
    [&queue, &clock](queue_request& request) {
      auto reply = queue.exchange(std::move(request), clock.now());
      clock.ring_at(queue.next_deadline());
      return reply;
    },
    [self, &queue](measure) { return with_mailbox(self, queue.measure()); },
    [self, &queue, &clock, coordinator](tick) {
      const bool had_ready = queue.has_ready();
      queue.advance(clock.now());
      clock.ring_at(queue.next_deadline());
      if (queue.has_ready() && !had_ready)
        self->send(coordinator, pods_ready{});
    },
  };
}

} // namespace

queue_actor spawn_queue(caf::actor_system& system, const scheduler_settings& settings,
                        const coordinator_actor& coordinator) {
  return system.spawn(serve_queue, settings, coordinator);
}

} // namespace usher::actors
