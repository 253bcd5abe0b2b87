// What a host does with the library, rightly and wrongly, in an actor system with real threads.

#include "usher/actors/cluster/api_cluster_actor.hpp"
#include "usher/actors/cluster/api_lease_actor.hpp"
#include "usher/actors/cluster/memory_cluster_actor.hpp"
#include "usher/actors/scheduler.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scoped_actor.hpp>

namespace usher::test::hosts_suite {
namespace {

using namespace messages;

struct threads : caf::actor_system_config {
  threads() { set("scheduler.max-threads", 4); }
};

class host {
public:
  host() { edit({.nodes = {a_node{"n1"}.offers("pods: 100000")}}); }
  host(const host&) = delete;
  host& operator=(const host&) = delete;
  ~host() { // NOLINT(bugprone-exception-escape): it throws only if memory has run out.
    self->send_exit(scheduler, caf::exit_reason::user_shutdown);
    self->send_exit(cluster, caf::exit_reason::user_shutdown);
  }

  void start() { scheduler = actors::spawn_scheduler(system, actors::settings_for({}), cluster); }
  void stop() const {
    self->send(scheduler, shut_down{});
    self->wait_for(scheduler);
  }
  void edit(edit_cluster edits) const { self->send(cluster, std::move(edits)); }

  /// Asks the scheduler alone, so that nothing but `await_idle` waits for the cluster.
  std::size_t bound_once_idle() const {
    std::size_t bound = 0;
    const auto fail = [](const caf::error&) { CHECK(false); };
    self->request(scheduler, caf::infinite, await_idle{}).receive([](idle) {}, fail);
    self->request(scheduler, caf::infinite, list_pods{})
      .receive(
        [&](const pod_list& all) {
          bound = std::ranges::count_if(all.pods, [](const auto& pod) { return !pod->awaits_node(); });
        },
        fail);
    return bound;
  }

  template <class Actor, class Message>
  std::string error_for(const Actor& receiver, Message message) {
    std::string problem = "accepted";
    self->request(receiver, caf::infinite, std::move(message))
      .receive([] {}, [&](const caf::error& error) { problem = system.render(error); });
    return problem;
  }

  threads config;
  caf::actor_system system{config};
  caf::scoped_actor self{system};
  memory_cluster_actor cluster = actors::spawn_memory_cluster(system, {});
  scheduler_actor scheduler;
};

std::vector<model::pod_ptr> pods_from(std::size_t first, std::size_t count) {
  std::vector<model::pod_ptr> pods;
  for (auto number = first; number < first + count; ++number) {
    const auto name = "p" + std::to_string(number);
    pods.push_back(std::make_shared<const model::pod>(model::pod{.name = name, .uid = name}));
  }
  return pods;
}

} // namespace

TEST(await_idle sees every edit that was sent before it) {
  host here;
  here.start();
  std::size_t sent = 0;
  for (int round = 0; round < 300; ++round) {
    const std::size_t count = round % 100 == 99 ? 2500 : 1; // Some take several batches.
    here.edit({.pods = pods_from(sent, count)});
    sent += count;
    if (!CHECK_EQUAL(here.bound_once_idle(), sent))
      return;
  }
}

TEST(one scheduler after another serves a memory cluster) {
  host here;
  for (std::size_t round = 1; round <= 5; ++round) {
    here.edit({.pods = pods_from(round * 1500, 1500)});
    here.start();
    CHECK_EQUAL(here.bound_once_idle(), round * 1500);
    here.stop();
  }
}

TEST(a reconfigure that gives only profiles stops nothing and one without is refused) {
  host here;
  here.start();
  CHECK_CONTAINS(here.error_for(here.scheduler, reconfigure{}), "has no profiles");
  CHECK_EQUAL(here.error_for(here.scheduler, reconfigure{.profiles = profile_of()}), "accepted");
  here.edit({.pods = pods_from(0, 200)});
  CHECK_EQUAL(here.bound_once_idle(), 200);
}

TEST(a memory cluster gives a pod its uid and refuses a null) {
  host here;
  here.start();
  CHECK_CONTAINS(here.error_for(here.cluster, edit_cluster{.pods = {nullptr}}), "has a null");
  for (const auto* name : {"a", "b"})
    here.edit({.pods = {std::make_shared<const model::pod>(model::pod{.name = name})}});
  CHECK_EQUAL(here.bound_once_idle(), 2);
}

TEST(settings with which nothing would be scheduled are refused) {
  host here;
  const auto refusal_with = [&](auto change) {
    auto settings = actors::settings_for({});
    change(settings);
    return refusal_of([&] { here.scheduler = actors::spawn_scheduler(here.system, settings, here.cluster); });
  };
  CHECK_CONTAINS(refusal_with([](auto& settings) { settings = {}; }), "settings.profiles");
  CHECK_CONTAINS(refusal_with([](auto& settings) { settings.shards = 0; }), "settings.shards");
  CHECK_CONTAINS(refusal_with([](auto& settings) { settings.bind_window = 0; }), "settings.bind_window");
  CHECK_CONTAINS(refusal_with([](auto& settings) { settings.workers = {"w:1"}; }), "settings.workers");
  CHECK_CONTAINS(refusal_with([](auto& settings) { settings.election.emplace(); }), "spawn_api_lease");
  CHECK_CONTAINS(refusal_of([&] { actors::spawn_scheduler(here.system, actors::settings_for({}), {}); }),
                 "cluster actor is null");
  CHECK_CONTAINS(refusal_of([&] { actors::spawn_api_cluster(here.system, {}, "host"); }), "no client");
  CHECK_CONTAINS(refusal_of([&] {
                   actors::spawn_api_lease(here.system, {}, {"default", "a", "a"});
                 }),
                 "no client");
}

} // namespace usher::test::hosts_suite
