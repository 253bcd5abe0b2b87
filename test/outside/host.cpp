// A host on a real API server: host KUBECONFIG. It uses an elector and an informer by themselves, and then a
// scheduler, until that has bound one pod.
#include "usher/actors/cluster/api_cluster_actor.hpp"
#include "usher/actors/cluster/api_lease_actor.hpp"
#include "usher/actors/elector/elector_actor.hpp"
#include "usher/actors/scheduler.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scoped_actor.hpp>
#include <fmt/core.h>

#include <cstdio>

namespace {

using namespace usher;
using namespace usher::messages;

void end(const auto&... each) {
  (caf::anon_send_exit(each, caf::exit_reason::user_shutdown), ...);
}

void elect(caf::actor_system& system, const actors::api_access& access) {
  const caf::scoped_actor self{system};
  const auto lease = spawn_api_lease(system, access, {"default", "host", "host"});
  const auto elector = actors::spawn_elector(system, {.identity = "the-host"}, access.log, lease,
                                             caf::actor_cast<leadership_sink>(self));
  const auto await = [&](standing wanted) {
    for (bool is_so = false; !is_so;)
      self->receive([&](const leadership& news) { is_so = news.standing == wanted; });
  };
  self->send(elector, contend{});
  await(standing::leading);
  std::puts("leading");
  self->send(elector, resign{});
  await(standing::resigned);
  end(elector, lease);
}

void list_nodes(caf::actor_system& system, const actors::api_access& access) {
  const caf::scoped_actor self{system};
  const auto informer =
    spawn_informer(system, access, model::resource::nodes, caf::actor_cast<change_sink>(self));
  for (bool is_listed = false; !is_listed;) {
    self->receive([&](const cluster_changes& batch) {
      for (const auto& each : batch.updates)
        fmt::print("node {}\n", std::get<model::update<model::node>>(each).latest().name);
      is_listed = batch.listed.any();
      return changes_applied{};
    });
  }
  end(informer);
}

void schedule(caf::actor_system& system, const actors::api_access& access,
              const actors::scheduler_settings& settings) {
  const caf::scoped_actor self{system};
  const auto cluster = spawn_api_cluster(system, access, "host");
  const auto scheduler =
    spawn_scheduler(system, settings, cluster, {}, {}, caf::actor_cast<decision_sink>(self));
  self->receive([](const decisions& news) {
    fmt::print("{} on {}\n", news.reports.front().pod->name, news.reports.front().node);
    return decisions_taken{};
  });
  self->send(scheduler, shut_down{});
  self->wait_for(scheduler);
  end(cluster);
}

} // namespace

int main(int argc, char** argv) try {
  caf::actor_system_config config;
  caf::actor_system system{config};
  const auto settings = actors::settings_for({});
  const actors::api_access access{std::make_shared<apiclient::client>(
                                    apiclient::load_kubeconfig(argv[argc - 1]), apiclient::client_options{}),
                                  settings.profiles->decoding};
  elect(system, access);
  list_nodes(system, access);
  schedule(system, access, settings);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
