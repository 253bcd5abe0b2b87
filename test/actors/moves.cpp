// How the leader carries a plan out: what it waits for, what it keeps, and when it stops.

#include "usher/model/base/metrics.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/rig.hpp"
#include "usher/test/support/simulation/workload_keeper.hpp"

#include <fmt/core.h>

namespace usher::test::moves_suite {

using namespace std::chrono_literals;
using counts = std::map<std::string, int>;

/// Nodes n0 to n2, each in a zone of its own unless `zones` says otherwise.
struct pool : rig {
  explicit pool(std::string_view args, std::string_view zones = "abc")
    : pool(rebalancing_with(fmt::format("interval: 10s, timeout: 1m, pauseAfterFailure: 5m, {}", args)),
           zones) {}

  pool(plugins::profiles_ptr profiles, std::string_view zones) : rig(std::move(profiles)) {
    answer = [this](const model::write& what) { return keeper.apply(what); };
    for (std::size_t i = 0; i < zones.size(); ++i)
      edit({.nodes = {a_node{fmt::format("n{}", i)}.labels(fmt::format("zone: {}", zones[i]))}});
  }

  /// Every controller and kubelet acts each second.
  void run(model::duration span) {
    for (; span > 0s; span -= 1s) {
      keeper.do_everything();
      pass(1s, 500ms);
    }
  }
  void sync_replicas() {
    keeper.sync_replicas();
    settle();
  }
  /// No controller acts.
  void await_eviction() {
    for (int seconds = 0; keeper.evicted.empty() && seconds < 30; ++seconds)
      pass(1s);
    CHECK_EQUAL(keeper.evicted.size(), 1U);
  }
  bool is_in_state(const char* label) {
    return measure().of(model::metrics::rebalancing_state, {label}).value == 1;
  }
  double moves(const char* goal, const char* result) {
    return measure().of(model::metrics::moves, {goal, result}).value;
  }
  std::string all_events() const {
    std::string text;
    for (const auto& each : events)
      text += each + '\n';
    return text;
  }

  workload_keeper keeper{cluster};
};

std::string spread_of(std::string_view app) {
  return fmt::format(
    "topologySpreadConstraints: [{{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, "
    "labelSelector: {{matchLabels: {{app: {}}}}}}}]",
    app);
}

constexpr auto on_n0 =
  "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
  "[{matchFields: [{key: metadata.name, operator: In, values: [n0]}]}]}}}";

/// One pod is to go from n1 to n0, where the scheduler would not put it.
struct one_move : pool {
  explicit one_move(workload_keeper::workload web = {}) : pool("goals: [consolidate]", "aab") {
    edit({.pods = {a_pod{"db"}.requests("cpu: 3").on("n0")}});
    keeper.add("web", std::move(web), {"n1"});
    settle();
  }
};

TEST(nothing is evicted unless that is turned on) {
  for (const auto& profiles : {profile_of(), rebalancing_with("goals: []")}) {
    pool site{profiles, ""};
    site.cluster.edit({.nodes = {a_node{"n0"}.labels("zone: a"), a_node{"n1"}.labels("zone: b")}});
    site.keeper.add("web", {.spec = spread_of("web")}, {"n0", "n0", "n0"});
    site.answer = [&](const model::write& what) {
      CHECK(!concerns_stored_moves(what));
      return site.keeper.apply(what);
    };
    site.run(5min);
    CHECK(site.keeper.evicted.empty());
  }
}

TEST(one pod of an owner moves at a time and the next waits for it to be Ready) {
  pool site{"goals: [spread], movesPerMinute: 600"};
  site.keeper.add("web", {.spec = spread_of("web")}, {"n0", "n0", "n0"});
  site.await_eviction();
  site.keeper.end_terminating_pods();
  site.sync_replicas();
  site.pass(30s);
  CHECK_EQUAL(site.keeper.evicted.size(), 1U);
  site.run(3min);
  CHECK_EQUAL(site.keeper.placement(), counts{{"n0", 1}, {"n1", 1}, {"n2", 1}});
  CHECK_EQUAL(site.keeper.evicted.size(), 2U);
  CHECK_EQUAL(site.moves("spread", "moved"), 2);
  CHECK(site.is_in_state("idle"));
  CHECK_CONTAINS(site.all_events(), "Evicted to move it from n0 to n1, for spread: the spread of app=web in "
                                    "default over zone has a skew of 3");
  CHECK_CONTAINS(site.all_events(), "Replaces web-0, which was on n0, for spread");
}

TEST(moves keep to the rate and to the number at once) {
  for (const auto& [args, most] : {std::pair{"movesPerMinute: 2, concurrentMoves: 9", 2U},
                                   std::pair{"movesPerMinute: 600, concurrentMoves: 3", 3U}}) {
    pool site{fmt::format("goals: [spread], {}", args)};
    for (const std::string app : {"a", "b", "c", "d", "e"})
      site.keeper.add(app, {.spec = spread_of(app), .requests = "cpu: 100m"}, {"n0", "n0"});
    site.pass(55s);
    CHECK_EQUAL(site.keeper.evicted.size(), most);
  }
}

TEST(the target keeps its room until the replacement has it) {
  for (const auto* kind : {"ReplicaSet", "StatefulSet"}) {
    one_move site{{.kind = kind}};
    site.await_eviction();
    site.edit({.nodes = {a_node{"n2"}.spec("unschedulable: true")},
               .pods = {a_pod{"rival"}.requests("cpu: 1").spec(on_n0)}});
    CHECK_CONTAINS(site.condition_of("rival"), "1 node(s) had their free room reserved for rebalancing");
    site.run(5s);
    CHECK_EQUAL(site.keeper.placement(), counts{{"n0", 1}});
    CHECK_EQUAL(site.measure().of(model::metrics::reservations, {"moved_pod"}).value, 0);
  }
}

TEST(a replacement that the older pod keeps off its target waits for that to end) {
  one_move site{{.spec = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                         "[{topologyKey: zone, labelSelector: {matchLabels: {app: web}}}]}}"}};
  site.await_eviction();
  site.sync_replicas();
  site.pass(20s);
  CHECK_EQUAL(site.keeper.placement(), counts{{"", 1}});
  CHECK_EQUAL(site.condition_of("web-1"), ""); // Which no autoscaler acts on.
  site.run(3s);
  CHECK_EQUAL(site.keeper.placement(), counts{{"n0", 1}});
}

TEST(it stops and says why if a move goes wrong) {
  using mishap = void (*)(one_move&);
  for (const auto& [happen, reason] : std::initializer_list<std::pair<mishap, std::string_view>>{
         {[](one_move& site) { site.keeper.end_terminating_pods(); }, "no replacement has come within 1m0s"},
         {[](one_move& site) { site.sync_replicas(); }, "its replacement web-1 is not Ready after 1m0s"},
         {[](one_move& site) {
            site.edit({.nodes = {a_node{"n0"}.spec("unschedulable: true")}});
            site.run(2s);
          },
          "its replacement web-1 has landed on n1, and not on n0: node(s) were unschedulable"}}) {
    const story told{reason};
    one_move site;
    site.await_eviction();
    happen(site);
    site.pass(70s);
    CHECK_CONTAINS(
      site.all_events(),
      fmt::format("Rebalancing stops for 5m0s, as the move of default/web-0 has failed: {}", reason));
    CHECK(site.is_in_state("stopped"));
    CHECK_EQUAL(site.measure().of(model::metrics::reservations, {"moved_pod"}).value, 0);

    site.keeper.add("other", {.requests = "cpu: 10m"}, {"n1", "n2"});
    site.edit({.nodes = {a_node{"n0"}}});
    site.run(3min);
    CHECK_EQUAL(site.keeper.evicted.size(), 1U);
    site.run(3min);
    CHECK(site.keeper.evicted.size() > 1);
  }
}

TEST(the next pod waits for minReadySeconds even beyond the timeout) {
  pool site{"goals: [spread], movesPerMinute: 600"};
  site.keeper.add("web", {.spec = spread_of("web"), .min_ready_seconds = 90}, {"n0", "n0", "n0"});
  site.await_eviction();
  site.run(85s);
  CHECK_EQUAL(site.keeper.evicted.size(), 1U);
  site.run(15s);
  CHECK_EQUAL(site.keeper.evicted.size(), 2U);
}

TEST(a workload that is scaled down meanwhile is no failure) {
  one_move site;
  site.await_eviction();
  site.keeper.workloads["web"].replicas = 0;
  site.keeper.publish("web");
  site.run(2min);
  CHECK_EQUAL(site.moves("consolidate", "cancelled"), 1);
  CHECK(site.is_in_state("idle"));
}

TEST(a refused eviction leaves nothing stored and keeps no room) {
  for (const auto& [refusal, result] :
       {std::pair{model::write_result{429, "the budget"}, "refused"},
        std::pair{model::write_result{403, R"(pods "web-0" is forbidden: User "usher" cannot)"}, "failed"}}) {
    one_move site;
    site.answer = [&, &given = refusal](const model::write& what) {
      return std::holds_alternative<model::evict_pod>(what) ? given : site.keeper.apply(what);
    };
    site.run(15s);
    CHECK_EQUAL(site.moves("consolidate", result), 1);
    CHECK(site.keeper.stored.moves.under_way.empty());
    CHECK_EQUAL(site.measure().of(model::metrics::reservations, {"moved_pod"}).value, 0);
  }
}

TEST(the room stays for as long as an eviction with no answer may commit) {
  one_move site;
  site.answer = [&](const model::write& what) {
    return std::holds_alternative<model::evict_pod>(what) ? model::write_result{504, "", true}
                                                          : site.keeper.apply(what);
  };
  site.run(75s);
  CHECK_EQUAL(site.measure().of(model::metrics::reservations, {"moved_pod"}).value, 1);
  site.keeper.apply(model::evict_pod{site.keeper.pods.at("web-0")});
  site.run(5s);
  CHECK_EQUAL(site.moves("consolidate", "moved"), 1);
}

TEST(a move is proved again before its eviction) {
  one_move site;
  site.answer = [&](const model::write& what) {
    if (std::holds_alternative<model::store_moves>(what)) {
      site.keeper.workloads["web"].requests = "cpu: 2";
      site.keeper.publish("web");
    }
    return std::holds_alternative<model::store_moves>(what) ? std::nullopt
                                                            : std::optional{site.keeper.apply(what)};
  };
  site.pass(15s);
  site.release_answers([&](const model::write& what) { return site.keeper.apply(what); });
  site.run(1min);
  CHECK(site.keeper.evicted.empty());
  CHECK_EQUAL(site.moves("consolidate", "cancelled"), 1);
}

TEST(no pod is evicted until its move is stored) {
  for (const auto& [refusal, result] :
       {std::pair{model::write_result{503, "later"}, "cancelled"},
        std::pair{model::write_result{422, "no"}, "refused"},
        std::pair{model::write_result{403, R"(configmaps "m" is forbidden: User "usher" cannot)"},
                  "failed"}}) {
    const story told{result};
    one_move site;
    int tries = 0;
    site.answer = [&, &given = refusal](const model::write& what) {
      const bool is_refused = std::holds_alternative<model::store_moves>(what);
      tries += is_refused ? 1 : 0;
      return is_refused ? given : site.keeper.apply(what);
    };
    site.run(25s);
    CHECK(site.keeper.evicted.empty());
    CHECK_EQUAL(site.moves("consolidate", result), 1);
    CHECK(tries >= 1 && tries <= (refusal.transient() ? 12 : 1));
    CHECK_EQUAL(site.measure().of(model::metrics::reservations, {"moved_pod"}).value, 0);
  }
}

/// It has yet to start. An earlier leader has stored the move of web-0 from n1 to n0, which has room for one.
struct after_a_crash : pool {
  explicit after_a_crash(const char* kind = "ReplicaSet") : pool(rebalancing_with("goals: [spread]"), "") {
    cluster.edit({.nodes = {a_node{"n0"}, a_node{"n1"}}, .pods = {a_pod{"db"}.requests("cpu: 2").on("n0")}});
    keeper.add("web", {.kind = kind}, {"n1", "n0"});
    const auto& pod = *keeper.pods.at("web-0");
    keeper.apply(model::store_moves{.moves = {.under_way = {{pod.uid,
                                                             "default",
                                                             pod.name,
                                                             "default-scheduler",
                                                             kind,
                                                             "web",
                                                             2,
                                                             0,
                                                             pod.spec.uses.request,
                                                             "n1",
                                                             "n0",
                                                             "spread",
                                                             "a cause",
                                                             {keeper.pods.at("web-1")->uid}}}}});
  }
};

TEST(a process that starts after the pod is gone gives the replacement its room) {
  for (const auto* kind : {"ReplicaSet", "StatefulSet"}) {
    for (const bool is_replaced : {false, true}) {
      const story told{fmt::format("{} {}", kind, is_replaced)};
      after_a_crash site{kind};
      site.cluster.edit({.pods = {a_pod{"rival"}.requests("cpu: 1").spec(on_n0)}});
      site.keeper.apply(model::evict_pod{site.keeper.pods.at("web-0")});
      site.keeper.end_terminating_pods();
      if (is_replaced)
        site.keeper.sync_replicas();
      site.pass(3s);
      site.run(5s);
      CHECK_EQUAL(site.keeper.placement(), counts{{"n0", 2}});
      CHECK_EQUAL(site.moves("spread", "moved"), 1);
      CHECK(site.keeper.stored.moves.under_way.empty());
      CHECK_EQUAL(site.keeper.stored.moves.replacements.size(), 1U);
      site.pass(1h, 1min);
      site.pass(3min, 1s);
      CHECK(site.keeper.stored.moves.replacements.empty());
    }
  }
}

TEST(a stored move whose pod was not evicted keeps its room only while that may still happen) {
  after_a_crash site;
  site.run(65s);
  CHECK_EQUAL(site.measure().of(model::metrics::reservations, {"moved_pod"}).value, 1);
  site.run(10s);
  CHECK_EQUAL(site.moves("spread", "cancelled"), 1);
  CHECK(site.keeper.evicted.empty() && site.keeper.stored.moves.under_way.empty());
  CHECK_EQUAL(site.measure().of(model::metrics::reservations, {"moved_pod"}).value, 0);
}

TEST(scheduling waits for the stored moves for ten seconds at most) {
  using answer = std::optional<model::write_result>;
  for (const auto& [failure, wait] : {std::pair{answer{}, 10s}, std::pair{answer{{503, "later"}}, 10s},
                                      std::pair{answer{{403, "forbidden"}}, 0s}}) {
    after_a_crash site;
    site.answer = [&, &given = failure](const model::write& what) {
      return std::holds_alternative<model::read_moves>(what) ? given : site.keeper.apply(what);
    };
    site.edit({.pods = {a_pod{"new"}}});
    site.pass(wait - 1s);
    CHECK_EQUAL(site.bound().empty(), wait > 0s);
    site.pass(2s);
    CHECK_EQUAL(site.bound().size(), 1U);
  }
}

TEST(it rests while a pod that may fit is pending but not for one that fits nowhere) {
  one_move site;
  site.answer = [&](const model::write& what) {
    return std::holds_alternative<model::bind_pod>(what) ? std::nullopt
                                                         : std::optional{site.keeper.apply(what)};
  };
  site.edit({.pods = {a_pod{"huge"}.requests("cpu: 9"), a_pod{"gated"}.spec("schedulingGates: [{name: g}]"),
                      a_pod{"new"}}});
  site.pass(30s);
  CHECK(site.keeper.evicted.empty() && site.is_in_state("resting"));
  site.release_answers([&](const model::write& what) { return site.keeper.apply(what); });
  site.edit({.deleted_pods = {"default/new"}});
  site.run(30s);
  CHECK_EQUAL(site.keeper.placement(), counts{{"n0", 1}});
}

TEST(it rests during a rollout until that has long stood still) {
  one_move site;
  for (const auto* revision : {"api-1", "api-2"})
    site.keeper.add(revision, {.requests = "cpu: 2", .parent = "Deployment api"}, {"n2"});
  site.run(9min);
  CHECK(site.keeper.evicted.empty() && site.is_in_state("resting"));
  site.run(2min);
  CHECK_EQUAL(site.keeper.placement(), counts{{"n0", 1}, {"n2", 2}});
}

TEST(a workload with a pod that is not Ready keeps the others) {
  pool site{"goals: [spread]"};
  site.keeper.add("web", {.spec = spread_of("web")}, {"n0", "n0", "n0"});
  site.keeper.change("web-1", [](model::pod& pod) {
    pod.details.edit().moves.edit().ready = model::move_facts::readiness::unready;
  });
  site.pass(1min);
  CHECK(site.keeper.evicted.empty());
}

TEST(room that is being cleared is kept for the pending pod) {
  pool site{"goals: [defragment], movesPerMinute: 6", "ab"};
  site.edit({.pods = {a_pod{"db"}.requests("cpu: 1").on("n0")}});
  site.keeper.add("web", {}, {"n1", "n1"});
  site.edit({.pods = {a_pod{"large"}.requests("cpu: 4")}});
  site.await_eviction();
  site.run(3s);
  site.edit({.pods = {a_pod{"small"}.requests("cpu: 1")}});
  site.run(30s);
  CHECK_EQUAL(site.bound(), strings{"web-2:n0", "small:n0", "large:n1", "web-3:n0"});
  CHECK_EQUAL(site.measure().of(model::metrics::reservations, {"cleared_room"}).value, 0);
}

TEST(new pods keep off a node that is being emptied and off one that has been) {
  pool site{"goals: [consolidate], movesPerMinute: 6", "ab"};
  site.edit({.pods = {a_pod{"db"}.requests("cpu: 2").on("n0")}});
  site.keeper.add("web", {.requests = "cpu: 100m"}, {"n1", "n1"});
  site.await_eviction();
  site.run(3s);
  site.edit({.pods = {a_pod{"early"}.requests("cpu: 500m")}});
  site.run(30s);
  site.edit({.pods = {a_pod{"late"}.requests("cpu: 500m"), a_pod{"too-large"}.requests("cpu: 2")}});
  CHECK_EQUAL(site.bound(), strings{"web-2:n0", "early:n0", "web-3:n0", "late:n0", "too-large:n1"});
}

TEST(a reload turns it off and the move under way is seen through) {
  pool site{"goals: [spread]"};
  site.keeper.add("web", {.spec = spread_of("web")}, {"n0", "n0", "n0"});
  site.await_eviction();
  site.reconfigure(rebalancing_with("goals: []"));
  site.run(2min);
  CHECK_EQUAL(site.keeper.placement(), counts{{"n0", 2}, {"n1", 1}});
}

} // namespace usher::test::moves_suite
