#include "usher/actors/elector/elector_actor.hpp"

#include "usher/actors/elector/election.hpp"
#include "usher/actors/settings_check.hpp"
#include "usher/actors/shell.hpp"

namespace usher::actors {
namespace {

using namespace messages;

struct elector_state {
  static inline const char* name = "usher.elector";
  std::optional<actors::election> election;
  std::optional<alarm_clock> clock;
  lease_actor keeper;
  leadership_sink sink;
};

using self_pointer = elector_actor::stateful_pointer<elector_state>;

void flush(self_pointer self) {
  auto& [contest, clock, keeper, sink] = self->state;
  auto [request, news] = contest->advance(std::chrono::system_clock::now(), clock->now());
  if (news)
    self->send(sink, *news);
  if (request)
    self->send(keeper, submit_lease_request{std::move(*request), elector_actor{self}});
  clock->ring_at(contest->next_deadline());
}

elector_actor::behavior_type serve_elector(self_pointer self, const election_settings& settings,
                                           const model::logger& log, const lease_actor& keeper,
                                           const leadership_sink& sink) {
  log_exceptions(self, log);
  self->state = {election{settings, log}, alarm_clock{self}, keeper, sink};
  self->send(keeper, watch_lease{elector_actor{self}, elector_actor{self}});
  flush(self);
  return {
    [self](lease_reply& reply) {
      self->state.election->receive(std::move(reply), self->state.clock->now());
      flush(self);
    },
    [self](const lease_changed& nudge) {
      self->state.election->receive(nudge);
      flush(self);
    },
    [self](slow_writes news) {
      self->state.election->receive(news, self->state.clock->now());
      flush(self);
    },
    [self](confirm_alive news) {
      self->state.election->receive(news, self->state.clock->now());
      flush(self);
    },
    [self](contend) {
      self->state.election->contend();
      flush(self);
    },
    [self](resign order) {
      self->state.election->resign(order.handover);
      flush(self);
    },
    [self](tick) { flush(self); },
  };
}

} // namespace

elector_actor spawn_elector(caf::actor_system& system, const election_settings& settings,
                            const model::logger& log, const lease_actor& keeper,
                            const leadership_sink& sink) {
  check_settings(settings, static_cast<bool>(keeper));
  if (settings.has_own_thread)
    return system.spawn<caf::detached>(serve_elector, settings, log, keeper, sink);
  return system.spawn(serve_elector, settings, log, keeper, sink);
}

} // namespace usher::actors
