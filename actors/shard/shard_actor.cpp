#include "usher/actors/shard/shard_actor.hpp"

#include "usher/actors/shard/shard_tally.hpp"
#include "usher/actors/shell.hpp"
#include "usher/scheduling/engine/engine.hpp"

namespace usher::actors {
namespace {

using namespace messages;

struct shard_state {
  static inline const char* name = "usher.shard";
  std::optional<scheduling::engine> engine;
  shard_tally tally;
};

shard_actor::behavior_type serve_shard(shard_actor::stateful_pointer<shard_state> self,
                                       const shard_settings& settings) {
  log_exceptions(self, settings.log);
  auto& shard = self->state.engine.emplace(settings.profiles, settings.engine, clock_of(self));
  return {
    [self, &shard](const scheduling::shard_request& request) {
      auto reply = shard.handle(request);
      self->state.tally.note(reply);
      return reply;
    },
    [self, name = std::to_string(settings.index)](measure) {
      model::readings result;
      self->state.tally.add_to(result, name);
      return result;
    },
  };
}

} // namespace

shard_actor spawn_shard(caf::actor_system& system, const shard_settings& settings) {
  if (settings.has_own_thread)
    return system.spawn<caf::detached>(serve_shard, settings);
  return system.spawn(serve_shard, settings);
}

} // namespace usher::actors
