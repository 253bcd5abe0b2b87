#include "usher/model/formats/json_parser.hpp"
#include "usher/model/lease.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::decode_suite {
namespace {

std::string container(std::string_view cpu, std::string_view more = {}) {
  return fmt::format("{{resources: {{requests: {{cpu: {}}}}}, {}}}", cpu, more);
}

std::string sidecar(std::string_view cpu) {
  return container(cpu, "restartPolicy: Always");
}

a_pod after(std::string_view first, std::string_view second = "{}") {
  return a_pod{}.requests("cpu: 1").spec(fmt::format("initContainers: [{}, {}]", first, second));
}

model::pod salvaged(const a_pod& broken, const model::pod* previous) {
  return salvage_pod(document{broken.json()}.root(), {}, previous, "it is broken");
}

} // namespace

TEST(a pod requests the most that it needs at any moment) {
  const auto resizing =
    a_pod{}.requests("cpu: 2").with("status: {containerStatuses: [{name: main, resources: {requests: {cpu: "
                                    "1}}, allocatedResources: {cpu: 1}}]}");
  struct row {
    std::string name;
    a_pod pod;
    std::int64_t cpu;
  };
  const std::vector<row> rows{
    {"nothing", a_pod{}, 0},
    {"containers add up",
     a_pod{}.spec(fmt::format("containers: [{}, {}]", container("1"), container("250m"))), 1250},
    {"the sum is rounded once", a_pod{}.spec(fmt::format("containers: [{0}, {0}]", container("500u"))), 1},
    {"a small init container", after(container("500m")), 1000},
    {"init containers run one by one", after(container("2"), container("3")), 3000},
    {"a sidecar keeps running", after(sidecar("2")), 3000},
    {"an init container after a sidecar", after(sidecar("2"), container("3")), 5000},
    {"an init container before a sidecar", after(container("4"), sidecar("2")), 4000},
    {"overhead", after(container("2")).spec("overhead: {cpu: 100m}"), 2100},
    {"pod-level requests replace those of containers", after("{}").spec("resources: {requests: {cpu: 3}}"),
     3000},
    {"but only for the resources that they name", after("{}").spec("resources: {requests: {memory: 1Gi}}"),
     1000},
    {"growing", resizing, 2000},
    {"shrinking", resizing.requests("cpu: 500m"), 1000},
    {"an infeasible resize",
     resizing.with("status: {conditions: [{type: PodResizePending, reason: Infeasible}]}"), 1000},
    {"limits alone are the server's business", a_pod{}.container("resources: {limits: {cpu: 2}}"), 0},
  };
  for (const auto& [name, pod, cpu] : rows) {
    const story told{name};
    CHECK_EQUAL(pod.decoded()->spec.uses.request.cpu, cpu);
  }
}

TEST(feature gates turn parts of the request rule off) {
  const auto pod_level = a_pod{}.requests("cpu: 1").spec("resources: {requests: {cpu: 3}}");
  CHECK_EQUAL(pod_level.decoded({.pod_level_resources = false})->spec.uses.request.cpu, 1000);

  const auto shrinking = a_pod{}.requests("cpu: 1").with(
    "status: {containerStatuses: [{name: main, resources: {requests: {cpu: 2}}}]}");
  CHECK_EQUAL(shrinking.decoded({.in_place_resize = false})->spec.uses.request.cpu, 1000);
}

TEST(only a missing request is padded for scoring) {
  CHECK_EQUAL(a_pod{}.decoded()->spec.uses.padded, {100, 200 << 20});
  CHECK_EQUAL(a_pod{}.requests("cpu: 0, memory: 1Ki").decoded()->spec.uses.padded, {0, 1024});
}

TEST(extended resource_list and huge pages are tracked) {
  const auto request =
    a_pod{}.requests("example.com/gpu: 2, hugepages-2Mi: 4Mi").decoded()->spec.uses.request;
  CHECK_EQUAL(request, {.pods = 1, .scalars = {{"example.com/gpu", 2}, {"hugepages-2Mi", 4 << 20}}});
}

TEST(unknown fields and nulls are ignored) {
  const auto plain = a_pod{}.requests("cpu: 1");
  const auto future =
    plain.with("future: [1, {a: b}]").spec("warp: 9, tolerations: null").container("mood: fine");
  CHECK(*future.decoded() == *plain.decoded());
}

TEST(a malformed field is named with its path) {
  const std::vector<std::pair<a_pod, std::string>> rows{
    {a_pod{}.requests("cpu: lots"),
     R"(spec.containers[0].resources.requests.cpu: found "lots"; use a quantity such as 500m, 2 or 1.5Gi)"},
    {a_pod{}.requests("memory: -1"), "requests.memory: found -1; use a quantity of 0 or more"},
    {a_pod{}.spec("priority: 3000000000"), "spec.priority: 3000000000 is out of range"},
    {a_pod{}.spec("tolerations: {key: a}"), "spec.tolerations: found a mapping; use a list"},
    {a_pod{}.spec("tolerations: [{effect: Never}]"),
     R"(spec.tolerations[0].effect: "Never" is not supported)"},
    {a_pod{}.with("metadata: {name: ''}"), "metadata.name: is missing"},
  };
  for (const auto& row : rows)
    CHECK_CONTAINS(refusal_of([&] { row.first.decoded(); }), row.second);
}

TEST(a pod that cannot be read never takes less room than it might need) {
  const auto bound = a_pod{}.requests("cpu: 2").on("n1");
  const auto previous = bound.decoded();

  const auto odd_toleration = salvaged(bound.spec("tolerations: 5"), nullptr);
  CHECK_EQUAL(odd_toleration.node_name, "n1");
  CHECK_EQUAL(odd_toleration.spec.uses, previous->spec.uses);
  CHECK_EQUAL(odd_toleration.spec.rare->unreadable, "it is broken");

  const auto odd_request = bound.requests("cpu: lots");
  CHECK_EQUAL(salvaged(odd_request, previous.get()).spec.uses, previous->spec.uses);
  CHECK_EQUAL(salvaged(odd_request, nullptr).spec.uses.request.pods, model::boundless);
  CHECK_EQUAL(salvaged(odd_request.with("metadata: {uid: other}"), previous.get()).spec.uses.request.pods,
              model::boundless);
}

TEST(a pod that cannot be read is no easier to preempt or to overlook) {
  const auto odd = a_pod{}.on("n1").labels("app: db").spec("tolerations: 5");
  CHECK_EQUAL(salvaged(odd.priority(7), nullptr).spec.priority, 7);
  CHECK_EQUAL(salvaged(odd.spec("priority: high"), nullptr).spec.priority, INT32_MAX);
  CHECK_EQUAL(salvaged(odd, nullptr).labels, {{"app", "db"}});
}

TEST(a start time may have a fraction and an offset) {
  for (const auto* text : {"1970-01-02T00:00:00Z", "1970-01-02T00:00:00.999Z", "1970-01-02T01:30:00+01:30"})
    CHECK_EQUAL(model::parse_time(text), 86400);
  for (const auto* text :
       {"", "1970-01-02", "1970-01-02T00:00:00", "1970-13-02T00:00:00Z", "1970-01-02T00:00:00Zz"})
    CHECK_EQUAL(model::parse_time(text), std::nullopt);
  CHECK_EQUAL(model::parse_time("1970-01-02T00:00:00\tZ"), std::nullopt);
  CHECK_EQUAL(model::parse_time(std::string{"1970-01-02T00:00:00Z"} + '\0'), std::nullopt);
}

TEST(a Lease that is not valid UTF8 can still be renewed) {
  model::json_parser parser;
  const auto lease = decode_lease(parser.parse("{\"metadata\":{\"resourceVersion\":\"1\"},\"x\":\"\xFF\"}"));
  CHECK_EQUAL(decode_lease(parser.parse(encode_lease(lease, "a", "b"))).resource_version, "1");
  CHECK_CONTAINS(encode_lease(lease, "a", "b"), "\"x\":\"\xFF\"");
}

TEST(a heartbeat does not change a node) {
  const model::node_ptr quiet = a_node{};
  const model::node_ptr beating =
    a_node{}.with("metadata: {resourceVersion: '9'}, status: {conditions: [{type: Ready, status: 'True'}]}");
  CHECK(*quiet == *beating);
}

} // namespace usher::test::decode_suite
