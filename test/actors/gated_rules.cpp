// The rules that came after 1.34, from the decision to the binding, and what wakes a pod that they refuse.

#include "usher/config/versions.hpp"
#include "usher/model/base/metrics.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/rig.hpp"

#include <fmt/core.h>

#include <set>

namespace usher::test::gated_rules_suite {
namespace {

using namespace std::chrono_literals;
using fmt::format;
using messages::edit_cluster;
using model::resource;
using model::resource_claim;

constexpr auto slow_device = "{name: a, bindingConditions: [ready], bindingFailureConditions: [broken]}";

plugins::profiles_ptr as_in_36(std::string_view profile = {}, const std::vector<script>& scripts = {}) {
  return profile_of(profile, registry_of(scripts),
                    config::features_of({36}, {{"VolumeLimitScaling", true}, {"DRADeviceTaintRules", true}}));
}

model::object_key the_claim() {
  return {resource::resource_claims, "default", "c"};
}

model::object_ptr the_class() {
  return a_device_class("spec: {extendedResourceName: a.io/gpu}");
}

a_pod wanting_one(std::string_view name = "pod") {
  return a_pod{name}.requests("a.io/gpu: 1");
}

const auto& claims_of(const rig& scheduler) {
  return scheduler.as_watched().objects_of(resource::resource_claims);
}

/// Plays the driver.
void report(rig& scheduler, const model::object_key& key, const std::string& condition) {
  auto changed = std::make_shared<model::object>(*claims_of(scheduler).at(key));
  auto& claim = std::get<resource_claim>(changed->content);
  const auto& given = claim.allocation.value().devices.at(0);
  claim.conditions.push_back({given.driver, given.pool, given.device, "", condition, "Tried", "it is so"});
  scheduler.edit({.objects = {changed}});
}

bool has_event(const rig& scheduler, std::string_view part) {
  return std::ranges::any_of(scheduler.events,
                             [&](const auto& note) { return note.find(part) != note.npos; });
}

void start_waiting(rig& scheduler) {
  scheduler.cluster.binds_claims = false;
  scheduler.edit({{a_host("n1")},
                  {claiming(a_pod{}, {"c"})},
                  {a_device_class(), a_slice("n1", slow_device), a_device_claim("c", gpus())}});
}

} // namespace

TEST(a pod is placed as soon as its cure comes) {
  struct row {
    std::string name;
    edit_cluster start, cure;
  };
  const auto device = a_slice("n1", "{name: a}");
  const auto insisting = an_object("CSIDriver", "csi", "spec: {preventPodSchedulingIfMissing: true}");
  const edit_cluster driverless{
    {a_host("n1")}, {mounting(a_pod{}, {"c"})}, {a_volume("v"), a_bound_claim("c", "v"), insisting}};
  const auto rule =
    an_object("DeviceTaintRule", "r", "spec: {deviceSelector: {}, taint: {key: a, effect: NoSchedule}}");
  const auto taken = a_device_claim("other", gpus(), allocated("n1", "a"));
  const std::vector<row> rows{
    {"the node declares the feature",
     {{a_node{"n1"}}, {a_pod{}.container("restartPolicyRules: [{action: RestartAllContainers}]")}},
     {{a_node{"n1"}.with("status: {declaredFeatures: [RestartAllContainersOnContainerExits]}")}}},
    {"the driver is installed", driverless, {.objects = {an_attach_limit("n1", 5)}}},
    {"the driver stops insisting", driverless, {.objects = {an_object("CSIDriver", "csi")}}},
    {"the taint rule goes",
     {{a_host("n1")}, {claiming(a_pod{}, {"c"})}, {the_class(), device, rule, a_device_claim("c", gpus())}},
     {.deleted_objects = {rule->key}}},
    {"a class takes the resource's name",
     {{a_host("n1")}, {wanting_one()}, {a_device_class(), device}},
     {.objects = {the_class()}}},
    {"a device appears", {{a_host("n1")}, {wanting_one()}, {the_class()}}, {.objects = {device}}},
    {"a device is given up",
     {{a_host("n1")}, {wanting_one()}, {the_class(), device, taken}},
     {.deleted_objects = {taken->key}}},
    {"the node advertises the resource",
     {{a_host("n1")}, {wanting_one()}, {the_class()}},
     {{a_host("n1").offers("a.io/gpu: 1")}}},
    {"the node stops advertising it",
     {{a_host("n1").offers("a.io/gpu: 1")},
      {wanting_one("old").on("n1"), wanting_one()},
      {the_class(), device}},
     {{a_host("n1")}}},
    {"a larger node with devices joins",
     {{a_host("n0").offers("cpu: 1")}, {a_pod{}.requests("cpu: 2, a.io/gpu: 1")}, {the_class(), device}},
     {{a_host("n1")}}},
  };
  for (const auto& [name, start, cure] : rows) {
    const story told{name};
    rig scheduler{as_in_36()};
    scheduler.edit(start);
    scheduler.pass(11s);
    CHECK_CONTAINS(scheduler.condition_of("pod"), "nodes are available");
    scheduler.edit(cure);
    CHECK_EQUAL(scheduler.bound(), {"pod:n1"});
  }
}

TEST(of a burst with extended resource_list no two pods get one device even if the watch lags) {
  for (const bool lags : {false, true}) {
    const story told{lags ? "lagging" : "prompt"};
    rig scheduler{as_in_36()};
    edit_cluster burst{{a_host("n1"), a_host("n2"), a_host("n3").offers("a.io/gpu: 1")},
                       {},
                       {the_class(), a_slice("n1", "{name: a}, {name: b}"), a_slice("n2", "{name: a}")}};
    for (int i = 0; i < 6; ++i)
      burst.pods.push_back(wanting_one(format("p{}", i)));
    scheduler.answer = [&](const model::write& what) {
      scheduler.is_watch_cut = lags;
      return scheduler.cluster.apply(what);
    };
    scheduler.edit(burst);
    scheduler.pass(11s);
    CHECK_EQUAL(scheduler.bound().size(), 4);
    scheduler.is_watch_cut = false;
    scheduler.release_answers();
    scheduler.pass(11s);
    std::set<std::string> devices;
    for (const auto& [key, each] : claims_of(scheduler)) {
      const auto& claim = each->as<resource_claim>();
      CHECK(claim.is_reserved_for(each->controller_uid));
      devices.insert(claim.allocation.value().devices.at(0).pool + claim.allocation->devices.at(0).device);
    }
    CHECK_EQUAL(devices, {"n1a", "n1b", "n2a"});
    CHECK_EQUAL(claims_of(scheduler).size(), 3);
    CHECK_EQUAL(scheduler.bound().size(), 4);
    CHECK_EQUAL(scheduler.measure().of(model::metrics::held_objects).value, 0);
  }
}

TEST(whichever write fails the pod ends up bound with one claim) {
  for (const bool is_applied : {false, true}) {
    for (int failing = 0; failing < 4; ++failing) {
      const story told{format("write {}, which is {}applied", failing, is_applied ? "" : "not ")};
      rig scheduler{as_in_36()};
      int writes = 0;
      std::string named;
      scheduler.answer = [&](const model::write& what) {
        const auto* status = std::get_if<model::name_extended_claim>(&what);
        named = status != nullptr ? status->claim : named;
        const bool counts = status != nullptr || std::holds_alternative<model::amend_object>(what) ||
                            std::holds_alternative<model::bind_pod>(what);
        if (!counts || writes++ != failing)
          return scheduler.cluster.apply(what);
        if (is_applied)
          scheduler.cluster.apply(what);
        return is_applied ? model::write_result{.message = "no answer", .unknown = true}
                          : model::write_result{403, "forbidden"};
      };
      scheduler.edit({{a_host("n1")}, {wanting_one()}, {the_class(), a_slice("n1", "{name: a}")}});
      scheduler.pass(15s);
      CHECK(writes > failing);
      CHECK_EQUAL(has_event(scheduler, "forbidden"), !is_applied);
      CHECK_EQUAL(scheduler.bound(), {"pod:n1"});
      if (CHECK_EQUAL(claims_of(scheduler).size(), 1))
        CHECK_EQUAL(claims_of(scheduler).begin()->first.name, named);
      CHECK_EQUAL(scheduler.measure().of(model::metrics::held_objects).value, 0);
    }
  }
}

TEST(a pod is nominated while it waits for its devices and bound once they are ready) {
  rig scheduler{as_in_36()};
  start_waiting(scheduler);
  scheduler.edit({.pods = {a_pod{"other"}}});
  report(scheduler, the_claim(), "unrelated");
  CHECK_EQUAL(scheduler.bound(), {"other:n1"});
  CHECK_EQUAL(scheduler.nomination_of("pod"), "n1");
  CHECK(has_event(scheduler, "waiting for binding conditions for device on node n1"));
  report(scheduler, the_claim(), "ready");
  CHECK_EQUAL(scheduler.bound(), {"other:n1", "pod:n1"});
}

TEST(the claim for extended resource_list waits too and goes if its driver fails) {
  rig scheduler{as_in_36()};
  scheduler.cluster.binds_claims = false;
  scheduler.edit({{a_host("n1")}, {wanting_one()}, {the_class(), a_slice("n1", slow_device)}});
  const auto first = claims_of(scheduler).begin()->first;
  report(scheduler, first, "broken");
  scheduler.pass(5s);
  CHECK(!claims_of(scheduler).contains(first));
  CHECK_EQUAL(scheduler.bound(), {});
  if (CHECK_EQUAL(claims_of(scheduler).size(), 1))
    report(scheduler, model::object_key{claims_of(scheduler).begin()->first}, "ready");
  CHECK_EQUAL(scheduler.bound(), {"pod:n1"});
}

TEST(devices that fail or are overdue are given up for others) {
  for (const bool fails : {true, false}) {
    const story told{fails ? "failed" : "overdue"};
    rig scheduler{as_in_36("pluginConfig: [{name: DynamicResources, args: {bindingTimeout: 30s}}]")};
    start_waiting(scheduler);
    scheduler.edit({.objects = {a_slice("spare", "{name: b}", "nodeName: n1")}});
    scheduler.pass(29s);
    CHECK_EQUAL(scheduler.condition_of("pod"), "");
    if (fails)
      report(scheduler, the_claim(), "broken");
    scheduler.pass(10s);
    CHECK(has_event(scheduler, fails ? R"(claim c binding failed: reason=Tried, message="it is so")"
                                     : "device binding timeout"));
    CHECK(has_event(scheduler, "deallocation of ResourceClaim completed"));
    CHECK_EQUAL(scheduler.bound(), {"pod:n1"});
    CHECK_EQUAL(
      claims_of(scheduler).at(the_claim())->as<resource_claim>().allocation.value().devices.at(0).pool,
      "spare");
  }
}

TEST(a pod that joins a claim waits only for what is left of its time) {
  rig scheduler{as_in_36("pluginConfig: [{name: DynamicResources, args: {bindingTimeout: 30s}}]")};
  start_waiting(scheduler);
  scheduler.pass(20s);
  scheduler.edit(
    {.pods = {claiming(a_pod{"late"}, {"c"})}, .deleted_objects = {{resource::resource_slices, "", "n1"}}});
  CHECK_EQUAL(scheduler.nomination_of("late"), "n1");
  scheduler.pass(18s);
  for (const auto* pod : {"pod", "late"}) {
    CHECK_CONTAINS(scheduler.condition_of(pod), "cannot allocate all claims");
    CHECK_EQUAL(scheduler.nomination_of(pod), "");
  }
}

TEST(a wait at Permit nominates the pod until it is rejected) {
  const script waiting{.permit = [](const plugins::placement&,
                                    const plugins::node_table&) { return plugins::step{.wait = 1min}; },
                       .retry_on = 0};
  const auto* no_pre_bind = "plugins: {preBind: {disabled: [{name: Scripted}]}}";
  for (const bool has_gate : {true, false}) {
    rig scheduler{has_gate ? as_in_36(no_pre_bind, {waiting}) : profile_with({waiting})};
    scheduler.edit({{a_host("n1")}, {a_pod{}}});
    CHECK_EQUAL(scheduler.nomination_of("pod"), has_gate ? "n1" : "");
    scheduler.signal({"pod", "Scripted", plugins::verdict::unschedulable("no")});
    CHECK_EQUAL(scheduler.nomination_of("pod"), "");
  }
}

TEST(a pod that is bound at once costs no write of its status) {
  rig scheduler{as_in_36()};
  int statuses = 0;
  scheduler.answer = [&](const model::write& what) {
    statuses += std::holds_alternative<model::mark_unscheduled>(what) ? 1 : 0;
    return scheduler.cluster.apply(what);
  };
  scheduler.edit(
    {{a_host("n1")}, {a_pod{}, mounting(a_pod{"db"}, {"c"})}, {a_volume("v"), a_bound_claim("c", "v")}});
  CHECK_EQUAL(scheduler.bound().size(), 2);
  CHECK_EQUAL(statuses, 0);
}

} // namespace usher::test::gated_rules_suite
