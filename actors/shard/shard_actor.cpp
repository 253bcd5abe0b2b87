#include "usher/actors/shard/engine.hpp"
#include "usher/actors/shell.hpp"
#include "usher/actors/spawn.hpp"

namespace usher::actors {
namespace {

using namespace messages;

struct shard_state {
  static inline const char* name = "usher.shard";
  std::optional<actors::engine> engine;
};

shard_actor::behavior_type serve_shard(shard_actor::stateful_pointer<shard_state> self,
                                       const scheduler_settings& settings) {
  log_exceptions(self, settings.log);
  auto& shard = self->state.engine.emplace(settings.profiles, settings.engine, clock_of(self));
  return {[&shard](const shard_request& request) { return shard.handle(request); }};
}

} // namespace

shard_actor spawn_shard(caf::actor_system& system, const scheduler_settings& settings, std::size_t index) {
  if (settings.has_shard_threads && index > 0)
    return system.spawn<caf::detached>(serve_shard, settings);
  return system.spawn(serve_shard, settings);
}

} // namespace usher::actors
