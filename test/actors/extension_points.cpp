#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/rig.hpp"

#include <fmt/core.h>

namespace usher::test::extension_points_suite {
namespace {

using namespace plugins;
using namespace std::chrono_literals;

messages::edit_cluster two_nodes(std::vector<model::pod_ptr> pods = {a_pod{}}) {
  return {{a_node{"n1"}, a_node{"n2"}}, std::move(pods)};
}

effects call(const std::string& path) {
  return {.writes = {model::api_call{"POST", path}}};
}

/// Makes the pod called "first" wait for ten seconds, and says when it is unreserved.
script doorman() {
  return {.name = "Doorman",
          .unreserve = [](const placement& where) { return call("/unreserve/" + where.pod->name); },
          .permit = [](const placement& where,
                       const node_table&) { return step{.wait = where.pod->name == "first" ? 10s : 0s}; },
          .retry_on = 0};
}

/// The node has room for one of the two.
messages::edit_cluster rivals() {
  return {{a_node{"n1"}}, {a_pod{"first"}.requests("cpu: 3"), a_pod{"second"}.requests("cpu: 3")}};
}

struct by_name final : queue_sort_plugin {
  static constexpr std::string_view name = "ByName";
  bool goes_before(const queued_pod& a, const queued_pod& b) const override {
    return a.pod->name < b.pod->name;
  }
};

} // namespace

TEST(the points run in order and hand their states on) {
  strings seen;
  const auto saw = [&](const std::string& what) {
    if (std::ranges::count(seen, what) == 0)
      seen.push_back(what);
  };
  const auto text = [](const state& value) { return value.as<std::string>(); };
  const auto holding = [](const std::string& value) { return state::of(value); };
  rig scheduler{profile_with({{
    .pre_enqueue = [&](const model::pod&) { return saw("PreEnqueue"), verdict{}; },
    .pre_filter =
      [&](const model::pod&, const node_table&) {
        return saw("PreFilter"), pre_filter_result{.note = holding("f")};
      },
    .filter = [&](const subject& who,
                  const node_info&) { return saw("Filter " + text(who.note)), verdict{}; },
    .choose = [&](const subject&, const node_info& node) { return holding("disk of " + node.node->name); },
    .pre_score = [&](const model::pod&,
                     const node_table&) { return saw("PreScore"), pre_score_result{.note = holding("s")}; },
    .score =
      [&](const subject& who, const node_info& node) {
        return saw("Score " + text(who.note)), node.node->name == "n2" ? 5000 : 0;
      },
    .normalize = [&](points raw,
                     score_range range) { return saw("NormalizeScore"), scale_to_max(raw, range); },
    .reserve =
      [&](const placement& where, const node_table&) {
        return saw("Reserve " + text(where.choice)), reserve_result{.reserved = holding("r")};
      },
    .permit = [&](const placement& where,
                  const node_table&) { return saw("Permit " + text(where.reserved)), step{}; },
    .pre_bind =
      [&](const placement& where) {
        return saw("PreBind " + text(where.note)), step{.effects = call("/before")};
      },
    .bind = [&](const placement&) { return saw("Bind"), bind_result{verdict::skip()}; },
    .post_bind = [&](const placement& where) { return saw("PostBind " + where.node), call("/after"); },
  }})};
  scheduler.edit(two_nodes());
  CHECK_EQUAL(seen, {"PreEnqueue", "PreFilter", "PreScore", "Filter f", "Score s", "NormalizeScore",
                     "Reserve disk of n2", "Permit r", "PreBind f", "Bind", "PostBind n2"});
  CHECK_EQUAL(scheduler.calls, {"/before", "/after"});
  CHECK_EQUAL(scheduler.bound(), {"pod:n2"});
  CHECK_EQUAL(scheduler.events, {"Successfully assigned default/pod to n2"});
}

TEST(PreEnqueue holds a pod back in silence until a change that it asked for) {
  bool open = false;
  rig scheduler{profile_with(
    {{.pre_enqueue = [&](const model::pod&) { return open ? verdict{} : verdict::unresolvable("closed"); },
      .retry_on = event::node_removed}})};
  scheduler.edit(two_nodes());
  open = true;
  scheduler.edit({.nodes = {a_node{"n3"}}});
  CHECK_EQUAL(scheduler.events, {});
  scheduler.edit({.deleted_nodes = {"n3"}});
  CHECK_EQUAL(scheduler.bound(), {"pod:n1"});
}

TEST(QueueSort can be replaced) {
  rig scheduler{profile_of("plugins: {queueSort: {disabled: [{name: '*'}], enabled: [{name: ByName}]}}",
                           {describe<by_name>()})};
  scheduler.edit({{a_node{"n1"}}, {a_pod{"c"}.spec("priority: 9"), a_pod{"a"}, a_pod{"b"}}});
  CHECK_EQUAL(scheduler.bound(), {"a:n1", "b:n1", "c:n1"});
}

TEST(PreFilter can narrow the nodes or turn its Filter off) {
  rig scheduler{profile_with(
    {{.pre_filter =
        [](const model::pod& pod, const node_table&) {
          return pod.name == "skipped" ? pre_filter_result{verdict::skip()}
                                       : pre_filter_result{.only_nodes = {{"n2"}}};
        },
      .filter = [](const subject&, const node_info&) { return verdict::unschedulable("no"); }}})};
  scheduler.edit(two_nodes({a_pod{"skipped"}, a_pod{"narrowed"}}));
  CHECK_EQUAL(scheduler.bound(), {"skipped:n1"});
  CHECK_CONTAINS(scheduler.condition_of("narrowed"),
                 "0/2 nodes are available: 1 no, 1 node(s) didn't satisfy plugin(s) [Scripted].");
}

TEST(PostFilter searches the shards and can nominate a node) {
  rig scheduler{profile_with(
    {{.search =
        [](std::span<const node_info* const> resolvable) { return state::of(resolvable[0]->node->name); },
      .post_filter =
        [](const subject&, std::span<const state> findings) {
          return post_filter_result{{code::success, {"found " + show(findings.size())}},
                                    findings[0].as<std::string>(),
                                    call("/evict")};
        }}})};
  scheduler.edit({{a_node{"n1"}.spec("unschedulable: true"), a_node{"n2"}},
                  {a_pod{"old"}.on("n2").requests("cpu: 3"), a_pod{}.requests("cpu: 3")}});
  CHECK_EQUAL(scheduler.condition_of("pod"),
              "0/2 nodes are available: 1 Insufficient cpu, 1 node(s) were unschedulable. found 1");
  CHECK_EQUAL(scheduler.cluster.contents().pending.at(0)->nominated_node, "n2");
  CHECK_EQUAL(scheduler.calls, {"/evict"});

  scheduler.edit({.nodes = {a_node{"n1"}.offers("cpu: 64")}, .deleted_pods = {"default/old"}});
  CHECK_EQUAL(scheduler.bound(), {"pod:n2"});
}

TEST(NormalizeScore can see the scores of all shards) {
  strings seen;
  rig scheduler{profile_with({{.normalize_all = [&](std::span<node_score> scores) {
    for (const auto& each : scores)
      seen.emplace_back(each.node);
    scores[3].score = 100;
  }}})};
  scheduler.edit({{a_node{"a"}, a_node{"b"}, a_node{"c"}, a_node{"d"}, a_node{"e"}}, {a_pod{}}});
  CHECK_EQUAL(seen, {"a", "b", "c", "d", "e"});
  CHECK_EQUAL(scheduler.bound(), {"pod:d"});
}

TEST(an error at any point is reported and leaves the pod to a later attempt) {
  bool broken = true;
  const auto answer = [&](const auto&...) { return broken ? verdict::error("oops") : verdict{}; };
  const auto failing = [&]<class Result>(const Result&) {
    return [&](const auto&...) { return Result{answer()}; };
  };
  struct row {
    script steps;
    std::string message;
    bool unreserves;
  };
  const std::vector<row> rows{
    {{.pre_filter = failing(pre_filter_result{})}, R"(running PreFilter plugin "Scripted": oops)", false},
    {{.filter = answer}, R"(running "Scripted" filter plugin: oops)", false},
    {{.pre_score = failing(pre_score_result{})}, R"(running PreScore plugin "Scripted": oops)", false},
    {{.score = [&](const auto&...) { return broken ? 101 : 100; }},
     "a normalised score is outside the range of 0 to 100",
     false},
    {{.reserve = failing(reserve_result{})}, R"(running Reserve plugin "Scripted": oops)", true},
    {{.permit = failing(step{})}, R"(running Permit plugin "Scripted": oops)", true},
    {{.pre_bind = failing(step{})}, R"(running PreBind plugin "Scripted": oops)", true},
    {{.bind = [&](const placement&) { return bind_result{broken ? answer() : verdict::skip()}; }},
     R"(running Bind plugin "Scripted": oops)",
     true},
  };
  for (const auto& [steps, message, unreserves] : rows) {
    const story told{message};
    broken = true;
    rig scheduler{profile_with({steps, doorman()})};
    scheduler.edit(two_nodes());
    CHECK_CONTAINS(scheduler.condition_of("pod"), message);
    CHECK_EQUAL(scheduler.cluster.contents().pending.at(0)->failure.reason, "SchedulerError");
    CHECK_EQUAL(scheduler.calls.size(), unreserves ? 1 : 0);
    broken = false;
    scheduler.pass(1s);
    CHECK_EQUAL(scheduler.bound().size(), 1);
  }
}

TEST(Unreserve runs for every plugin in reverse order) {
  const auto reserver = [](const std::string& name, const verdict& answer) {
    return script{.name = name,
                  .reserve = [answer](const auto&...) { return reserve_result{answer}; },
                  .unreserve = [name](const placement&) { return call(name); }};
  };
  rig scheduler{
    profile_with({reserver("A", {}), reserver("B", verdict::unschedulable("taken")), reserver("C", {})})};
  scheduler.edit(two_nodes());
  CHECK_EQUAL(scheduler.calls, {"C", "B", "A"});
  CHECK_EQUAL(scheduler.condition_of("pod"), "0/1 nodes are available: 1 taken.");
}

TEST(a pod that waits at Permit holds its room until it is allowed) {
  rig scheduler{profile_with({doorman()})};
  scheduler.edit(rivals());
  scheduler.signal({"first", "SomeoneElse"});
  CHECK_EQUAL(scheduler.bound(), {});
  CHECK_CONTAINS(scheduler.condition_of("second"), "0/1 nodes are available: 1 Insufficient cpu.");
  scheduler.signal({"first", "Doorman"});
  CHECK_EQUAL(scheduler.bound(), {"first:n1"});
  CHECK_EQUAL(scheduler.calls, {});
}

TEST(a wait at Permit that ends otherwise gives the room to another pod) {
  const std::vector<std::pair<std::function<void(rig&)>, std::string>> rows{
    {[](rig& scheduler) {
       scheduler.signal({"first", "Doorman", verdict::unschedulable("not today")});
     },
     "0/1 nodes are available: 1 not today."},
    {[](rig& scheduler) { scheduler.pass(100ms); },
     "0/1 nodes are available: 1 rejected due to timeout after waiting 10s at plugin Doorman."},
    {[](rig& scheduler) { scheduler.edit({.deleted_pods = {"default/first"}}); }, "not pending"},
  };
  for (const auto& [end_wait, message] : rows) {
    rig scheduler{profile_with({doorman()})};
    scheduler.edit(rivals());
    scheduler.pass(9900ms);
    CHECK_EQUAL(scheduler.bound(), {});
    end_wait(scheduler);
    CHECK_EQUAL(scheduler.condition_of("first"), message);
    CHECK_EQUAL(scheduler.calls, {"/unreserve/first"});
    CHECK_EQUAL(scheduler.bound(), {"second:n1"});
  }
}

TEST(one Permit can release many more pods than the window of the binder) {
  std::vector<wait_signal> gang;
  const auto permit = [&](const placement& where, const node_table&) {
    if (gang.size() == 19)
      return step{.effects = {.signals = gang}};
    gang.push_back({where.pod->uid, "Scripted"});
    return step{.wait = 1min};
  };
  rig scheduler{{.profiles = profile_with({{.permit = permit}}), .bind_window = 4}};
  scheduler.edit(two_nodes({}));
  for (int i = 0; i < 20; ++i) {
    CHECK_EQUAL(scheduler.bound(), {});
    scheduler.edit({.pods = {a_pod{fmt::format("p{}", i)}}});
  }
  CHECK_EQUAL(scheduler.bound().size(), 20);
}

TEST(PreBind can write and then wait) {
  rig scheduler{profile_with(
    {{.pre_bind = [](const placement&) { return step{.effects = call("/provision"), .wait = 1min}; }}})};
  scheduler.answer = [&](const model::write& what) {
    return std::holds_alternative<model::api_call>(what) ? model::write_result{403, "denied"}
                                                         : scheduler.cluster.apply(what);
  };
  scheduler.edit(two_nodes());
  CHECK_EQUAL(scheduler.condition_of("pod"), R"(running PreBind plugin "Scripted": denied)");

  scheduler.answer = nullptr;
  scheduler.pass(30s);
  CHECK_EQUAL(scheduler.calls, {"/provision", "/provision"});
  CHECK_EQUAL(scheduler.bound(), {});
  scheduler.signal({"pod", "Scripted"});
  CHECK_EQUAL(scheduler.bound().size(), 1);
}

TEST(a Bind plugin takes the place of DefaultBinder) {
  rig scheduler{profile_with({{.bind = [](const placement& where) {
    return bind_result{.binding = model::api_call{"POST", "/bind/" + where.node}};
  }}})};
  scheduler.edit(two_nodes());
  CHECK_EQUAL(scheduler.calls, {"/bind/n1"});
  CHECK_EQUAL(scheduler.bound(), {});
  CHECK_EQUAL(scheduler.events, {"Successfully assigned default/pod to n1"});
}

} // namespace usher::test::extension_points_suite
