#include "usher/actors/informer/informer_group.hpp"

#include "usher/actors/shell.hpp"

namespace usher::actors {
namespace {

using namespace messages;

using group_actor = informer_actor::extend_with<kinds_sink>;

struct group_state {
  static inline const char* name = "usher.informer-group";
  std::vector<informer_actor> informers;
  model::resource_set covered; ///< Their kinds, and the dependants of those.
  bool is_catching_up = false;
};

group_actor::behavior_type serve_group(group_actor::stateful_pointer<group_state> self,
                                       const api_access& access, const subscribe& request) {
  log_exceptions(self, access.log);
  const auto watch = [self, access, sink = request.sink](const model::kind_table& kinds) {
    for (const auto& kind : kinds.all()) {
      if (self->state.covered.contains(kind.id))
        continue;
      self->state.covered.set(kind.id);
      model::kind_list dependants; // Their numbers are higher, so the loop has yet to come to them.
      for (const auto& each : kinds.all())
        if (each.served_with == kind.id && each.options.need == model::presence::optional)
          self->state.covered.set(dependants.emplace_back(each).id);
      const auto& informer =
        self->state.informers.emplace_back(spawn_informer(self->system(), access, kind, sink, dependants));
      self->link_to(informer);
      if (self->state.is_catching_up) // The subscriber now counts only the lists that follow a `catch_up`.
        self->send(informer, catch_up{});
    }
  };
  watch(access.decoding.kinds);
  if (request.kinds)
    self->send(request.kinds, follow_kinds{group_actor{self}});
  return {
    [self](catch_up order) {
      self->state.is_catching_up = true;
      for (const auto& informer : self->state.informers)
        self->send(informer, order);
    },
    [watch](const kinds_needed& news) { watch(news.kinds); },
  };
}

} // namespace

informer_actor spawn_informer_group(caf::actor_system& system, const api_access& access,
                                    const subscribe& request) {
  return system.spawn(serve_group, access, request);
}

} // namespace usher::actors
