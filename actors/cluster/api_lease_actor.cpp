#include "usher/actors/cluster/api_lease_actor.hpp"

#include "usher/actors/informer/feed.hpp"
#include "usher/actors/shell.hpp"

namespace usher::actors {
namespace {

using namespace messages;
using namespace std::chrono_literals;
using apiclient::freshness;

using whole_keeper = lease_actor::extend<caf::reacts_to<feed_piece>, caf::reacts_to<feed_due>>;

/// Notes the last holder in a piece of the watch.
struct holder_listener final : apiclient::object_listener {
  std::optional<std::string> holder;

  void list_started() override {}
  void list_finished() override {}
  void stored(const model::field& object) override { holder = object["spec"]["holderIdentity"].string(); }
  void deleted(const model::field& /*object*/) override { holder = ""; }
  void garbled(std::string_view /*problem*/) override {}
};

struct keeper_state {
  static inline const char* name = "usher.api-lease";
  std::optional<feed<whole_keeper>> source;
  lease_listener listener;
  bool was_refused = false;
};

lease_reply reply_from(model::write_result result, const std::string& body) {
  try {
    model::json_parser parser;
    auto lease = result.succeeded() ? decode_lease(parser.parse_leniently(body)) : model::lease{};
    return {std::move(result), std::move(lease)};
  } catch (const model::input_error& error) {
    return {{0, error.what()}};
  }
}

/// The reply waits for the Event, or a process that is stopping would never write that.
void submit(apiclient::client& client, const apiclient::lease_requests& lease,
            const submit_lease_request& order) {
  const auto& [write, limit, event] = order.request;
  const auto on_result = [&client, lease, order](model::write_result result, const std::string& body) {
    const auto reply = reply_from(std::move(result), body);
    const auto answer = [reply, listener = order.reply_to](const auto&...) {
      caf::anon_send(listener, reply);
    };
    if (!reply.result.succeeded() || order.request.event.empty()) {
      answer();
      return;
    }
    const bool is_last = reply.lease.spec.holder.empty();
    client.send({.request = lease.event(reply.lease, order.request.event, std::chrono::system_clock::now()),
                 .lane = apiclient::lane::express,
                 .on_result = is_last ? apiclient::result_handler{answer} : [](const auto&...) {},
                 .limit = order.request.limit});
    if (!is_last)
      answer();
  };
  const apiclient::job work{.request = write ? lease.write(*write) : lease.read(),
                            .lane = apiclient::lane::express,
                            .on_result = on_result,
                            .limit = limit};
  if (write && write->spec.holder.empty()) // The successor begins at once, so no eviction may land later.
    client.stop_writing([&client, work] { client.send(work); });
  else
    client.send(work);
}

whole_keeper::behavior_type serve_lease(whole_keeper::stateful_pointer<keeper_state> self,
                                        const api_access& access, const apiclient::lease_requests& lease) {
  log_exceptions(self, access.log);
  auto& source = self->state.source.emplace(self, access, lease.as_collection());
  return {
    [client = access.client, lease](const submit_lease_request& order) { submit(*client, lease, order); },
    [self, &source, client = access.client](const watch_lease& request) {
      client->report_slow_writes([mail = mail_slot<slow_writes_sink>{request.on_slow_writes.address()}] {
        mail(slow_writes{apiclient::full_write_time});
      });
      self->state.listener = request.listener;
      source.start(freshness::cached);
    },
    [self, &source, log = access.log](const feed_piece& piece) {
      if (piece.response.status == 403) { // kube-scheduler needs no such right, so a role may well lack it.
        if (!std::exchange(self->state.was_refused, true))
          log.info(0, "the Lease may not be watched, so a standby learns of its release only by polling");
        source.start(freshness::cached, 1min);
        return;
      }
      holder_listener seen;
      source.receive(piece, seen)();
      if (seen.holder)
        self->send(self->state.listener, lease_changed{std::move(*seen.holder)});
    },
    [&source](feed_due due) { source.receive(due); },
  };
}

} // namespace

lease_actor spawn_api_lease(caf::actor_system& system, const api_access& access,
                            const apiclient::lease_requests& lease, bool has_own_thread) {
  check_access(access);
  if (has_own_thread)
    return system.spawn<caf::detached>(serve_lease, access, lease);
  return system.spawn(serve_lease, access, lease);
}

} // namespace usher::actors
