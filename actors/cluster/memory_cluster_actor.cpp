#include "usher/actors/cluster/memory_cluster_actor.hpp"

#include "usher/actors/cluster/memory_cluster.hpp"
#include "usher/actors/shell.hpp"

namespace usher::actors {
namespace {

using namespace messages;

struct memory_cluster_state {
  static inline const char* name = "usher.memory-cluster";
  memory_cluster cluster;
  model::write_permit permit;
  change_sink sink;
  bool awaiting_sink = false;
  std::vector<std::pair<list_contents, caf::typed_response_promise<cluster_contents>>> contents_requests;
};

using self_pointer = memory_cluster_actor::stateful_pointer<memory_cluster_state>;

bool has_null(const auto& objects) {
  return std::ranges::find(objects, nullptr) != objects.end();
}

void flush(self_pointer self) {
  auto& state = self->state;
  if (state.awaiting_sink)
    return;
  if (auto batch = state.sink ? state.cluster.take_changes() : std::nullopt) {
    state.awaiting_sink = true;
    const auto go_on = [self](changes_applied) {
      self->state.awaiting_sink = false;
      flush(self);
    };
    self->request(state.sink, caf::infinite, std::move(*batch))
      .then(go_on, [self, go_on, asked = state.sink](caf::error&) {
        if (self->state.sink == asked)
          self->state.sink = nullptr;
        go_on({});
      });
    return;
  }
  for (auto& [request, promise] : std::exchange(state.contents_requests, {}))
    promise.deliver(request.only_news ? state.cluster.take_news() : state.cluster.contents());
}

memory_cluster_actor::behavior_type serve_memory_cluster(self_pointer self, const model::logger& log) {
  log_exceptions(self, log);
  return {
    [self](const subscribe& request) {
      self->state.sink = request.sink;
      self->state.cluster.start_over();
      flush(self);
    },
    [self](const submit_writes& request) {
      writes_finished finished;
      const auto now = self->clock().now();
      for (const auto& [ticket, write] : request.writes)
        finished.results.push_back(
          {ticket, self->state.permit.allows(std::holds_alternative<model::record_event>(write), now)
                     ? self->state.cluster.apply(write)
                     : model::write_result::without_permit()});
      self->send(request.reply_to, std::move(finished));
      flush(self);
    },
    [self](catch_up) {
      self->state.cluster.catch_up();
      flush(self);
    },
    [self](model::write_permit permit) { self->state.permit = permit; },
    [self, log](const edit_cluster& edits) -> caf::result<void> {
      if (has_null(edits.nodes) || has_null(edits.pods) || has_null(edits.objects))
        return refuse(log, "edit_cluster has a null node, pod or object, so none of it is applied");
      self->state.cluster.edit(edits);
      flush(self);
      return caf::unit;
    },
    [self](list_contents request) {
      auto promise = self->make_response_promise<cluster_contents>();
      self->state.contents_requests.emplace_back(request, promise);
      flush(self);
      return promise;
    },
  };
}

} // namespace

memory_cluster_actor spawn_memory_cluster(caf::actor_system& system, const model::logger& log) {
  return system.spawn(serve_memory_cluster, log);
}

} // namespace usher::actors
