// Room that is kept for gangs, in the whole scheduler.

#include "usher/model/base/metrics.hpp"
#include "usher/test/support/gangs.hpp"
#include "usher/test/support/graceful.hpp"
#include "usher/test/support/queues.hpp"

#include <fmt/core.h>

namespace usher::test::reservations_suite {
namespace {

using namespace std::chrono_literals;

bool is_bound(const rig& scheduler, const std::string& pod) {
  return std::ranges::any_of(scheduler.bound(),
                             [&](const auto& each) { return each.starts_with(pod + ':'); });
}

double reservations(rig& scheduler, const char* purpose) {
  return scheduler.measure().of(model::metrics::reservations, {purpose}).value;
}

double reserved_gpus(rig& scheduler, const char* purpose) {
  return scheduler.measure().of(model::metrics::reserved, {purpose, std::string{gpu_resource}}).value;
}

a_pod small(std::string_view name, int count = 1) {
  return a_pod{name}.requests(gpu_request(count));
}

/// `old1` is on `n1` with 4 GPUs, and so on.
void half_fill(rig& scheduler, int nodes, std::string_view spec = {}) {
  messages::edit_cluster edits{gpu_nodes(nodes)};
  for (int i = 1; i <= nodes; ++i)
    edits.pods.push_back(small(fmt::format("old{}", i), 4).on(fmt::format("n{}", i)).spec(spec));
  scheduler.edit(edits);
}

void submit(rig& scheduler, std::string_view gang, int nodes, std::string_view spec = {}) {
  scheduler.edit({.pods = members_of(gang, nodes, gpu_request(8), spec), .objects = {a_gang(gang, nodes)}});
}

plugins::profiles_ptr with_args(std::string_view args) {
  return profile_of(fmt::format("pluginConfig: [{{name: GangReservation, args: {{{}}}}}]", args));
}

} // namespace

TEST(a gang starts once the pods have ended that ran when it came) {
  rig scheduler{profile_of()};
  half_fill(scheduler, 4);
  submit(scheduler, "big", 4);
  for (int i = 1; i <= 4; ++i) {
    scheduler.edit({.pods = {small(fmt::format("late{}", i))}});
    scheduler.pass(20s);
    CHECK_CONTAINS(scheduler.condition_of("late1"), "4 node(s) had their free room reserved for a pod group");
    scheduler.edit({.deleted_pods = {fmt::format("default/old{}", i)}});
  }
  CHECK_EQUAL(scheduler.bound().size(), 4);
  CHECK(is_bound(scheduler, "big-3"));
  CHECK_EQUAL(reservations(scheduler, "waiting_gang"), 0);
}

TEST(a pod that never ends does not keep room idle for ever) {
  rig scheduler{with_args("reservationTimeout: 20m")};
  half_fill(scheduler, 2);
  submit(scheduler, "big", 2);
  scheduler.edit({.deleted_pods = {"default/old2"}});
  scheduler.edit({.pods = {small("late", 8)}});
  scheduler.pass(19min);
  CHECK(!is_bound(scheduler, "late"));
  scheduler.pass(7min);
  CHECK(is_bound(scheduler, "late"));
  CHECK_EQUAL(reservations(scheduler, "waiting_gang"), 0);

  // It has ended after all. The gang reserves again, and for twice as long.
  scheduler.edit({.deleted_pods = {"default/old1"}});
  scheduler.pass(20s);
  scheduler.edit({.pods = {small("later", 8)}});
  scheduler.pass(35min);
  CHECK(!is_bound(scheduler, "later"));
  scheduler.edit({.deleted_pods = {"default/late"}});
  scheduler.pass(20s);
  CHECK(is_bound(scheduler, "big-1"));
}

TEST(an outlasted reservation moves to other nodes and waits for pods that have deadlines) {
  rig scheduler{with_args("reservationTimeout: 20m")};
  scheduler.edit({.nodes = gpu_nodes(3), .pods = {small("stays").on("n1"), small("ends", 6).on("n2")}});
  submit(scheduler, "big", 2);
  scheduler.edit({.pods = {small("late", 7)}});
  scheduler.pass(10min);
  CHECK(!is_bound(scheduler, "late"));
  scheduler.pass(16min);
  CHECK(is_bound(scheduler, "late"));
  CHECK_EQUAL(reserved_gpus(scheduler, "waiting_gang"), 16);

  rig patient{with_args("reservationTimeout: 20m")};
  half_fill(patient, 2, "activeDeadlineSeconds: 86400");
  submit(patient, "big", 2);
  patient.pass(3h);
  CHECK_EQUAL(reserved_gpus(patient, "waiting_gang"), 16);
}

TEST(a gang keeps as few nodes as it needs and other pods use the rest) {
  rig scheduler{profile_of()};
  half_fill(scheduler, 4);
  submit(scheduler, "big", 2);
  CHECK_EQUAL(reserved_gpus(scheduler, "waiting_gang"), 16);
  for (int i = 0; i < 12; ++i)
    scheduler.edit({.pods = {small(fmt::format("late{}", i))}});
  CHECK_EQUAL(scheduler.bound().size(), 8);
  scheduler.edit({.pods = {a_pod{"no-gpu"}.requests("cpu: 90"), a_pod{"b"}.requests("cpu: 90"),
                           a_pod{"c"}.requests("cpu: 90")}});
  CHECK_EQUAL(scheduler.bound().size(), 11);
}

TEST(kept room is used by a pod that ends in time or would be a victim or outranks the gang) {
  const std::tuple<std::string, std::string, bool> rows[] = {
    {"activeDeadlineSeconds: 300", "", true},
    {"activeDeadlineSeconds: 900", "", false},
    {"", "", false},
    {"priority: -1", "", true},
    {"priority: -1", "preemptionPolicy: Never", false},
    {"priority: 1, preemptionPolicy: Never", "", true},
  };
  for (const auto& [own, gangs, is_let_in] : rows) {
    const story told{fmt::format("{} beside {}", own, gangs)};
    rig scheduler{profile_of()};
    half_fill(scheduler, 2, "activeDeadlineSeconds: 600");
    submit(scheduler, "big", 2, gangs);
    scheduler.edit({.pods = {small("late").spec(own)}});
    CHECK_EQUAL(is_bound(scheduler, "late"), is_let_in);
  }
}

TEST(a gang that can never fit keeps nothing and the next one does) {
  const std::pair<std::string, std::vector<model::pod_ptr>> rows[] = {
    {"too many", members_of("never", 3, gpu_request(8))},
    {"too large", members_of("never", 3, gpu_request(9))},
    {"no such node", members_of("never", 3, gpu_request(1), "nodeSelector: {pool: none}")},
  };
  for (const auto& [cause, members] : rows) {
    const story told{cause};
    rig scheduler{profile_of()};
    half_fill(scheduler, 2);
    scheduler.edit({.pods = members, .objects = {a_gang("never", 3)}});
    CHECK_EQUAL(reservations(scheduler, "waiting_gang"), 0);
    scheduler.edit({.pods = {small("late")}});
    CHECK(is_bound(scheduler, "late"));
    submit(scheduler, "next", 2);
    CHECK_EQUAL(reserved_gpus(scheduler, "waiting_gang"), 16);
  }
}

TEST(room that a Deployment holds is not waited for) {
  rig scheduler{profile_of()};
  scheduler.edit({gpu_nodes(2),
                  {small("server").on("n1").with("metadata: {ownerReferences: [{apiVersion: apps/v1, kind: "
                                                 "ReplicaSet, name: web, uid: web, controller: true}]}")}});
  submit(scheduler, "big", 2);
  CHECK_EQUAL(reservations(scheduler, "waiting_gang"), 0);
}

TEST(the most important gang keeps the room and among equals the oldest) {
  for (const auto& [spec, winner] :
       {std::pair{"", "first-1"}, std::pair{"priority: 1, preemptionPolicy: Never", "second-1"}}) {
    rig scheduler{profile_of()};
    half_fill(scheduler, 2);
    submit(scheduler, "first", 2);
    submit(scheduler, "second", 2, spec);
    CHECK_EQUAL(scheduler.measure().of(model::metrics::waiting_gangs).value, 2);
    scheduler.edit({.deleted_pods = {"default/old1"}});
    scheduler.edit({.deleted_pods = {"default/old2"}});
    scheduler.pass(11s);
    CHECK_EQUAL(scheduler.bound().size(), 2);
    CHECK(is_bound(scheduler, winner));
    CHECK_EQUAL(reserved_gpus(scheduler, "waiting_gang"), 16);
  }
}

TEST(the end of a reservation wakes the pods that it kept out) {
  const std::pair<std::string, messages::edit_cluster> rows[] = {
    {"the group is deleted", {.deleted_objects = {a_gang("big", 2)->key}}},
    {"a member is deleted", {.deleted_pods = {"default/big-0"}}},
    {"it can no longer fit", {.deleted_nodes = {"n2"}}},
  };
  for (const auto& [cause, edits] : rows) {
    const story told{cause};
    rig scheduler{profile_of()};
    half_fill(scheduler, 2);
    submit(scheduler, "big", 2);
    scheduler.edit({.pods = {small("late")}});
    CHECK(scheduler.bound().empty());
    scheduler.edit(edits);
    scheduler.pass(11s);
    CHECK(is_bound(scheduler, "late"));
  }
}

TEST(no room is kept for a waiting gang if that is turned off) {
  rig scheduler{with_args("reserveForWaitingGang: false")};
  half_fill(scheduler, 2);
  submit(scheduler, "big", 2);
  scheduler.edit({.pods = {small("late")}});
  CHECK(is_bound(scheduler, "late"));
}

TEST(minResources stay with a group until its pods come) {
  rig scheduler{profile_of()};
  scheduler.edit({gpu_nodes(1)});
  for (const auto* app : {"a", "b", "c"})
    scheduler.edit(
      {.pods = {a_member(app, 0, "cpu: 8")}, .objects = {a_gang(app, 1, "minResources: {cpu: 64}")}});
  scheduler.edit({.pods = {a_pod{"other"}.requests("cpu: 40")}});
  CHECK_EQUAL(reservations(scheduler, "waiting_gang"), 1);
  CHECK_EQUAL(scheduler.bound(), {"a-0:n1"});
  CHECK_EQUAL(scheduler.measure().of(model::metrics::reserved, {"min_resources", "cpu"}).value, 56);
  scheduler.edit({.pods = {a_member("a", 1, "cpu: 28"), a_member("a", 2, "cpu: 28")}});
  CHECK_EQUAL(scheduler.bound().size(), 3);
  CHECK_EQUAL(reservations(scheduler, "min_resources"), 0);
  scheduler.edit({.deleted_pods = {"default/a-0", "default/a-1", "default/a-2"}});
  scheduler.pass(11s);
  CHECK(is_bound(scheduler, "b-0") && !is_bound(scheduler, "c-0"));
}

TEST(the room of a lost member waits a while for its replacement) {
  for (const auto& [delay, winner] : {std::pair{20s, "train-4"}, std::pair{45s, "notebook"}}) {
    rig scheduler{profile_of()};
    scheduler.edit({gpu_nodes(4)});
    submit(scheduler, "train", 4);
    scheduler.edit({.pods = {small("notebook")}});
    scheduler.edit({.deleted_pods = {"default/train-3"}});
    CHECK_EQUAL(reserved_gpus(scheduler, "lost_member"), 8);
    scheduler.pass(delay);
    scheduler.edit({.pods = {a_member("train", 4, gpu_request(8))}});
    CHECK_EQUAL(scheduler.bound().size(), 5);
    CHECK(is_bound(scheduler, winner));
    CHECK_EQUAL(reservations(scheduler, "lost_member"), 0);
  }
}

TEST(no room is kept for a member above the minimum or for a gang that has ended) {
  rig scheduler{profile_of()};
  scheduler.edit({gpu_nodes(3), members_of("g", 3, gpu_request(8)), {a_gang("g", 2)}});
  scheduler.edit({.deleted_pods = {"default/g-2"}});
  CHECK_EQUAL(reservations(scheduler, "lost_member"), 0);
  scheduler.edit({.deleted_pods = {"default/g-1"}});
  CHECK_EQUAL(reserved_gpus(scheduler, "lost_member"), 8);
  scheduler.edit({.deleted_pods = {"default/g-0"}});
  CHECK_EQUAL(reservations(scheduler, "lost_member"), 0);
}

TEST(the survivors of a broken gang are reported and are released only if that is asked for) {
  for (const bool releases : {false, true}) {
    rig scheduler{releases ? with_args("releaseSurvivors: true") : profile_of()};
    scheduler.edit({gpu_nodes(4)});
    submit(scheduler, "train", 4);
    scheduler.edit({.pods = {small("urgent").priority(1)}});
    scheduler.edit({.pods = {a_member("train", 4, gpu_request(8))}});
    scheduler.pass(55s);
    CHECK_EQUAL(scheduler.preempted().size(), 1);
    CHECK_EQUAL(scheduler.measure().of(model::metrics::broken_gangs).value, 0);
    scheduler.pass(10s);
    CHECK_EQUAL(scheduler.preempted().size(), releases ? 4 : 1);
    CHECK_EQUAL(scheduler.measure().of(model::metrics::broken_gangs).value, releases ? 0 : 1);
    CHECK_EQUAL(
      std::ranges::count(
        scheduler.events,
        R"(the pod group "train" has 3 of the 4 members that it needs, and has lacked some for 1m0s)"),
      3);
  }
}

TEST(every gang gets its minimum before another grows) {
  rig scheduler{profile_of()};
  messages::edit_cluster edits{gpu_nodes(8)};
  for (const auto* gang : {"a", "b", "c"}) {
    edits.objects.push_back(a_gang(gang, 2));
    std::ranges::copy(members_of(gang, 8, gpu_request(8)), std::back_inserter(edits.pods));
  }
  scheduler.edit(edits);
  CHECK_EQUAL(scheduler.bound().size(), 8);
  for (const auto* gang : {"a", "b", "c"})
    CHECK(std::ranges::count_if(scheduler.bound(),
                                [&](const auto& each) { return each.starts_with(gang); }) >= 2);
}

TEST(the settings are checked) {
  CHECK_CONTAINS(refusal_of([] { with_args("replacementTimeout: -1s"); }), "replacementTimeout: is negative");
  CHECK_CONTAINS(refusal_of([] { with_args("brokenGangTimeout: 0s"); }), "brokenGangTimeout: is too short");
  CHECK_CONTAINS(refusal_of([] { with_args("release: true"); }), "release");
}

} // namespace usher::test::reservations_suite
