#include "usher/actors/binder/write_window.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/rig.hpp"

#include <fmt/core.h>

namespace usher::test::scheduler_suite {
namespace {

using namespace std::chrono_literals;

std::vector<model::pod_ptr> replicas(int count, std::string_view requests = "cpu: 0") {
  std::vector<model::pod_ptr> pods;
  pods.reserve(count);
  for (int i = 0; i < count; ++i)
    pods.push_back(a_pod{fmt::format("p{}", i)}.requests(requests));
  return pods;
}

/// As a fault of usher's own would, its filter throws for as long as there are crashes left.
script crasher(int& crashes) {
  return {.filter =
            [&crashes](const auto&...) {
              if (crashes-- > 0)
                throw std::runtime_error{"a planted fault"};
              return plugins::verdict{};
            },
          .is_trusted = true};
}

} // namespace

TEST(identical pods take turns among nodes that tie) {
  rig scheduler{profile_of("plugins: {score: {disabled: [{name: '*'}]}}")};
  scheduler.edit({{a_node{"c"}, a_node{"a"}, a_node{"b"}}, replicas(5)});
  CHECK_EQUAL(scheduler.bound(), {"p0:a", "p1:b", "p2:c", "p3:a", "p4:b"});
}

TEST(no pod is decided before every placed pod is known) {
  auto pods = replicas(3000); // More than one batch.
  pods.insert(pods.begin(), a_pod{"early"}.requests("cpu: 3"));
  pods.push_back(a_pod{"late"}.on("n1").requests("cpu: 3"));
  rig scheduler{profile_of()};
  scheduler.edit({{a_node{"n1"}}, pods});
  CHECK_CONTAINS(scheduler.condition_of("early"), "0/1 nodes are available: 1 Insufficient cpu.");
}

TEST(decisions run ahead of bindings as far as the window allows) {
  rig scheduler{{.profiles = profile_of(), .bind_window = 8}};
  int unanswered = 0;
  scheduler.answer = [&](const model::write&) {
    ++unanswered;
    return std::nullopt;
  };
  scheduler.edit({{a_node{"n1"}}, replicas(100)});
  CHECK_EQUAL(unanswered, 8);
  scheduler.release_answers();
  CHECK_EQUAL(scheduler.bound().size(), 100);
}

TEST(an urgent pod waits behind one window at most) {
  constexpr std::ptrdiff_t window = 128;
  for (const int answered : {0, 1, 31, 33, 500}) {
    const story told{fmt::format("after {} bindings", answered)};
    rig scheduler{{.profiles = profile_of(), .bind_window = window}};
    int bindings = 0;
    scheduler.answer = [&](const model::write& what) -> std::optional<model::write_result> {
      if (std::holds_alternative<model::bind_pod>(what) && ++bindings > answered)
        return std::nullopt;
      return scheduler.cluster.apply(what);
    };
    scheduler.edit({{a_node{"n1"}.offers("pods: 5000")}, replicas(1000)});
    scheduler.edit({.pods = {a_pod{"urgent"}.priority(9)}});
    scheduler.release_answers();
    const auto bound = scheduler.bound();
    CHECK(std::ranges::find(bound, "urgent:n1") - bound.begin() <= answered + window);
  }
}

TEST(costly decisions are shared out and cheap ones are not) {
  auto cost = 1ms;
  std::optional<rig> scheduler;
  const script slow{.filter = [&](const auto&...) {
    scheduler->spend(cost);
    return plugins::verdict{};
  }};
  scheduler.emplace(actors::scheduler_settings{
    .profiles = profile_of("plugins: {score: {disabled: [{name: '*'}]}}", registry_of({slow})),
    .shards = 2,
    .adapts_shards = true,
    .log = {nullptr, 1}});
  const auto pods = replicas(80);
  scheduler->edit(
    {{a_node{"n0"}, a_node{"n1"}, a_node{"n2"}, a_node{"n3"}}, {pods.begin(), pods.begin() + 40}});
  CHECK_EQUAL(scheduler->log.back(), "dividing the nodes among 2 shard(s)");
  cost = 0ms;
  scheduler->edit({.pods = {pods.begin() + 40, pods.end()}});
  CHECK_EQUAL(scheduler->log.back(), "dividing the nodes among 1 shard(s)");

  strings in_turn;
  for (std::size_t i = 0; i < pods.size(); ++i)
    in_turn.push_back(fmt::format("p{}:n{}", i, i % 4));
  CHECK_EQUAL(scheduler->bound(), in_turn);
}

TEST(binds that are sent again leave room for new ones) {
  rig scheduler{profile_of()};
  scheduler.answer = [](const model::write&) { return model::write_result{500, "in trouble", true}; };
  scheduler.edit({{a_node{"n1"}}, replicas(100)});
  std::size_t resent = 0;
  scheduler.answer = [&](const model::write&) {
    ++resent;
    return std::nullopt;
  };
  scheduler.pass(1s);
  CHECK_EQUAL(resent, actors::write_window::resumed_window);
  scheduler.release_answers();
  CHECK_EQUAL(scheduler.bound().size(), 100);
}

TEST(a refused binding frees its room and is tried again) {
  rig scheduler{profile_of()};
  scheduler.answer = [&](const model::write& what) {
    const auto* binding = std::get_if<model::bind_pod>(&what);
    return binding != nullptr && binding->pod->name == "p0" ? model::write_result{403, "denied"}
                                                            : scheduler.cluster.apply(what);
  };
  scheduler.edit({{a_node{"n1"}}, replicas(2, "cpu: 3")});
  CHECK_EQUAL(scheduler.condition_of("p0"), R"(running Bind plugin "DefaultBinder": denied)");
  CHECK_EQUAL(scheduler.bound(), {"p1:n1"});

  scheduler.answer = nullptr;
  scheduler.edit({.nodes = {a_node{"n2"}}});
  scheduler.pass(1s);
  CHECK_EQUAL(scheduler.bound(), {"p1:n1", "p0:n2"});
}

TEST(a pod moves on if its bind is first in doubt and then always refused) {
  rig scheduler{profile_of()};
  bool in_doubt = true;
  scheduler.answer = [&](const model::write& what) {
    const auto* binding = std::get_if<model::bind_pod>(&what);
    return binding != nullptr && binding->node == "n1"
             ? model::write_result{403, "denied", std::exchange(in_doubt, false)}
             : scheduler.cluster.apply(what);
  };
  scheduler.edit({{a_node{"n1"}, a_node{"n2"}}, {a_pod{}}});
  scheduler.pass(1min);
  CHECK_EQUAL(scheduler.bound(), {});
  scheduler.pass(30s);
  CHECK_EQUAL(scheduler.bound(), {"pod:n2"});
}

TEST(a bind in doubt is sent again only while its node suits the pod) {
  const std::vector<std::pair<messages::edit_cluster, std::string>> rows{
    {{.nodes = {a_node{"n1"}.labels("harmless: change")}}, "pod:n1"},
    {{.nodes = {a_node{"n1"}.spec("unschedulable: true")}}, "pod:n2"},
    {{.deleted_nodes = {"n1"}}, "pod:n2"}};
  for (const auto& [change, wanted] : rows) {
    rig scheduler{profile_of()};
    scheduler.answer = [](const model::write&) { return model::write_result{504, "timed out", true}; };
    scheduler.edit({{a_node{"n1"}, a_node{"n2"}}, {a_pod{}.requests("cpu: 3")}});
    scheduler.edit(change);
    scheduler.answer = nullptr;
    scheduler.pass(75s);
    CHECK_EQUAL(scheduler.bound(), {wanted});
  }
}

TEST(a pod that arrives before any node is placed on the first) {
  rig scheduler{profile_of()};
  scheduler.edit({.pods = {a_pod{}}});
  CHECK_EQUAL(scheduler.condition_of("pod"), "no nodes available to schedule pods");
  scheduler.edit({.nodes = {a_node{"n1"}}});
  CHECK_EQUAL(scheduler.bound(), {"pod:n1"});
}

TEST(sidecars take ports and room as other containers do) {
  const auto with_sidecar = [](std::string_view name, std::string_view fields) {
    return a_pod{name}.spec(fmt::format("initContainers: [{{restartPolicy: Always, {}}}]", fields));
  };
  rig scheduler{profile_of()};
  scheduler.edit({{a_node{"n1"}},
                  {with_sidecar("heavy", "resources: {requests: {cpu: 3}}").on("n1"),
                   with_sidecar("first", "ports: [{hostPort: 80}]"),
                   with_sidecar("second", "ports: [{hostPort: 80}]"), a_pod{"large"}.requests("cpu: 2")}});
  CHECK_EQUAL(scheduler.bound(), {"first:n1"});
  CHECK_CONTAINS(scheduler.condition_of("second"), "didn't have free ports");
  CHECK_CONTAINS(scheduler.condition_of("large"), "Insufficient cpu");

  rig scoring{profile_of()};
  scoring.edit({{a_node{"n1"}, a_node{"n2"}},
                {with_sidecar("heavy", "resources: {requests: {cpu: 3}}").on("n1"),
                 a_pod{"light"}.requests("cpu: 1").on("n2"), a_pod{}}});
  CHECK_EQUAL(scoring.bound(), {"pod:n2"});
}

TEST(a pod that cannot be read stays pending with the reason) {
  const document broken{a_pod{}.spec("tolerations: 5").json()};
  rig scheduler{profile_of()};
  scheduler.edit(
    {{a_node{}}, {std::make_shared<model::pod>(salvage_pod(broken.root(), {}, nullptr, "odd tolerations"))}});
  CHECK_EQUAL(scheduler.condition_of("pod"),
              "0/1 nodes are available: usher cannot read this pod: odd tolerations.");
}

TEST(a shard that dies is rebuilt with its nodes and their pods) {
  int crashes = 0;
  rig scheduler{profile_with({crasher(crashes)})};
  const auto pods = replicas(4, "cpu: 3");
  scheduler.edit({{a_node{"n1"}, a_node{"n2"}, a_node{"n3"}}, {pods[0], pods[1]}});
  crashes = 3;
  scheduler.edit({.pods = {pods[2], pods[3]}});
  CHECK_EQUAL(scheduler.bound(), {"p0:n1", "p1:n2", "p2:n3"});
  CHECK_CONTAINS(scheduler.condition_of("p3"), "0/3 nodes are available: 3 Insufficient cpu.");
  CHECK_EQUAL(std::ranges::count(scheduler.log, "usher.shard failed: a planted fault"), 3);
  CHECK_EQUAL(scheduler.state(), "running");
}

TEST(a filter that throws while a binding is checked again stops nothing) {
  int crashes = 0;
  rig scheduler{profile_with({crasher(crashes)})};
  scheduler.answer = [](const model::write&) { return std::nullopt; };
  scheduler.edit({{a_node{"n1"}}, {a_pod{}}});
  crashes = 1;
  scheduler.edit({.nodes = {a_node{"n1"}.labels("a: b")}});
  scheduler.release_answers();
  CHECK_EQUAL(scheduler.log, {"a filter failed on default/pod: a planted fault"});
  CHECK_EQUAL(scheduler.bound(), {"pod:n1"});
}

TEST(the scheduler fails rather than limps on) {
  int crashes = 1000;
  const script in_coordinator{
    .reserve = [](const auto&...) -> plugins::reserve_result { throw std::runtime_error{"a planted fault"}; },
    .is_trusted = true};
  const std::vector<std::pair<script, std::string>> rows{
    {crasher(crashes), "stopping, because a shard keeps failing"},
    {in_coordinator, "stopping, because an actor has ended that cannot be replaced"}};
  for (const auto& [steps, last_words] : rows) {
    rig scheduler{profile_with({steps})};
    scheduler.edit({{a_node{}}, {a_pod{}}});
    CHECK_EQUAL(scheduler.state(), "failed");
    CHECK_EQUAL(scheduler.log.back(), last_words);
  }
}

TEST(shutting down finishes the bindings under way and decides no more) {
  rig scheduler{{.profiles = profile_of(), .bind_window = 2}};
  scheduler.answer = [](const model::write&) { return std::nullopt; };
  scheduler.edit({{a_node{"n1"}}, replicas(10)});
  scheduler.shut_down();
  CHECK_EQUAL(scheduler.state(), "running");
  scheduler.release_answers();
  CHECK_EQUAL(scheduler.state(), "stopped");
  CHECK_EQUAL(scheduler.bound().size(), 2);
  CHECK_EQUAL(scheduler.events.size(), 2);
}

TEST(shutting down waits no longer than five seconds) {
  rig scheduler{profile_of()};
  scheduler.answer = [](const model::write&) { return std::nullopt; };
  scheduler.edit({{a_node{}}, {a_pod{}}});
  scheduler.shut_down();
  scheduler.pass(5s);
  CHECK_EQUAL(scheduler.state(), "stopped");
}

TEST(a binding does not wait for slow decisions that follow it) {
  std::optional<rig> scheduler;
  int decided = 0;
  int decided_before_the_bind = 0;
  const script slow{.filter = [&](const plugins::subject& who, const auto&) {
    scheduler->spend(5ms);
    ++decided;
    return who.pod.name == "p0" ? plugins::verdict{} : plugins::verdict::unresolvable("no");
  }};
  scheduler.emplace(profile_with({slow}));
  scheduler->answer = [&](const model::write& what) {
    if (std::holds_alternative<model::bind_pod>(what))
      decided_before_the_bind = decided;
    return scheduler->cluster.apply(what);
  };
  scheduler->edit({{a_node{}}, replicas(30)});
  CHECK(decided_before_the_bind > 0 && decided_before_the_bind < 5);
}

} // namespace usher::test::scheduler_suite
