// How the coordinator takes pods from the queue to the binder, and what it records on the way.

#include "usher/model/objects/group_membership.hpp"
#include "usher/test/support/coordinator_bench.hpp"

#include <fmt/core.h>

#include <numeric>

namespace usher::test::coordinator_suite {

using namespace std::chrono_literals;
using messages::binding_status;
namespace metrics = model::metrics;

TEST(a standby schedules nothing until it leads) {
  coordinator_bench here;
  here.put(a_pod{"web"});
  CHECK(here.started.empty());
  CHECK(here.coordinator.pods().pods.empty());
  here.lead();
  CHECK_EQUAL(here.placements(), {"web:n1"});
  CHECK(!here.coordinator.is_idle());
  here.answer(0, binding_status::bound);
  CHECK_EQUAL(here.events, {"Successfully assigned default/web to n1"});
  CHECK(here.coordinator.is_idle());
}

TEST(a leader whose pods lag schedules none and says which one waits) {
  coordinator_bench here;
  strings told;
  here.coordinator.receive(messages::cluster_changes{
    .begins_lag = [&](const model::pod_ptr& pod) { told.push_back(pod ? pod->name : "none"); }});
  const auto first = a_pod{"first"}.decoded();
  here.put(first);
  CHECK_EQUAL(told, {});
  here.lead();
  here.put(a_pod{"first"}.on("n1").decoded(), first);
  here.put(a_pod{"second"});
  here.put(a_pod{"third"});
  CHECK_EQUAL(told, {"first", "none", "second"});
  CHECK(here.started.empty() && !here.coordinator.is_idle() && !here.coordinator.handover());
  here.coordinator.receive(messages::cluster_changes{.ends_lag = true});
  here.settle();
  CHECK_EQUAL(here.started.size(), 2);
}

TEST(the pod that is said to wait is one that will be tried if there is any) {
  coordinator_bench here;
  strings told;
  here.coordinator.receive(messages::cluster_changes{
    .begins_lag = [&](const model::pod_ptr& pod) { told.push_back(pod ? pod->name : "none"); }});
  for (int i = 0; i < 40; ++i)
    here.put(a_pod{std::to_string(i)}.spec(i == 20 ? "priority: 0"
                                           : i % 2 == 0
                                             ? "schedulingGates: [{name: later}]"
                                             : "resourceClaims: [{name: a, resourceClaimName: b}]"));
  here.lead();
  CHECK_EQUAL(told, {"20"});
}

TEST(there is a handover only once the watch has shown every binding) {
  coordinator_bench here;
  CHECK(!here.coordinator.handover());
  here.lead();
  here.put(a_pod{"web"});
  CHECK(!here.coordinator.handover());
  here.land(0);
  CHECK_EQUAL(here.coordinator.handover(), model::handover{8, 0});
}

TEST(popped pods that have waited for a time slice let a more important one pass) {
  coordinator_bench here;
  for (int i = 0; i < 4; ++i)
    here.put(a_pod{std::to_string(i)}.requests(fmt::format("cpu: {}m", 1 + i)));
  here.is_paused = true;
  here.lead();
  here.put(a_pod{"urgent"}.priority(1));
  here.now += messages::time_slice;
  here.is_paused = false;
  here.settle();
  CHECK_EQUAL(here.started.size(), 5);
  CHECK_EQUAL(here.started.at(1)->pod().name, "urgent");
}

TEST(a decision is kept from when the pod is assumed unless its binding fails) {
  coordinator_bench here;
  here.put(a_pod{"old"}.on("n1").requests("cpu: 2"));
  here.lead();
  here.put(a_pod{"web"}.requests("cpu: 1"));
  here.put(a_pod{"big"}.requests("cpu: 3"));
  here.put(a_pod{"nominee"}.requests("cpu: 1").nominated_to("n1"));
  CHECK_EQUAL(here.placements(), {"web:n2", "big:n2", "nominee:n1"});
  const auto web = here.kept("web").value();
  CHECK(!web.is_bound && web.what.scores);
  CHECK_EQUAL(std::tuple(web.what.node, web.what.feasible, web.what.scores->runner_up), {"n2", 2, "n1"});
  CHECK_EQUAL(std::reduce(web.what.scores->of_winner.begin(), web.what.scores->of_winner.end()),
              web.what.total);
  CHECK_EQUAL(here.kept("big").value().what.feasible, 1);
  CHECK_EQUAL(here.kept("nominee").value().what.feasible, 0);
  here.answer(0, binding_status::bound);
  here.answer(1, binding_status::failed, plugins::failure::error("refused"));
  CHECK(here.kept("web").value().is_bound);
  CHECK(!here.kept("big") && !here.kept("old"));
}

TEST(each member of a gang has its own decision) {
  coordinator_bench here;
  here.lead();
  here.put(a_gang("train", 2));
  for (const auto& pod : members_of("train", 2))
    here.put(pod);
  CHECK_EQUAL(here.placements(), {"train-0:n1", "train-1:n2"});
  for (const auto& [member, runner_up] : {std::pair{"train-0", "n2"}, {"train-1", "n1"}}) {
    const auto scores = here.kept(member).value().what.scores;
    CHECK_EQUAL(scores ? scores->runner_up : "", runner_up);
  }
}

TEST(a burst gets scores only within the budget and the oldest decisions are dropped) {
  using budget = messages::decision_budget;
  coordinator_bench here{2 * budget::most_kept};
  for (const auto* name : {"n3", "n4"})
    here.put(model::node_ptr{a_node{name}.offers("pods: 20000")});
  here.lead();
  std::size_t pods = 0;
  const auto add = [&, like = a_pod{}.decoded()](std::size_t count) {
    for (; count > 0; --count) {
      auto pod = std::make_shared<model::pod>(*like);
      pod->name = pod->uid = std::to_string(++pods);
      here.put(model::pod_ptr{std::move(pod)});
    }
  };
  const auto is_partial = [&](std::size_t pod) {
    return here.kept(std::to_string(pod)).value().what.is_partial();
  };
  add(budget::scored_at_once + 1);
  CHECK(!is_partial(pods - 1) && is_partial(pods));
  here.now += 1s;
  add(budget::most_kept - pods);
  CHECK_EQUAL(here.deeper_questions, budget::scored_at_once + budget::scored_a_second);
  CHECK(!is_partial(1));
  add(1);
  CHECK(!here.kept("1") && !is_partial(2) && is_partial(pods));
  here.answer(0, binding_status::failed,
              plugins::failure::error("refused")); // Its entry is another pod's now.
  CHECK(here.kept(std::to_string(pods)).has_value());
}

TEST(a simulation keeps no decision and asks for no runner up) {
  coordinator_bench here{128, actors::run_policy::simulation()};
  here.lead();
  here.put(a_pod{"web"});
  CHECK_EQUAL(here.placements(), {"web:n1"});
  CHECK(!here.kept("web") && here.deeper_questions == 0);
}

TEST(an assumed pod keeps its room until its binding has failed) {
  coordinator_bench here;
  here.lead();
  for (const auto* name : {"a", "b", "c"})
    here.put(a_pod{name}.requests("cpu: 3"));
  CHECK_EQUAL(here.placements(), {"a:n1", "b:n2"});
  here.answer(0, binding_status::unanswered, plugins::failure::error("no answer"));
  CHECK_EQUAL(here.started.size(), 2);
  here.answer(0, binding_status::failed, plugins::failure::error("refused"));
  CHECK_EQUAL(here.placements(), {"a:n1", "b:n2", "c:n1"});
  CHECK_EQUAL(here.queue.count(actors::scheduling_queue::place::backoff), 1);
}

TEST(no pod is scheduled while the window is full) {
  coordinator_bench here{4};
  for (int i = 0; i < 100; ++i)
    here.put(a_pod{"p" + std::to_string(i)});
  here.lead();
  for (std::size_t answered = 0; answered < 100; ++answered) {
    CHECK_EQUAL(here.started.size(), std::min<std::size_t>(answered + 4, 100));
    here.answer(answered, answered % 2 == 0 ? binding_status::bound : binding_status::waiting);
  }
}

TEST(changes wait while the shards are asked) {
  coordinator_bench here;
  here.lead();
  here.is_paused = true;
  here.put(a_pod{"web"});
  const auto applied = here.batches_applied;
  here.put(a_pod{"rival"}.on("n1").requests("cpu: 2"));
  CHECK_EQUAL(here.batches_applied, applied);
  CHECK(here.coordinator.health().waiting_since.has_value());
  here.is_paused = false;
  here.settle();
  CHECK_EQUAL(here.placements(), {"web:n1"});
  CHECK_EQUAL(here.batches_applied, applied + 1);
}

TEST(a pod or a gang whose cycle is cut short by new profiles is scheduled under those) {
  for (const bool is_gang : {false, true}) {
    coordinator_bench here;
    here.put(a_gang("train", 2));
    for (const auto& pod : is_gang ? members_of("train", 2) : std::vector<model::pod_ptr>{a_pod{}})
      here.put(pod);
    here.is_paused = true;
    here.lead();
    CHECK_EQUAL(here.coordinator.can_take_snapshot(), !is_gang);
    const auto next = profile_of();
    here.shard.emplace(next, scheduling::engine_settings{});
    here.coordinator.receive(messages::reconfigure{next, {}, 128});
    here.is_paused = false;
    here.settle();
    CHECK_EQUAL(here.started.size(), is_gang ? 2 : 1);
    for (const auto& each : here.started)
      CHECK(each->profile.get() == &next->all.front());
  }
}

TEST(a member that waits is called off once its node has left the domain) {
  // The third member comes once the gang has its minimum, and so has a cycle of its own.
  for (const std::size_t members : {2, 3}) {
    coordinator_bench here;
    here.lead();
    here.put(a_gang("train", 2, in_one_rack));
    for (const auto& pod : members_of("train", 2, "cpu: 1"))
      here.put(pod);
    if (members == 3) {
      here.answer(0, binding_status::bound);
      here.answer(1, binding_status::bound);
      here.put(a_member("train", 2, "cpu: 1"));
    }
    CHECK_EQUAL(here.started.size(), members);
    const auto name = here.started.back()->node;
    const auto labelled = [&](const std::string& labels) -> model::node_ptr {
      return a_node{name}.labels(labels);
    };
    const std::string rack = name == "n1" ? "rack: a" : "rack: b";
    here.put(labelled(rack + ", other: x"), labelled(rack));
    CHECK(here.outdated.empty());
    here.put(labelled("rack: c"), labelled(rack + ", other: x"));
    CHECK_EQUAL(here.outdated, members == 2 ? strings{"train-0", "train-1"} : strings{"train-2"});
  }
}

TEST(a preemptor is tried again only once its victim is gone) {
  coordinator_bench here;
  here.lead();
  const model::pod_ptr victim = a_pod{"low"}.on("n1").requests("cpu: 4");
  here.put(victim);
  here.put(a_pod{"high"}.on("n2").requests("cpu: 4").priority(9));
  here.put(a_pod{"urgent"}.requests("cpu: 4").priority(5));
  CHECK_EQUAL(here.evicted, {"low"});
  CHECK_EQUAL(here.queue.count(actors::scheduling_queue::place::in_flight), 1);
  here.put(model::pod_ptr{}, victim);
  CHECK_EQUAL(here.placements(), {"urgent:n1"});
  CHECK_EQUAL(here.evicted, {"low"});
}

TEST(a host is told of an update that cannot be applied and the others go on) {
  coordinator_bench here;
  here.lead();
  here.put(std::make_shared<const model::pod>(model::pod{.name = "nameless"}));
  here.put(model::node_ptr{}, model::node_ptr{a_node{"unknown"}});
  here.put(model::pod_ptr{});
  here.put(std::make_shared<const model::pod>(
    model::pod{.name = "web", .uid = "web", .labels = {{"b", ""}, {"a", ""}}}));
  CHECK_EQUAL(here.errors.size(), 4);
  CHECK_CONTAINS(here.errors.at(0), "default/nameless: the pod has no uid");
  CHECK_CONTAINS(here.errors.at(1), "never sent");
  CHECK_CONTAINS(here.errors.at(3), "not sorted");
  CHECK_EQUAL(here.placements(), {"web:n1"});
}

TEST(a coordinator that stops finishes its bindings and begins no other) {
  coordinator_bench here;
  here.lead();
  here.put(a_pod{"first"});
  here.coordinator.receive(messages::stop_deciding{});
  here.put(a_pod{"second"});
  CHECK_EQUAL(here.placements(), {"first:n1"});
  CHECK(!here.coordinator.is_idle());
  here.answer(0, binding_status::failed, plugins::failure::error("withheld"));
  CHECK(here.coordinator.is_idle());
  CHECK(here.events.empty());
}

TEST(a gated pod holds the room that it is nominated to against its equals) {
  coordinator_bench here;
  here.lead();
  const auto nominee = for_n1("nominee", "3").nominated_to("n1");
  const model::pod_ptr gated = nominee.spec("schedulingGates: [{name: a}]");
  here.put(gated);
  here.put(for_n1("equal", "2"));
  here.put(for_n1("small", "1"));
  CHECK_EQUAL(here.placements(), {"small:n1"});
  here.put(nominee.decoded(), gated);
  CHECK_EQUAL(here.placements(), {"small:n1", "nominee:n1"});
}

TEST(the domains and the preemptions of a gang are counted) {
  coordinator_bench here;
  here.lead();
  here.put(a_pod{"low"}.on("n1").requests("cpu: 4").priority(-1));
  here.put(a_gang("train", 2, in_one_rack));
  for (const auto& pod : members_of("train", 2))
    here.put(pod);
  CHECK_EQUAL(here.reading(metrics::domains_generated, {"default-scheduler"}), 2);
  CHECK_EQUAL(here.reading(metrics::domains_tried, {"default-scheduler", "feasible"}), 1);
  CHECK_EQUAL(here.reading(metrics::gang_preemption_attempts, {"Unschedulable"}), 0);
  for (const auto& [name, requests] : {std::pair{"huge", "cpu: 5"}, {"urgent", "cpu: 2"}}) {
    here.put(a_gang(name, 2));
    for (const auto& pod : members_of(name, 2, requests))
      here.put(pod);
  }
  CHECK(here.reading(metrics::gang_preemption_attempts, {"Unschedulable"}) >= 1);
  CHECK_EQUAL(here.reading(metrics::gang_preemption_attempts, {"Success"}), 1);
  CHECK_EQUAL(here.reading(metrics::gang_preemption_victims), 1);
  CHECK_EQUAL(here.reading(metrics::preemption_victims), 0);
}

TEST(a group counts once in the queue and its members are incomplete until it exists) {
  coordinator_bench here;
  here.lead();
  here.put(served_marker(model::resource::coscheduling_groups));
  here.put(a_pod{"alone"}.requests("cpu: 9"));
  for (const auto& pod : members_of("train", 3, "cpu: 9"))
    here.put(pod);
  const auto gauges = [&] {
    auto all = here.queue.measure();
    return std::vector{all.of(metrics::pending_pods, {"incomplete"}).value,
                       all.of(metrics::pending_pods, {"unschedulable"}).value,
                       all.of(metrics::queued_entities, {"unschedulable", "pod"}).value,
                       all.of(metrics::queued_entities, {"unschedulable", "podgroup"}).value};
  };
  const auto entered = [&](const char* type) {
    return here.queue.measure()
      .of(metrics::incoming_entities, {"ScheduleAttemptFailure", "unschedulable", type})
      .value;
  };
  CHECK_EQUAL(gauges(), {3, 1, 1, 0});
  CHECK_EQUAL(std::pair(entered("pod"), entered("podgroup")), {1, 1});
  here.now += 1min;
  here.put(a_gang("train", 3));
  CHECK_EQUAL(gauges(), {0, 4, 1, 1});
  CHECK_EQUAL(std::pair(entered("pod"), entered("podgroup")), {1, 2});
}

} // namespace usher::test::coordinator_suite
