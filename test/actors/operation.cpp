// A scheduler that runs for long: watches that lag, reloads, stopping, and what it says of itself.

#include "usher/model/base/metrics.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/rig.hpp"

#include <fmt/core.h>

namespace usher::test::operation_suite {
namespace {

using namespace std::chrono_literals;
namespace metrics = model::metrics;

a_pod big(std::string_view name) {
  return a_pod{name}.requests("cpu: 3");
}

std::string queue_gauges(rig& scheduler) {
  auto readings = scheduler.measure();
  const auto in = [&](const char* queue) { return readings.of(metrics::pending_pods, {queue}).value; };
  return fmt::format(
    "{} ready, {} unschedulable, {} gated; {} by fit, {} by gates", in("active") + in("backoff"),
    in("unschedulable"), in("gated"),
    readings.of(metrics::unschedulable_pods, {"NodeResourcesFit", "default-scheduler"}).value,
    readings.of(metrics::unschedulable_pods, {"SchedulingGates", "default-scheduler"}).value);
}

bool is_bind(const model::write& what) {
  return std::holds_alternative<model::bind_pod>(what);
}

} // namespace

TEST(a name that is used again while the watch is cut moves its room and takes no stale bind) {
  for (const bool is_bind_in_flight : {false, true}) {
    rig scheduler{profile_of()};
    if (is_bind_in_flight)
      scheduler.answer = [](const model::write&) { return std::nullopt; };
    scheduler.edit({{a_node{"n1"}}, {big("web"), big("next")}});
    scheduler.is_watch_cut = true;
    scheduler.edit({{a_node{"n2"}}, {big("web").with("metadata: {uid: new}").spec("schedulerName: other")}});
    scheduler.release_answers();
    CHECK_EQUAL(scheduler.condition_of("web"), "");
    scheduler.cluster.edit({.pods = {big("web").with("metadata: {uid: new}").on("n2")}});
    scheduler.is_watch_cut = false;
    scheduler.pass(5s);
    CHECK_EQUAL(scheduler.bound().back(), "next:n1");
    scheduler.edit({.pods = {big("last")}});
    CHECK_CONTAINS(scheduler.condition_of("last"), "2 Insufficient cpu");
  }
}

TEST(a binding that the watch holds back for minutes keeps its room) {
  rig scheduler{profile_of()};
  scheduler.answer = [&](const model::write& what) {
    scheduler.is_watch_cut = true;
    return scheduler.cluster.apply(what);
  };
  scheduler.edit({{a_node{"n1"}}, {big("first"), big("second")}});
  scheduler.pass(20min);
  CHECK_EQUAL(scheduler.bound(), {"first:n1"});
  CHECK_EQUAL(scheduler.measure().of(metrics::cache_size, {"assumed_pods"}).value, 1);
}

TEST(a bind whose answer is lost is counted once) {
  rig scheduler{profile_of()};
  scheduler.answer = [&](const model::write& what) {
    const auto result = scheduler.cluster.apply(what);
    return is_bind(what) ? model::write_result{0, "lost", true} : result;
  };
  scheduler.edit({{a_node{"n1"}}, {big("web"), a_pod{"small"}.requests("cpu: 1")}});
  scheduler.pass(2min);
  CHECK_EQUAL(scheduler.bound(), {"web:n1", "small:n1"});
  CHECK_EQUAL(scheduler.events.size(), 2);
  CHECK_EQUAL(scheduler.measure().of(metrics::attempts, {"default-scheduler", "scheduled"}).value, 2);
}

TEST(the status of a failed bind cannot undo the bind that follows) {
  rig scheduler{profile_of()};
  std::vector<model::write> statuses;
  scheduler.answer = [&](const model::write& what) -> std::optional<model::write_result> {
    if (std::holds_alternative<model::mark_unscheduled>(what)) {
      statuses.push_back(what);
      return std::nullopt;
    }
    return is_bind(what) && statuses.empty() ? model::write_result{403, "refused"}
                                             : scheduler.cluster.apply(what);
  };
  scheduler.edit({{a_node{"n1"}}, {big("web")}});
  scheduler.pass(2s);
  CHECK_EQUAL(scheduler.bound(), {"web:n1"});
  CHECK_EQUAL(scheduler.cluster.apply(statuses.at(0)).status, 409);
}

TEST(the gauges follow gated pods that are ungated or deleted or made too big) {
  const auto gated = [](std::string_view name) {
    return a_pod{name}.spec("schedulingGates: [{name: wait}]");
  };
  rig scheduler{profile_of()};
  scheduler.edit({{a_node{}}, {gated("freed"), gated("deleted"), gated("grown")}});
  CHECK_EQUAL(queue_gauges(scheduler), "0 ready, 0 unschedulable, 3 gated; 0 by fit, 3 by gates");
  scheduler.edit(
    {.pods = {a_pod{"freed"}, gated("grown").requests("cpu: 9")}, .deleted_pods = {"default/deleted"}});
  CHECK_EQUAL(queue_gauges(scheduler), "0 ready, 0 unschedulable, 1 gated; 0 by fit, 1 by gates");
  scheduler.edit({.pods = {a_pod{"grown"}.requests("cpu: 9")}});
  CHECK_EQUAL(queue_gauges(scheduler), "0 ready, 1 unschedulable, 0 gated; 1 by fit, 0 by gates");
  scheduler.edit({.deleted_pods = {"default/grown"}});
  CHECK_EQUAL(queue_gauges(scheduler), "0 ready, 0 unschedulable, 0 gated; 0 by fit, 0 by gates");
}

TEST(a tiny pod gets past thousands of hopeless ones and the writes stay bounded) {
  constexpr int hopeless = 3000;
  rig scheduler{profile_of()};
  int writes = 0;
  scheduler.answer = [&](const model::write& what) -> std::optional<model::write_result> {
    ++writes;
    return std::holds_alternative<model::record_event>(what) ? std::nullopt
                                                             : std::optional{scheduler.cluster.apply(what)};
  };
  messages::edit_cluster start{{a_node{"n1"}}};
  const model::pod_ptr model = a_pod{}.spec("nodeSelector: {no: such}").priority(9);
  for (int i = 0; i < hopeless; ++i) {
    auto pod = std::make_shared<model::pod>(*model);
    pod->name = pod->uid = fmt::format("p{}", i);
    start.pods.push_back(std::move(pod));
  }
  scheduler.edit(start);
  for (int tenths = 1; tenths <= 300; ++tenths) {
    scheduler.edit({{a_node{"n1"}.labels(fmt::format("beat: b{}", tenths))}});
    if (tenths == 100) {
      scheduler.edit({.pods = {a_pod{"tiny"}}});
      CHECK_EQUAL(scheduler.bound(), {"tiny:n1"});
    }
    scheduler.pass(100ms);
  }
  CHECK(writes < hopeless + 100);
  CHECK(scheduler.measure().of(metrics::events_waiting).value <= 3 * hopeless);
}

TEST(attempts are counted and timed from when the pod was first ready) {
  rig scheduler{profile_of()};
  scheduler.edit({{a_node{"n1"}.offers("cpu: 1")}, {big("web")}});
  scheduler.pass(3s);
  scheduler.edit({{a_node{"n2"}}});
  auto readings = scheduler.measure();
  CHECK_EQUAL(readings.of(metrics::journey_duration, {"2"}).value, 3);
  CHECK_EQUAL(readings.of(metrics::attempts_needed).counts, {0, 1, 0, 0, 0, 0});
  CHECK_EQUAL(readings.of(metrics::attempts, {"default-scheduler", "unschedulable"}).value, 1);
  CHECK_EQUAL(readings.of(metrics::incoming_pods, {"NodeAdd", "active"}).value, 1);
  CHECK_EQUAL(readings.of(metrics::preemption_attempts).value, 1);
}

TEST(new rules apply to the pods that were waiting) {
  rig scheduler{profile_of()};
  scheduler.edit({{a_node{"n1"}.spec("unschedulable: true")}, {a_pod{"web"}}});
  scheduler.reconfigure(profile_of("plugins: {multiPoint: {disabled: [{name: NodeUnschedulable}]}}"));
  CHECK_EQUAL(scheduler.bound(), {"web:n1"});
}

TEST(a binding ends under the rules that began it and holds its room although its profile is gone) {
  for (const int status : {201, 403}) {
    int after_binds = 0;
    rig scheduler{profile_with({{.post_bind = [&](const auto&) {
      ++after_binds;
      return plugins::effects{};
    }}})};
    scheduler.answer = [&](const model::write& what) {
      return is_bind(what) ? std::nullopt : std::optional{scheduler.cluster.apply(what)};
    };
    scheduler.edit({{a_node{"n1"}}, {big("old"), big("new").spec("schedulerName: other")}});
    scheduler.reconfigure(profile_of("schedulerName: other"));
    CHECK_CONTAINS(scheduler.condition_of("new"), "Insufficient cpu");
    scheduler.release_answers([&](const model::write& what) {
      const bool is_refused =
        status != 201 && is_bind(what) && std::get<model::bind_pod>(what).pod->name == "old";
      return is_refused ? model::write_result{status} : scheduler.cluster.apply(what);
    });
    scheduler.pass(20s);
    CHECK_EQUAL(scheduler.bound(), {status == 201 ? "old:n1" : "new:n1"});
    CHECK_EQUAL(after_binds, status == 201 ? 1 : 0);
  }
}

TEST(stopping waits for a bind that is in doubt) {
  rig scheduler{profile_of()};
  scheduler.answer = [](const model::write&) { return model::write_result{504, "timed out", true}; };
  scheduler.edit({{a_node{"n1"}}, {a_pod{"web"}}});
  CHECK_EQUAL(scheduler.measure().of(metrics::bindings_in_doubt).value, 1);
  scheduler.shut_down();
  CHECK_EQUAL(scheduler.state(), "running");
  scheduler.answer = nullptr;
  scheduler.pass(1s);
  CHECK_EQUAL(scheduler.state(), "stopped");
  CHECK_EQUAL(scheduler.bound(), {"web:n1"});
}

} // namespace usher::test::operation_suite
