#include "usher/actors/informer/informer_actor.hpp"

#include "usher/actors/informer/mirror.hpp"
#include "usher/actors/shell.hpp"

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::apiclient::response)

namespace usher::actors {
namespace {

using namespace messages;

using informer_actor = caf::typed_actor<
  // The next piece of the answer, from the client's thread.
  caf::reacts_to<apiclient::response>,
  // The next list or watch is due.
  caf::reacts_to<tick>>;

struct informer_state {
  static inline const char* name = "usher.informer";
  std::shared_ptr<apiclient::client> client;
  std::unique_ptr<apiclient::stream> stream;
  std::unique_ptr<apiclient::list_watch> source;
  std::unique_ptr<actors::mirror> mirror;
};

std::unique_ptr<apiclient::list_watch> source_of(model::resource kind, const model::logger& log) {
  const auto& [api_version, name, plural] = names_of(kind);
  const bool pods = kind == model::resource::pods;
  return std::make_unique<apiclient::list_watch>(
    apiclient::collection{fmt::format("/{}/{}/{}", api_version == "v1" ? "api" : "apis", api_version, plural),
                          pods ? "status.phase!=Succeeded,status.phase!=Failed" : "",
                          !pods && kind != model::resource::nodes},
    log, std::random_device{}());
}

informer_actor::behavior_type serve_informer(informer_actor::stateful_pointer<informer_state> self,
                                             const api_access& access, model::resource kind,
                                             const change_sink& sink) {
  log_exceptions(self, access.log);
  self->state = {access.client,
                 access.client->open_stream([handle = informer_actor{self}](apiclient::response piece) {
                   caf::anon_send(handle, std::move(piece));
                 }),
                 source_of(kind, access.log), mirror::of(kind, access.rules, access.log)};
  self->send(informer_actor{self}, tick{});
  return {
    [self, sink](const apiclient::response& piece) {
      const auto delay = self->state.source->consume(piece, *self->state.mirror, self->clock().now());
      const auto go_on = [self, delay](changes_applied) {
        if (delay)
          self->delayed_send(informer_actor{self}, *delay, tick{});
        else
          self->state.stream->resume();
      };
      if (auto changes = self->state.mirror->take_changes(); changes.updates.empty() && changes.listed.none())
        go_on({});
      else
        self->request(sink, caf::infinite, std::move(changes)).then(go_on, leave_to_supervisor);
    },
    [self](tick) { self->state.stream->get(self->state.source->next_target(self->clock().now())); },
  };
}

} // namespace

caf::actor spawn_informer(caf::actor_system& system, const api_access& access, model::resource kind,
                          const change_sink& sink) {
  return caf::actor_cast<caf::actor>(system.spawn(serve_informer, access, kind, sink));
}

} // namespace usher::actors
