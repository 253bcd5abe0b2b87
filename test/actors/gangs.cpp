// Gangs in the whole scheduler. test/unit/scheduling/gang_cycle.cpp has the choice of nodes, domains and
// victims.

#include "usher/test/support/gangs.hpp"

#include "usher/config/versions.hpp"
#include "usher/model/base/metrics.hpp"
#include "usher/model/decode/decode_groups.hpp"
#include "usher/model/objects/group_membership.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/graceful.hpp"

#include <fmt/format.h>

namespace usher::test::gangs_suite {
namespace {

using namespace std::chrono_literals;
using answer = std::optional<model::write_result>;

std::vector<model::node_ptr> nodes(std::size_t count) {
  return nodes_in_racks(strings(count, "a"));
}

/// Without their nodes.
strings names_bound(const rig& scheduler) {
  auto names = scheduler.bound();
  for (auto& each : names)
    each.resize(each.find(':'));
  return names;
}

double held_pods(rig& scheduler) {
  return scheduler.measure().of(model::metrics::cache_size, {"assumed_pods"}).value;
}

rig::answerer refusing_to_bind(rig& scheduler, std::string name) {
  return [&scheduler, name = std::move(name)](const model::write& what) -> answer {
    const auto* binding = std::get_if<model::bind_pod>(&what);
    if (binding != nullptr && binding->pod->name.starts_with(name))
      return model::write_result{403, "denied"};
    return scheduler.cluster.apply(what);
  };
}

/// Keeps what is written to PodGroups.
void record_statuses(rig& scheduler, strings& into) {
  scheduler.answer = [&](const model::write& what) {
    if (const auto* call = std::get_if<model::api_call>(&what))
      into.push_back(call->body);
    return scheduler.cluster.apply(what);
  };
}

const plugins::profiles_ptr& with_native_groups() {
  static const auto profiles = profile_of({}, {}, {.pod_groups = true});
  return profiles;
}

model::pod_ptr native_member(std::string_view name, std::string_view group) {
  return a_pod{name}
    .requests("cpu: 4")
    .spec(fmt::format("schedulingGroup: {{podGroupName: {}}}", group))
    .decoded(with_native_groups()->decoding);
}

/// As the watch of finished members shows it.
model::object_ptr ended(const a_pod& member, std::string_view phase = "Succeeded",
                        const model::decode_options& options = {}) {
  const document source{member.with(fmt::format("status: {{phase: {}}}", phase)).json()};
  return std::make_shared<const model::object>(decode_finished_pod(source.root(), options));
}

std::vector<model::object_ptr> with_successes(model::object_ptr group, int count) {
  std::vector all{std::move(group)};
  for (int i = 0; i < count; ++i)
    all.push_back(ended(a_member(all.front()->key.name, i)));
  return all;
}

} // namespace

TEST(of two interleaved gangs one runs whole and the other holds nothing until the first ends) {
  rig scheduler{profile_of()};
  scheduler.edit({.nodes = nodes(5), .objects = {a_gang("a", 6), a_gang("b", 6)}});
  for (int i = 0; i < 6; ++i) {
    CHECK(scheduler.bound().empty());
    scheduler.edit({.pods = {a_member("a", i), a_member("b", i)}});
  }
  CHECK_EQUAL(names_bound(scheduler), {"a-0", "a-1", "a-2", "a-3", "a-4", "a-5"});
  CHECK_EQUAL(held_pods(scheduler), 0);
  CHECK_CONTAINS(
    scheduler.condition_of("b-0"),
    R"(pod group is unschedulable ("b"): 4 of 6 fit; the fifth, b-4, does not: 0/5 nodes are available: 5 Insufficient cpu.)");
  CHECK(scheduler.condition_of("b-5").starts_with("0/5 nodes are available: 5 Insufficient cpu."));

  scheduler.pass(20s);
  scheduler.edit({.pods = {a_pod{"small"}.requests("cpu: 2")}});
  CHECK_EQUAL(names_bound(scheduler).back(), "small");
  scheduler.edit({.deleted_pods = {"default/a-0", "default/a-1", "default/a-2", "default/a-3", "default/a-4",
                                   "default/a-5"}});
  CHECK_EQUAL(scheduler.bound().size(), 13);
}

TEST(gangs that do not fit leave each other asleep) {
  rig scheduler{profile_of()};
  scheduler.edit({nodes(2), members_of("a", 5), {a_gang("a", 5), a_gang("b", 5)}});
  scheduler.edit({.pods = members_of("b", 5)});
  scheduler.pass(60s);
  CHECK_EQUAL(
    scheduler.measure().of(model::metrics::gang_attempts, {"default-scheduler", "unschedulable"}).value, 2);
}

TEST(members wait for their group and for each other and say so) {
  rig scheduler{profile_of()};
  scheduler.edit({nodes(2), members_of("g", 2), {served_marker(model::resource::coscheduling_groups)}});
  CHECK_EQUAL(scheduler.condition_of("g-0"),
              R"(waiting for pods's pod group "g" to appear in scheduling queue)");
  scheduler.edit({.objects = {a_gang("g", 3)}});
  CHECK_CONTAINS(scheduler.condition_of("g-1"), "waiting for minCount pods from a gang");
  scheduler.edit({.pods = {a_member("g", 2).spec("schedulingGates: [{name: quota}]"),
                           a_member("g", 3).spec("schedulerName: other")}});
  CHECK(scheduler.bound().empty());
  scheduler.edit({.pods = {a_member("g", 2)}});
  CHECK_EQUAL(names_bound(scheduler), {"g-0", "g-1", "g-2"});
}

TEST(what lets a gang start wakes it) {
  const std::pair<std::string, messages::edit_cluster> rows[] = {
    {"a node", {.nodes = {a_node{"more"}}}},
    {"a lower minimum", {.objects = {a_gang("g", 2)}}},
    {"a smaller member", {.pods = {a_member("g", 2, "cpu: 0")}}},
    {"a member that somebody else has bound", {.pods = {a_member("g", 7).on("elsewhere")}}},
    {"the end of the API",
     {.deleted_objects = {a_gang("g", 3)->key, served_marker(model::resource::coscheduling_groups)->key}}},
  };
  for (const auto& [cause, edits] : rows) {
    const story told{cause};
    rig scheduler{profile_of()};
    scheduler.edit(
      {nodes(1), members_of("g", 3), {a_gang("g", 3), served_marker(model::resource::coscheduling_groups)}});
    scheduler.pass(20s);
    CHECK(scheduler.bound().empty());
    scheduler.edit(edits);
    scheduler.pass(3s);
    CHECK(scheduler.bound().size() >= 2);
  }
}

TEST(the label means nothing without its API or its plugin) {
  rig plain{profile_of()};
  plain.edit({nodes(1), members_of("g", 3)});
  CHECK_EQUAL(plain.bound().size(), 2);
  CHECK_CONTAINS(fmt::to_string(fmt::join(plain.log, "\n")),
                 "default/g-0 names a pod group, but is scheduled alone");

  rig disabled{profile_of("plugins: {multiPoint: {disabled: [{name: Coscheduling}]}}")};
  disabled.edit({nodes(1), members_of("g", 3), {a_gang("g", 3)}});
  CHECK_EQUAL(disabled.bound().size(), 2);
  CHECK(disabled.calls.empty());
}

TEST(members beyond the minimum go with the gang if they fit and alone later) {
  rig scheduler{profile_of()};
  scheduler.edit({nodes_in_racks({"a", "a", "b"}), members_of("g", 5), {a_gang("g", 2, in_one_rack)}});
  CHECK_EQUAL(scheduler.bound(), {"g-0:n1", "g-1:n2", "g-2:n1", "g-3:n2"});
  CHECK_CONTAINS(scheduler.condition_of("g-4"),
                 "1 node(s) were outside the pod group's domain rack=a, 2 Insufficient cpu");
  scheduler.edit({.nodes = {a_node{"n3"}.labels("rack: a")}});
  CHECK_EQUAL(scheduler.bound().back(), "g-4:n3");
}

TEST(a gang that was bound in part is completed before anything else takes the room) {
  rig scheduler{profile_of()};
  scheduler.edit({nodes(2),
                  {a_pod{"earlier"}.requests("cpu: 4"), a_member("g", 0).on("n1"), a_member("g", 1),
                   a_member("g", 2), a_member("g", 3)},
                  {a_gang("g", 4)}});
  CHECK_EQUAL(names_bound(scheduler), {"g-1", "g-2", "g-3"});
}

TEST(only a member of its own that has done its part counts towards the minimum) {
  const auto last = a_member("g", 2);
  const std::tuple<std::string, model::object_ptr, std::size_t> rows[] = {
    {"it has succeeded", ended(last), 1},
    {"it has failed", ended(last, "Failed"), 0},
    {"it has been evicted", ended(last.with("metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}")), 0},
    {"it is of another gang", ended(a_member("h", 2)), 0},
    {"it is in another namespace", ended(last.with("metadata: {namespace: other}")), 0},
    {"it is of a native group",
     ended(last.spec("schedulingGroup: {podGroupName: g}"), "Succeeded", {.reads_scheduling_group = true}),
     0},
    {"native groups are off", ended(last.spec("schedulingGroup: {podGroupName: g}")), 1},
    {"it is the pending one", ended(a_member("g", 9)), 0},
  };
  for (const auto& [cause, member, bound] : rows) {
    for (const bool comes_late : {false, true}) {
      const story told{cause + (comes_late ? ", which is seen late" : "")};
      rig scheduler{profile_of()};
      scheduler.edit({nodes(2), {}, with_successes(a_gang("g", 4), 2)});
      if (comes_late)
        scheduler.edit({.pods = {a_member("g", 9)}});
      CHECK(scheduler.bound().empty());
      scheduler.edit({.objects = {member}});
      if (!comes_late)
        scheduler.edit({.pods = {a_member("g", 9)}});
      CHECK_EQUAL(scheduler.bound().size(), bound);
    }
  }
}

TEST(a success that has been deleted counts no more) {
  rig scheduler{profile_of()};
  scheduler.edit({nodes(2), {}, with_successes(a_gang("g", 4), 3)});
  scheduler.edit({.deleted_objects = {ended(a_member("g", 0))->key}});
  scheduler.edit({.pods = {a_member("g", 9)}});
  CHECK_CONTAINS(scheduler.condition_of("g-9"), "waiting for minCount pods from a gang");
}

TEST(a member that both watches show counts once) {
  rig scheduler{profile_of()};
  strings statuses;
  record_statuses(scheduler, statuses);
  const auto running = [](int number) {
    return a_member("g", number).on("n1").with("status: {phase: Running}");
  };
  scheduler.edit({nodes(3), {running(0), running(1), a_member("g", 2)}, with_successes(a_gang("g", 4), 2)});
  scheduler.pass(20s);
  CHECK(scheduler.bound().empty());
  CHECK_CONTAINS(statuses.back(), R"("phase":"Pending","running":0,"succeeded":2)");
  scheduler.edit({.deleted_pods = {"default/g-0", "default/g-1"}});
  scheduler.edit({.pods = {a_member("g", 3)}});
  CHECK_EQUAL(names_bound(scheduler), {"g-2", "g-3"});
}

TEST(every wave of a job runs whichever watch is ahead) {
  for (const auto spec : {std::string_view{}, in_one_rack, std::string_view{"minResources: {cpu: 8}"}}) {
    for (const bool success_is_first : {false, true}) {
      const story told{fmt::format("{} {}", spec, success_is_first)};
      rig scheduler{profile_of()};
      scheduler.edit({nodes(2), members_of("g", 4), {a_gang("g", 4, spec)}});
      for (int first = 4; first < 102; first += 4) {
        messages::edit_cluster successes;
        messages::edit_cluster pods;
        for (int i = first; i < first + 4; ++i) {
          successes.objects.push_back(ended(a_member("g", i - 4)));
          pods.deleted_pods.push_back(fmt::format("default/g-{}", i - 4));
          if (i < 102)
            pods.pods.push_back(a_member("g", i));
        }
        scheduler.edit(success_is_first ? successes : pods);
        scheduler.edit(success_is_first ? pods : successes);
        scheduler.pass(2s);
        CHECK_EQUAL(scheduler.bound().size(), std::min(first + 4, 102));
      }
    }
  }
}

TEST(the rest of the minimum still goes together and needs only its own room) {
  rig scheduler{profile_of()};
  scheduler.edit({nodes(1),
                  {a_pod{"other"}.requests("cpu: 2").on("n1"), a_member("g", 8), a_member("g", 9)},
                  with_successes(a_gang("g", 4, "minResources: {cpu: 8}"), 2)});
  CHECK(scheduler.bound().empty());
  CHECK_CONTAINS(scheduler.condition_of("g-8"), "3 of 4 fit, with 2 succeeded; the fourth, g-9, does not");
  scheduler.edit({.deleted_pods = {"default/other"}});
  scheduler.pass(2s);
  CHECK_EQUAL(names_bound(scheduler), {"g-8", "g-9"});
}

TEST(a wave joins the members that run and else takes any one domain) {
  for (const int successes : {2, 8}) {
    rig joining{profile_of()};
    joining.edit({nodes_in_racks({"a", "b", "b"}),
                  {a_member("g", 20).on("n1"), a_member("g", 21), a_member("g", 22)},
                  with_successes(a_gang("g", 4, in_one_rack), successes)});
    CHECK_EQUAL(joining.bound(), {"g-21:n1"});

    rig alone{profile_of()};
    alone.edit({nodes_in_racks({"a", "b", "b"}),
                {a_member("g", 21, "cpu: 4"), a_member("g", 22, "cpu: 4")},
                with_successes(a_gang("g", 4, in_one_rack), successes)});
    CHECK_EQUAL(alone.bound(), {"g-21:n2", "g-22:n3"});
  }
}

TEST(the successes of a native group count too) {
  rig scheduler{with_native_groups()};
  strings statuses;
  record_statuses(scheduler, statuses);
  scheduler.edit({nodes(1),
                  {native_member("b", "g")},
                  {an_object("PodGroup", "g", "spec: {schedulingPolicy: {gang: {minCount: 2}}}")}});
  CHECK(scheduler.bound().empty());
  scheduler.edit({.objects = {ended(a_pod{"a"}.spec("schedulingGroup: {podGroupName: g}"), "Succeeded",
                                    with_native_groups()->decoding)}});
  CHECK_EQUAL(scheduler.bound(), {"b:n1"});
  CHECK_CONTAINS(statuses.back(), R"("status":"True","reason":"Scheduled")");
}

TEST(a gang that cannot be completed is reported) {
  rig scheduler{profile_of()};
  strings statuses;
  record_statuses(scheduler, statuses);
  scheduler.edit(
    {nodes(1), {a_member("g", 0).on("n1"), a_member("g", 1), a_member("g", 2)}, {a_gang("g", 3)}});
  CHECK(scheduler.bound().empty());
  CHECK_CONTAINS(scheduler.condition_of("g-1"),
                 "2 of 3 fit, with 1 placed already; the third, g-2, does not");
  CHECK_CONTAINS(statuses.back(), R"("phase":"Unknown")");
}

TEST(a member whose bind fails keeps its room and completes the gang) {
  rig scheduler{profile_of()};
  scheduler.answer = refusing_to_bind(scheduler, "g-2");
  scheduler.edit({nodes(2), members_of("g", 4), {a_gang("g", 4)}});
  CHECK_CONTAINS(scheduler.condition_of("g-2"), "denied");
  scheduler.edit({.pods = {a_pod{"rival"}.requests("cpu: 2")}});
  scheduler.answer = nullptr;
  scheduler.pass(3s);
  CHECK_EQUAL(names_bound(scheduler), {"g-0", "g-1", "g-3", "g-2"});
}

TEST(a gang whose every bind fails holds nothing) {
  rig scheduler{profile_of()};
  scheduler.answer = refusing_to_bind(scheduler, "g-");
  scheduler.edit({nodes(1), members_of("g", 2), {a_gang("g", 2)}});
  scheduler.edit({.pods = {a_pod{"rival"}.requests("cpu: 4")}});
  CHECK_EQUAL(scheduler.bound(), {"rival:n1"});
}

TEST(a spare member does not spare a gang whose binds fail its backoff) {
  rig scheduler{profile_of()};
  int binds = 0;
  scheduler.answer = [&, refuse = refusing_to_bind(scheduler, "g-")](const model::write& what) {
    binds += std::holds_alternative<model::bind_pod>(what) ? 1 : 0;
    return binds > 100 ? scheduler.cluster.apply(what) : refuse(what);
  };
  scheduler.edit({nodes(1), members_of("g", 3), {a_gang("g", 2)}});
  scheduler.pass(4s);
  CHECK_EQUAL(binds, 6);
}

TEST(no member is bound until the minimum is through Permit and PreBind) {
  const auto last_waits = [](const plugins::placement& where, auto&&...) {
    return plugins::step{.wait = where.pod->name == "g-2" ? 30s : 0s};
  };
  for (const auto& slow : {script{.permit = last_waits}, script{.pre_bind = last_waits}}) {
    for (const auto& verdict : {plugins::verdict{}, plugins::verdict::unschedulable("no")}) {
      rig scheduler{profile_with({slow})};
      scheduler.edit({nodes(2), members_of("g", 3), {a_gang("g", 3)}});
      scheduler.edit({.pods = {a_member("g", 3, "cpu: 1")}}); // The three held ones must not count for it.
      CHECK(scheduler.bound().empty());
      scheduler.edit({.deleted_pods = verdict.passed() ? strings{} : strings{"default/g-3"}});
      scheduler.signal({"g-2", "Scripted", verdict});
      CHECK_EQUAL(scheduler.bound().size(), verdict.passed() ? 4 : 0);
      CHECK_EQUAL(held_pods(scheduler), 0);
      if (!verdict.passed())
        CHECK_CONTAINS(scheduler.condition_of("g-0"), "the binding of g-2 has failed");
    }
  }
}

TEST(a gang lets go if the node of a waiting member is deleted) {
  const script slow{.pre_bind = [](const plugins::placement& where) {
    return plugins::step{.wait = where.pod->name == "g-1" ? 30s : 0s};
  }};
  rig scheduler{profile_with({slow})};
  scheduler.edit({nodes(2), members_of("g", 2, "cpu: 4"), {a_gang("g", 2)}});
  scheduler.edit({.deleted_nodes = {"n1"}});
  scheduler.signal({"g-1", "Scripted", {}});
  CHECK(scheduler.bound().empty());
  CHECK_EQUAL(held_pods(scheduler), 0);
}

TEST(members do not get the same device and a gang that fails keeps none) {
  rig scheduler{profile_of()};
  messages::edit_cluster edits{
    {a_host("n1")}, {}, {a_gang("g", 3), a_device_class(), a_slice("n1", "{name: a}, {name: b}")}};
  for (int i = 0; i < 3; ++i) {
    edits.objects.push_back(a_device_claim(fmt::format("c{}", i), gpus()));
    edits.pods.push_back(claiming(a_member("g", i, "cpu: 0"), {fmt::format("c{}", i)}));
  }
  scheduler.edit(edits);
  CHECK_CONTAINS(scheduler.condition_of("g-0"), "2 of 3 fit");
  CHECK_EQUAL(scheduler.measure().of(model::metrics::held_objects).value, 0);
  scheduler.edit({.objects = {a_slice("n1", "{name: a}, {name: b}, {name: c}")}});
  scheduler.pass(3s);
  CHECK_EQUAL(scheduler.bound().size(), 3);
}

TEST(devices that were left allocated in a rack that is too small are all freed at once) {
  rig scheduler{profile_of()};
  messages::edit_cluster edits{nodes_in_racks({"a", "b"}),
                               {},
                               {a_gang("g", 3, in_one_rack), a_device_class(),
                                a_slice("n1", "{name: d0}, {name: d1}"),
                                a_slice("n2", "{name: d0}, {name: d1}, {name: d2}")}};
  for (int i = 0; i < 3; ++i) {
    edits.objects.push_back(
      a_device_claim(fmt::format("c{}", i), gpus(), i < 2 ? allocated("n1", fmt::format("d{}", i)) : ""));
    edits.pods.push_back(claiming(a_member("g", i, "cpu: 0"), {fmt::format("c{}", i)}));
  }
  scheduler.edit(edits);
  scheduler.pass(1500ms);
  CHECK_EQUAL(scheduler.bound(), {"g-0:n2", "g-1:n2", "g-2:n2"});
}

TEST(members get the devices of a class by its extended resource) {
  for (const int minimum : {2, 3}) {
    rig scheduler{profile_of({}, {}, config::features_of({36}, {}))};
    messages::edit_cluster edits{
      nodes_in_racks({"a", "b"}),
      {},
      {a_gang("g", minimum, fmt::format("{}, minResources: {{a.io/gpu: 2}}", in_one_rack)),
       a_device_class("spec: {extendedResourceName: a.io/gpu}"), a_slice("n1", "{name: a}"),
       a_slice("n2", "{name: a}, {name: b}")}};
    edits.pods = members_of("g", minimum, "a.io/gpu: 1");
    scheduler.edit(edits);
    CHECK_EQUAL(scheduler.bound(), minimum == 2 ? strings{"g-0:n2", "g-1:n2"} : strings{});
    CHECK_EQUAL(scheduler.as_watched().objects_of(model::resource::resource_claims).size(),
                scheduler.bound().size());
  }
}

TEST(a gang preempts once and keeps its room until the last victim is gone) {
  graceful scheduler;
  scheduler.edit({nodes(3),
                  {a_pod{"x"}.requests("cpu: 4").on("n1"), a_pod{"y"}.requests("cpu: 4").on("n2")},
                  {a_gang("g", 3)}});
  scheduler.edit({.pods = members_of("g", 3, "cpu: 4", "priority: 9")});
  CHECK_EQUAL(scheduler.deleted, {"x", "y"});
  CHECK_CONTAINS(scheduler.condition_of("g-0"), "pod group is waiting for preemption to complete");
  scheduler.edit({.pods = {a_pod{"rival"}.requests("cpu: 1").priority(9)}, .deleted_pods = {"default/x"}});
  scheduler.pass(30s);
  CHECK(scheduler.bound().empty());
  scheduler.edit({.deleted_pods = {"default/y"}});
  CHECK_EQUAL(scheduler.bound(), {"g-0:n3", "g-1:n1", "g-2:n2"});
  CHECK_EQUAL(scheduler.deleted.size(), 2);
}

TEST(a gang that loses a member while its victims leave gives up its nominations) {
  graceful scheduler;
  scheduler.edit({nodes(2), {a_pod{"x"}.requests("cpu: 4").on("n1")}, {a_gang("g", 2)}});
  scheduler.edit({.pods = members_of("g", 2, "cpu: 4", "priority: 9")});
  CHECK_EQUAL(scheduler.nomination_of("g-0"), "n2");
  scheduler.edit({.pods = {a_pod{"rival"}.requests("cpu: 4")}, .deleted_pods = {"default/g-1"}});
  scheduler.pass(5s);
  CHECK_EQUAL(scheduler.bound(), {"rival:n2"});
}

TEST(so does one that can no longer fit) {
  graceful scheduler;
  scheduler.edit({nodes(3), {a_pod{"x"}.requests("cpu: 4").on("n1")}, {a_gang("g", 3)}});
  scheduler.edit({.pods = members_of("g", 3, "cpu: 4", "priority: 9")});
  scheduler.edit({.pods = {a_pod{"rival"}.requests("cpu: 4")}, .deleted_nodes = {"n3"}});
  scheduler.pass(5s);
  CHECK_EQUAL(scheduler.bound(), {"rival:n2"});
}

TEST(a gang that has preempted keeps its room through failed binds) {
  rig scheduler{profile_of()};
  scheduler.answer = refusing_to_bind(scheduler, "g-1");
  scheduler.edit({nodes(2),
                  {a_pod{"x"}.requests("cpu: 4").on("n1"), a_pod{"y"}.requests("cpu: 4").on("n2")},
                  {a_gang("g", 2)}});
  scheduler.edit({.pods = members_of("g", 2, "cpu: 4", "priority: 9")});
  scheduler.edit({.pods = {a_pod{"rival"}.requests("cpu: 4").priority(9)}});
  scheduler.pass(4s);
  scheduler.answer = nullptr;
  scheduler.pass(10s);
  CHECK_EQUAL(names_bound(scheduler), {"g-0", "g-1"});
}

TEST(a member whose claim goes while it is queued holds nobody up and is not forgotten) {
  for (int steps = 0; steps < 20; ++steps) {
    const story told{fmt::format("after {} steps", steps)};
    rig scheduler{profile_of()};
    const auto claim = a_device_claim("c", gpus());
    scheduler.edit(
      {{a_host("n1")}, {}, {a_gang("g", 2), a_device_class(), a_slice("n1", "{name: a}"), claim}});
    scheduler.cluster.edit({.pods = {claiming(a_member("g", 0, "cpu: 5"), {"c"}), a_member("g", 1, "cpu: 3"),
                                     a_member("g", 2, "cpu: 3")}});
    for (int i = 0; i < steps; ++i)
      scheduler.step();
    scheduler.cluster.edit({.pods = {a_pod{"other"}}, .deleted_objects = {claim->key}});
    for (int i = 0; i < 2000; ++i)
      scheduler.step();
    if (!CHECK(!scheduler.step()))
      return;
    CHECK_EQUAL(scheduler.bound(), {"other:n1"});
    scheduler.edit({.nodes = {a_host("n1").offers("cpu: 5")}, .deleted_pods = {"default/g-2"}});
    scheduler.edit({.pods = {a_member("g", 1, "cpu: 0")}});
    scheduler.pass(15s);
    scheduler.edit({.objects = {claim}});
    scheduler.pass(15s);
    CHECK_EQUAL(scheduler.bound().size(), 3);
  }
}

TEST(members on several nodes wait together for a shared volume to be made) {
  for (const std::string_view mode : {"ReadWriteMany", "ReadWriteOnce"}) {
    rig scheduler{profile_of()};
    scheduler.edit(
      {{a_host("n1"), a_host("n2")},
       {mounting(a_member("g", 0, "cpu: 4"), {"c"}), mounting(a_member("g", 1, "cpu: 4"), {"c"})},
       {a_gang("g", 2), a_storage_class("csi"),
        a_volume_claim("c", "1Gi", fmt::format("spec: {{accessModes: [{}]}}", mode))}});
    CHECK_EQUAL(scheduler.bound(), mode == "ReadWriteMany" ? strings{"g-0:n1", "g-1:n2"} : strings{});
  }
}

TEST(the members of a group that cannot be read are told so) {
  rig scheduler{profile_of()};
  const auto broken = salvage_object(document{"metadata: {name: g}"}.root(),
                                     model::resource::coscheduling_groups, "spec: is odd");
  scheduler.edit({nodes(1), members_of("g", 1), {std::make_shared<const model::object>(broken.value())}});
  CHECK_EQUAL(scheduler.condition_of("g-0"), R"(usher cannot read the pod group "g": spec: is odd)");
}

TEST(a reload or a stop in the middle of a turn loses nothing) {
  for (int steps = 0; steps < 60; ++steps) {
    const story told{fmt::format("after {} steps", steps)};
    rig reloaded{profile_of()};
    rig stopped{profile_of()};
    for (auto* scheduler : {&reloaded, &stopped}) {
      scheduler->edit(
        {.nodes = nodes_in_racks({"a", "a", "b", "b"}), .objects = {a_gang("g", 4, in_one_rack)}});
      scheduler->cluster.edit({.pods = members_of("g", 4)});
      for (int i = 0; i < steps; ++i)
        scheduler->step();
    }
    reloaded.reconfigure(profile_of());
    CHECK_EQUAL(reloaded.bound(), {"g-0:n1", "g-1:n2", "g-2:n1", "g-3:n2"});
    stopped.shut_down();
    CHECK_EQUAL(stopped.state(), "stopped");
    CHECK_EQUAL(stopped.bound().size() % 4, 0);
  }
}

TEST(a native group is the same gang and gets its condition) {
  rig scheduler{with_native_groups()};
  strings statuses;
  record_statuses(scheduler, statuses);
  scheduler.edit({nodes(1),
                  {native_member("a", "g"), native_member("b", "g")},
                  {an_object("PodGroup", "g", "spec: {schedulingPolicy: {gang: {minCount: 2}}}")}});
  CHECK(scheduler.bound().empty());
  CHECK_CONTAINS(
    statuses.back(),
    R"("type":"PodGroupInitiallyScheduled","status":"False","reason":"Unschedulable","message":"pod group is)");
  scheduler.edit({nodes(2)});
  scheduler.pass(3s);
  CHECK_EQUAL(scheduler.bound(), {"a:n1", "b:n2"});
  CHECK_CONTAINS(statuses.back(), R"("status":"True","reason":"Scheduled")");
  CHECK_EQUAL(scheduler.calls.back(),
              "/apis/scheduling.k8s.io/v1beta1/namespaces/default/podgroups/g/status");
}

TEST(a basic group needs only to exist) {
  rig scheduler{with_native_groups()};
  scheduler.edit({nodes(1), {native_member("a", "g"), native_member("b", "g")}});
  CHECK(scheduler.bound().empty());
  scheduler.edit({.objects = {an_object("PodGroup", "g", "spec: {schedulingPolicy: {basic: {}}}")}});
  CHECK_EQUAL(scheduler.bound(), {"a:n1"});
}

TEST(a pod of the Workload API stays pending with that reason) {
  for (const auto& profiles : {profile_of(), with_native_groups()}) {
    rig scheduler{profiles};
    scheduler.edit({nodes(1), {a_pod{"old"}.spec("workloadRef: {name: w, podGroup: g}")}});
    CHECK_CONTAINS(scheduler.condition_of("old"), "Workload API");
  }
}

} // namespace usher::test::gangs_suite
