#include "usher/actors/shadow/shadow_actor.hpp"

#include "usher/actors/shadow/shadow.hpp"
#include "usher/actors/shadow/summary.hpp"
#include "usher/actors/shell.hpp"

#include <caf/actor_system.hpp>
#include <caf/typed_event_based_actor.hpp>

namespace usher::actors {

namespace {

using namespace messages;

constexpr auto between_summaries = 1min;

using whole_shadow = scheduler_actor::extend_with<change_sink, kinds_source>::extend<caf::reacts_to<tick>>;

struct shadow_state {
  static inline const char* name = "usher.shadow";
  std::optional<actors::shadow> shadow;
  std::optional<alarm_clock> clock;
  kinds_sink kinds_follower;
  model::instant summary_due_at;
  std::vector<std::string> last_summary = summary_of({});
};

void attend(shadow_state& state, const model::logger& log) {
  state.shadow->settle();
  if (state.clock->now() >= state.summary_due_at) {
    state.summary_due_at = state.clock->now() + between_summaries;
    if (auto lines = summary_of(state.shadow->tally()); lines != state.last_summary)
      for (const auto& line : state.last_summary = std::move(lines))
        log.info(0, "{}", line);
  }
  state.clock->ring_at(
    std::min(state.summary_due_at, state.shadow->next_deadline().value_or(state.summary_due_at)));
}

whole_shadow::behavior_type serve_shadow(whole_shadow::stateful_pointer<shadow_state> self,
                                         const scheduler_settings& settings, model::duration window,
                                         const cluster_actor& cluster) {
  log_exceptions(self, settings.log);
  auto& judge = self->state.shadow.emplace(settings.profiles, window, clock_of(self), settings.log);
  self->state.clock.emplace(self);
  self->monitor(cluster);
  self->set_down_handler([self](const caf::down_msg&) { self->quit(caf::sec::runtime_error); });
  self->send(cluster, model::write_permit::none());
  self->send(cluster, subscribe{whole_shadow{self}, whole_shadow{self}});
  self->state.clock->ring_at(judge.next_deadline());
  const auto tell_kinds = [self, &judge] {
    if (self->state.kinds_follower)
      self->send(self->state.kinds_follower, kinds_needed{judge.kinds()});
  };
  return {
    [self, &judge, log = settings.log](const cluster_changes& batch) {
      judge.receive(batch);
      attend(self->state, log);
      return changes_applied{};
    },
    [self, log = settings.log](tick) { attend(self->state, log); },
    [self, &judge, tell_kinds](const reconfigure& config) {
      judge.adopt(config.profiles);
      self->state.clock->ring_at(judge.next_deadline());
      tell_kinds();
    },
    [self, tell_kinds](const follow_kinds& request) {
      self->state.kinds_follower = request.sink;
      tell_kinds();
    },
    [&judge](const take_snapshot& wanted) { return judge.snapshot(wanted); },
    [self, &judge](measure) { return with_mailbox(self, judge.measure()); },
    [&judge](check_health) { return judge.health(); },
    [self](shut_down) { self->quit(); },
    // It decides nothing, and leaves the metrics of pods to the scheduler that does.
    [](list_pods) { return pod_list{}; },
    [](await_idle) { return idle{}; },
    [](const plugins::wait_signal&) {},
    [](const plugins::activation&) {},
    [](const follow_decisions&) {},
  };
}

} // namespace

scheduler_actor spawn_shadow(caf::actor_system& system, const scheduler_settings& settings,
                             model::duration window, const cluster_actor& cluster) {
  return system.spawn(serve_shadow, settings, window, cluster);
}

} // namespace usher::actors
