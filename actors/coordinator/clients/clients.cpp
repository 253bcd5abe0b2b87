#include "usher/actors/coordinator/clients/clients.hpp"

namespace usher::actors {

clients::clients(const scheduler_settings& settings, const model::clock& clock)
  : cache(settings.profiles), meter(clock, *settings.profiles), queue(clock),
    shards(cache.nodes(), meter, settings.profiles->decoding.kinds, settings.shards, settings.adapts_shards,
           settings.log),
    bindings(settings.bind_window), reporter(clock, settings.log, settings.policy.writes_events),
    history(settings.policy.keeps_decisions) {}

void clients::publish_changes() {
  for (auto& each : cache.take_changes()) {
    shards.tell(each.change);
    if (const auto* object = std::get_if<plugins::object_change>(&each.change)) {
      bindings.reviews().object_changed(object->key());
      const auto& kinds = cache.profiles()->decoding.kinds;
      if (!kinds.wakes_pods(object->key().kind) && !kinds.is_in_queue(object->key().kind))
        continue;
    }
    if (std::holds_alternative<plugins::pending_change>(each.change) || plugins::event_of(each.change) != 0)
      queue.tell(std::move(each));
  }
  bindings.signal(bindings.reviews().run(cache.nodes()));
}

void clients::carry_out(plugins::effects&& asked) {
  reporter.write(std::move(asked.writes));
  bindings.signal(std::move(asked.signals));
}

} // namespace usher::actors
