#include "usher/plugins/devices/extended_resources.hpp"

#include "usher/config/versions.hpp"
#include "usher/scheduling/cycle/assumed_objects.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/judge.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/format.h>

#include <set>

namespace usher::test::extended_resources_suite {
namespace {

using fmt::format;

plugins::profiles_ptr as_in(int minor, std::string_view profile = {}) {
  return profile_of(profile, {}, config::features_of({minor}, {{"DRAExtendedResource", true}}));
}

model::object_ptr the_class() {
  return a_device_class("spec: {extendedResourceName: a.io/gpu}");
}

a_pod wanting(int count, std::string_view resource = "a.io/gpu") {
  return a_pod{}.requests(format("{}: {}", resource, count));
}

std::string container(std::string_view name, int count, std::string_view fields = {}) {
  return format("{{name: '{}', resources: {{requests: {{a.io/gpu: {}}}}}, {}}},", name, count, fields);
}

model::amend_object a_hold_on_a_new_claim() {
  return judge{{a_host("n1")}, {}, as_in(36), {the_class(), a_slice("n1", "{name: a}")}}
    .holds_for(wanting(1))
    .at(0);
}

model::object_ptr stored(const model::object_ptr& claim, const std::string& version) {
  auto copy = std::make_shared<model::object>(*claim);
  copy->uid = "uid";
  copy->version = version;
  return copy;
}

} // namespace

TEST(a node meets a request from what it advertises or else with devices) {
  const std::vector<model::node_ptr> nodes{a_host("both").offers("a.io/gpu: 1"), a_host("devices"),
                                           a_host("none"), a_host("plugin").offers("a.io/gpu: 2"),
                                           a_host("zero").offers("a.io/gpu: 0")};
  const std::vector objects{the_class(), a_slice("both", "{name: a}, {name: b}"),
                            a_slice("devices", "{name: a}, {name: b}"), a_slice("zero", "{name: a}")};
  const judge cluster{nodes, {}, as_in(36), objects};
  CHECK_EQUAL(cluster.fitting(wanting(1)), "both devices plugin zero");
  CHECK_EQUAL(cluster.fitting(wanting(2)), "devices plugin");
  CHECK_EQUAL(cluster.fitting(wanting(2, "deviceclass.resource.kubernetes.io/gpu")), "both devices");
  CHECK_EQUAL(cluster.fitting(wanting(1, "a.io/other")), "");
  CHECK_CONTAINS(cluster.decide(wanting(3)), "2 Insufficient a.io/gpu, 3 cannot allocate all claims.");
  CHECK_CONTAINS(cluster.decide(wanting(33)),
                 "claim default/<extended-resources>: number of requested devices 33");
  CHECK_EQUAL(judge(nodes, {}, profile_of(), objects).fitting(wanting(1)), "both plugin");
}

TEST(of the classes with one name the newest has it and then the first by name) {
  const auto made = [](std::string_view name, int year) {
    return an_object(
      "DeviceClass", name,
      format(
        "metadata: {{creationTimestamp: '{}-01-01T00:00:00Z'}}, spec: {{extendedResourceName: a.io/gpu}}",
        year));
  };
  const judge cluster{{}, {}, as_in(36), {made("a", 2025), made("c", 2026), made("b", 2026)}};
  CHECK_EQUAL(plugins::backed_resources_of(*wanting(1).decoded(), cluster.table().objects())
                .at(0)
                .device_class->key.name,
              "b");
}

TEST(from 1.35 init containers use the devices of those that start later) {
  struct row {
    std::string init, main;
    bool lends;
    std::string requests, mappings; ///< A request goes by the number of its container.
  };
  const auto* sidecar = "restartPolicy: Always";
  const std::vector<row> rows{
    {container("i", 1), container("m", 2), false, "0:1 1:2", "i=0 m=1"},
    {container("i", 1), container("m", 2), true, "1:2", "m=1 i=1"},
    {container("i", 4), container("m", 1) + container("n", 1), true, "0:2 1:1 2:1", "m=1 n=2 i=1 i=2 i=0"},
    {container("i", 1), container("m", 1) + container("n", 1), true, "1:1 2:1", "m=1 n=2 i=1"},
    {container("s", 1, sidecar) + container("i", 2), container("m", 0), true, "0:1 1:2", "s=0 i=1"},
    {container("i", 2) + container("j", 3), container("m", 1), true, "1:2 2:1", "m=2 i=2 i=1 j=2 j=1"},
  };
  const std::vector<plugins::backed_resource> backed{{"a.io/gpu", the_class()}};
  const auto number = [](const std::string& request) {
    return request.at(std::string_view{"container-"}.size());
  };
  for (const auto& [init, main, lends, requests, mappings] : rows) {
    const story told{init + main};
    const document text{
      format("{{metadata: {{name: p}}, spec: {{initContainers: [{}], containers: [{}]}}}}", init, main)};
    const auto spec = plugins::extended_claim_for(decode_pod(text.root(), {}).spec.rare->extended_requests,
                                                  backed, {}, lends);
    strings counts, users;
    for (const auto& each : spec.requests)
      counts.push_back(format("{}:{}", number(each.choices.at(0).name), each.choices.at(0).count.value()));
    for (const auto& each : spec.mappings)
      users.push_back(format("{}={}", each.container, number(each.request)));
    CHECK_EQUAL(fmt::to_string(fmt::join(counts, " ")), requests);
    CHECK_EQUAL(fmt::to_string(fmt::join(users, " ")), mappings);
  }
}

TEST(from 1.35 the scores count the devices of the class) {
  const auto* profile = R"(pluginConfig: [
    {name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated, resources: [{name: a.io/gpu}]}}},
    {name: NodeResourcesBalancedAllocation, args: {resources: [{name: cpu}, {name: a.io/gpu}]}}])";
  const auto* four = "{name: a}, {name: b}, {name: c}, {name: d}";
  const auto scores = [&](int minor, std::string_view plugin) {
    return judge{{a_host("busy"), a_host("idle"), a_host("plugin").offers("a.io/gpu: 10")},
                 {},
                 as_in(minor, profile),
                 {the_class(), a_slice("busy", four), a_slice("idle", four),
                  a_slice("nics", four, "allNodes: true", "spec: {driver: nic.io}"),
                  a_device_claim("c", gpus(), allocated("busy", "a"))}}
      .scores(wanting(1), plugin);
  };
  CHECK_EQUAL(scores(34, "NodeResourcesFit"), {0, 0, 10});
  CHECK_EQUAL(scores(35, "NodeResourcesFit"), {50, 25, 10});
  CHECK_EQUAL(scores(35, "NodeResourcesBalancedAllocation"), {75, 87, 95});
}

TEST(the name of the claim fits a label and differs with each attempt) {
  const auto pod = a_pod{std::string(200, 'p')}.decoded();
  CHECK_EQUAL(plugins::extended_claim_name(*pod, 1).size(), 63);
  CHECK(plugins::extended_claim_name(*pod, 1) != plugins::extended_claim_name(*pod, 2));
}

TEST(replicas with long names do not share the name of a claim) {
  auto pod = *a_pod{std::string(60, 'p')}.decoded();
  std::set<std::string> names;
  for (int i = 0; i < 50'000; ++i) {
    pod.uid = std::to_string(i);
    names.insert(plugins::extended_claim_name(pod, 1));
  }
  CHECK_EQUAL(names.size(), 50'000);
}

TEST(without DynamicResources a node has to advertise the resource) {
  const judge cluster{{a_host("n1")},
                      {},
                      as_in(36, "plugins: {multiPoint: {disabled: [{name: DynamicResources}]}}"),
                      {the_class(), a_slice("n1", "{name: a}")}};
  CHECK_EQUAL(cluster.objection(wanting(1)), "Insufficient a.io/gpu");
}

TEST(a claim that is yet to be made is held until the watch shows it allocated) {
  const auto hold = a_hold_on_a_new_claim();
  const auto& key = hold.base->key;
  const auto is_allocated = [](const model::object_ptr& view) {
    return view && view->as<model::resource_claim>().allocation;
  };
  scheduling::assumed_objects holds;
  CHECK(is_allocated(holds.assume("pod", hold).object));
  CHECK(is_allocated(holds.observe(key, stored(hold.base, "5"))));
  holds.confirm("pod", key, "6");
  CHECK(holds.forget("pod").empty());
  CHECK(is_allocated(holds.observe(key, stored(amended(hold.base, hold.change).result, "6"))));
  CHECK_EQUAL(holds.size(), 0);

  holds.assume("pod", hold);
  CHECK(holds.forget("pod").at(0).object == nullptr);
  CHECK_EQUAL(holds.size(), 0);
}

TEST(the hold on a claim that came and went unseen ends once the watch has passed it) {
  const auto hold = a_hold_on_a_new_claim();
  const auto other = a_device_claim("other", gpus());
  scheduling::assumed_objects holds;
  holds.assume("pod", hold);
  CHECK(holds.pass_over(*stored(other, "7")).empty());
  holds.confirm("pod", hold.base->key, "9");
  CHECK(holds.pass_over(*stored(other, "8")).empty());
  CHECK(holds.pass_over(*stored(a_volume("v"), "10")).empty());
  CHECK(holds.pass_over(*stored(other, "10")) == std::vector{hold.base->key});
  CHECK_EQUAL(holds.size(), 0);
}

} // namespace usher::test::extended_resources_suite
