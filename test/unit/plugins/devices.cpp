#include "usher/config/versions.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/judge.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/format.h>

namespace usher::test::devices_suite {
namespace {

using fmt::format;
using objects = std::vector<model::object_ptr>;

constexpr auto none = "cannot allocate all claims";

/// Two on each NUMA node. Only the last is large.
constexpr auto four_devices =
  R"({name: a, attributes: {numa: {int: 0}}}, {name: b, attributes: {numa: {int: 1}}},
  {name: c, attributes: {numa: {int: 1}}}, {name: d, attributes: {gpu.io/numa: {int: 0}, large: {bool: true}}})";

std::string where(std::string_view expression) {
  return format(R"(selectors: [{{cel: {{expression: 'cel.bind(d, device.attributes["gpu.io"], {})'}}}}])",
                expression);
}

std::string first_of(std::string_view best, std::string_view second) {
  return format("{{name: r, firstAvailable: [{{name: x, deviceClassName: gpu, {}}}, {{name: 'y', "
                "deviceClassName: gpu, {}}}]}}",
                best, second);
}

judge cluster_of(objects all, int minor = 34, std::string_view profile = {}) {
  all.insert(all.begin(), a_device_class());
  return judge{{a_host("n1")}, {}, profile_of(profile, {}, config::features_of({minor}, {})), all};
}

std::vector<model::allocation> allocations_for(const judge& cluster, const strings& claims) {
  std::vector<model::allocation> all;
  for (const auto& each : cluster.holds_for(claiming(a_pod{}, claims)))
    all.push_back(std::get<model::reserve_devices>(each.change).allocation);
  return all;
}

/// As `request=device …`, or else why not.
std::string outcome_of(const judge& cluster, const strings& claims = {"c"}) {
  if (auto objection = cluster.objection(claiming(a_pod{}, claims)); objection != "fits")
    return objection;
  strings given;
  for (const auto& allocation : allocations_for(cluster, claims))
    for (const auto& each : allocation.devices)
      given.push_back(each.request + '=' + each.device);
  return fmt::to_string(fmt::join(given, " "));
}

std::string error(std::string_view text) {
  return format(R"(running "DynamicResources" filter plugin: {})", text);
}

} // namespace

TEST(the first solution is taken, after as much backtracking as it needs) {
  const auto all = "allocationMode: All";
  const auto same_numa = "spec: {devices: {constraints: [{matchAttribute: gpu.io/numa}]}}";
  struct row {
    std::string requests, fields, outcome;
  };
  const std::vector<row> rows{
    {gpus(2), "", "r=a r=b"},
    {gpus(5), "", none},
    {gpus(1, "r", where("has(d.large)")), "", "r=d"},
    {gpus(2), same_numa, "r=a r=d"},
    {gpus(3), same_numa, none},
    {gpus(2) + ',' + gpus(1, "s", where("d.numa == 0")), "", "r=a r=b s=d"},
    {gpus(2) + ',' + gpus(2, "s", where("d.numa == 0")), "", "r=b r=c s=a s=d"},
    {gpus(2) + ',' + gpus(1, "s"),
     "spec: {devices: {constraints: [{requests: [r], matchAttribute: gpu.io/numa}]}}", "r=a r=d s=b"},
    {gpus(1), "spec: {devices: {constraints: [{matchAttribute: gpu.io/absent}]}}", none},
    {gpus(1, "r", all), "", "r=a r=b r=c r=d"},
    {gpus(1, "r", all + (',' + where("false"))), "", none},
    {gpus(1) + ',' + gpus(1, "s", all), "", none},
    {first_of("count: 5", "count: 1"), "", "r/y=a"},
    {first_of("count: 4", "count: 1") + ',' + gpus(1, "s"), "", "r/y=a s=b"},
    {gpus(33), "", error("claim default/c: number of requested devices 33 exceeds the claim limit of 32")},
    {gpus(1, "r", where("d.large")), "",
     error("claim default/c: selector #0: CEL runtime error: no such key: large")},
    {gpus(1, "r", all), same_numa,
     error("claim default/c, request r: cannot add device gpu.io/n1/b because a claim constraint would not "
           "be satisfied")},
    {"{name: r, exactly: {deviceClassName: tpu}}", "", "request r: device class tpu does not exist"},
  };
  for (const auto& [requests, fields, outcome] : rows) {
    const story told{requests + fields};
    CHECK_EQUAL(outcome_of(cluster_of({a_slice("n1", four_devices), a_device_claim("c", requests, fields)})),
                outcome);
  }
}

TEST(a function that usher lacks is named) {
  const auto claim = a_device_claim("c", gpus(1, "r", where(R"(isMAC("a"))")));
  const auto outcome = outcome_of(cluster_of({a_slice("n1", four_devices), claim}));
  CHECK_CONTAINS(outcome, "CEL compile error");
  CHECK_CONTAINS(outcome, "isMAC");
}

TEST(a device in use is open only to admin access) {
  const objects common{a_slice("n1", "{name: a}, {name: b}"),
                       a_device_claim("taken", gpus(), allocated("n1", "a", "x")),
                       a_device_claim("one", gpus()), a_device_claim("c", gpus()),
                       a_device_claim("admin", gpus(2, "r", "adminAccess: true"))};
  CHECK_EQUAL(outcome_of(cluster_of(common)), "r=b");
  CHECK_EQUAL(outcome_of(cluster_of(common), {"one", "c"}), none);
  CHECK_EQUAL(outcome_of(cluster_of(common), {"c", "c"}), "r=b");
  CHECK_EQUAL(outcome_of(cluster_of(common), {"c", "admin"}), "r=b r=a r=b");
  CHECK_EQUAL(outcome_of(cluster_of(common), {"taken", "c"}), "r=a r=b");
}

TEST(each release has its own way with odd pools and choices) {
  const auto slice = [](std::string_view name, std::string_view device, int generation, int count) {
    return a_slice(
      name, format("{{name: {}}}", device), "nodeName: n1",
      format("spec: {{pool: {{name: p, generation: {}, resourceSliceCount: {}}}}}", generation, count));
  };
  const auto one = a_device_claim("c", gpus());
  struct row {
    objects all;
    std::string in_34, in_36;
  };
  const std::vector<row> rows{
    {{one, slice("s1", "old", 1, 1), slice("s2", "new", 2, 1)}, "r=new", "r=new"},
    {{one, slice("s1", "a", 1, 2)}, "r=a", none},
    {{one, slice("s1", "a", 1, 2), slice("s2", "a", 1, 2)},
     error("pool p is invalid: duplicate device name a"),
     "invalid resource pools were encountered"},
    {{a_device_claim("c", first_of(where("false"), "allocationMode: All")),
      a_slice("n1", "{name: a}, {name: b}")},
     "r/y=a",
     "r/y=a r/y=b"},
    {{a_device_claim("c", first_of("count: 33", "allocationMode: All")), a_slice("n1", "{name: a}")},
     error("allocation max size exceeded"),
     "r/y=a"},
  };
  for (const auto& [all, in_34, in_36] : rows) {
    CHECK_EQUAL(outcome_of(cluster_of(all, 34)), in_34);
    CHECK_EQUAL(outcome_of(cluster_of(all, 36)), in_36);
  }
}

TEST(gated features apply where their gates are on) {
  const auto tainted = "{name: a, taints: [{key: bad, effect: NoSchedule}]}, {name: b}";
  const auto part = [](std::string_view name, int memory) {
    return format(
      "{{name: {}, consumesCounters: [{{counterSet: card, counters: {{memory: {{value: {}}}}}}}]}}", name,
      memory);
  };
  const auto shared = "{name: a, allowMultipleAllocations: true, capacity: {rate: {value: 10, "
                      "requestPolicy: {default: 2, validRange: {min: 2, step: 4, max: 6}}}}}";
  const auto rate = [](std::string_view name, int amount) {
    return gpus(1, name, format("capacity: {{requests: {{rate: {}}}}}", amount));
  };
  struct row {
    std::string devices, requests, without, with;
  };
  const std::vector<row> rows{
    {tainted, gpus(), "r=a", "r=b"},
    {tainted, gpus(1, "r", "tolerations: [{key: bad, operator: Exists}]"), "r=a", "r=a"},
    {part("whole", 8) + ',' + part("left", 4) + ',' + part("right", 4), gpus(2), none, "r=left r=right"},
    {shared, gpus() + ',' + rate("s", 3), none, "r=a s=a"},
    {shared, gpus() + ',' + gpus(1, "s", "adminAccess: true"), none, "r=a s=a"},
    {shared, rate("r", 3) + ',' + rate("s", 3), none, none},
    {shared, rate("r", 7), none, none},
    {shared, rate("r", 3) + ',' + gpus(1, "s", "allocationMode: All, capacity: {requests: {rate: 3}}"), none,
     none},
    {"{name: a, bindingConditions: [ready]}", gpus(), none, "r=a"},
  };
  for (const auto& [devices, requests, without, with] : rows) {
    const story told{devices + requests};
    const objects all{
      a_slice("n1", devices, "", "spec: {sharedCounters: [{name: card, counters: {memory: {value: 8}}}]}"),
      a_device_claim("c", requests)};
    CHECK_EQUAL(outcome_of(cluster_of(all, 34)), without);
    CHECK_EQUAL(outcome_of(cluster_of(all, 36)), with);
  }
}

TEST(before 1.36 a request may have several shares of one device) {
  const objects all{a_slice("n1", "{name: a, allowMultipleAllocations: true}, {name: b}"), a_device_class(),
                    a_device_claim("c", gpus(2))};
  const auto cluster = [&](int minor) {
    const auto enabled = config::features_of({minor}, {{"DRAConsumableCapacity", true}});
    return judge{{a_host("n1")}, {}, profile_of({}, {}, enabled), all};
  };
  CHECK_EQUAL(outcome_of(cluster(36)), "r=a r=b");
  CHECK_EQUAL(outcome_of(cluster(35)), "r=a r=a");
  const auto shares = allocations_for(cluster(35), {"c"}).at(0).devices;
  CHECK(shares.at(0).share_id != shares.at(1).share_id);
}

TEST(an allocation names its nodes and the configs that apply) {
  const auto zone = "{nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: "
                    "In, values: [a]}]}]}";
  const auto allocation_with = [&](std::string_view reach) {
    const auto claim = a_device_claim("c", first_of("count: 9", "count: 1"), R"(spec: {devices: {config: [
      {opaque: all}, {requests: [r/x], opaque: unmet}, {requests: [r/y], opaque: met}, {requests: [r], opaque: any}]}})");
    return allocations_for(cluster_of({a_device_class("spec: {config: [{opaque: class}]}"),
                                       a_slice("n1", "{name: a}", reach), claim}),
                           {"c"})
      .at(0);
  };
  CHECK_EQUAL(allocation_with("").nodes.terms.value().copy().at(0).names.at(0).values, {"n1"});
  CHECK_EQUAL(allocation_with("allNodes: true").nodes, {});
  CHECK_EQUAL(allocation_with(format("nodeSelector: {}", zone)).nodes,
              decode_node_selector(document{zone}.root()));
  CHECK_EQUAL(allocation_with("").configs,
              {{{"r/y"}, R"("class")", true}, {{}, R"("all")"}, {{"r/y"}, R"("met")"}, {{"r"}, R"("any")"}});
}

TEST(from 1.37 a config that applies to every request names none) {
  const auto claim = a_device_claim("c", gpus(1, "r") + ", " + gpus(1, "s"), R"(spec: {devices: {config: [
    {requests: [r, s], opaque: both}, {requests: [s], opaque: one}]}})");
  const auto configs_in = [&](int minor) {
    return allocations_for(cluster_of({a_slice("n1", "{name: a}, {name: b}"), claim}, minor), {"c"})
      .at(0)
      .configs;
  };
  CHECK_EQUAL(configs_in(36), {{{"r", "s"}, R"("both")"}, {{"s"}, R"("one")"}});
  CHECK_EQUAL(configs_in(37), {{{}, R"("both")"}, {{"s"}, R"("one")"}});
}

TEST(from 1.35 a node scores by the choices that it can meet) {
  const auto scores = [](int minor) {
    return judge{{a_host("n1"), a_host("n2")},
                 {},
                 profile_of({}, {}, config::features_of({minor}, {})),
                 {a_device_class(), a_slice("n1", "{name: a}"), a_slice("n2", "{name: a}, {name: b}"),
                  a_device_claim("c", first_of("count: 2", "count: 1"))}}
      .scores(claiming(a_pod{}, {"c"}), "DynamicResources");
  };
  CHECK_EQUAL(scores(34), {});
  CHECK_EQUAL(scores(35), {87, 100});
}

TEST(a search does not go where there are too few devices, and one that cannot end is cut short) {
  std::string devices;
  for (int i = 0; i < 60; ++i)
    devices += format("{{name: d{0}, attributes: {{'n': {{int: {0}}}, half: {{int: {1}}}}}}},", i, i / 2);
  const auto outcome = [&](const strings& claims, std::string_view timeout = "2s") {
    return outcome_of(
      cluster_of(
        {a_slice("n1", devices), a_device_claim("c", gpus(30)), a_device_claim("d", gpus(31)),
         a_device_claim("low", gpus(30, "r", where("d.n < 30"))),
         a_device_claim("trio", gpus(3), "spec: {devices: {constraints: [{matchAttribute: gpu.io/half}]}}")},
        34, format("pluginConfig: [{{name: DynamicResources, args: {{filterTimeout: {}}}}}]", timeout)),
      claims);
  };
  CHECK_EQUAL(outcome({"c", "d"}), none);
  CHECK(outcome({"c", "low"}).starts_with("r=d30 r=d31"));
  CHECK_EQUAL(outcome({"c", "trio"}, "50ms"), "timed out trying to allocate devices");
}

TEST(a pod may have very many claims and is refused only for the number of their devices) {
  const auto outcome = [](std::size_t claims, int count) {
    objects all;
    strings names;
    while (names.size() < claims) {
      all.push_back(a_device_claim(names.emplace_back(format("c{}", names.size())), gpus(count)));
      all.push_back(a_slice(names.back(), "{name: a}", "nodeName: n1"));
    }
    return outcome_of(cluster_of(all), names);
  };
  CHECK_EQUAL(std::ranges::count(outcome(1000, 1), '='), 1000);
  CHECK_EQUAL(outcome(129, 32), "usher allocates at most 4096 devices for one pod, and this may take 4128");
}

TEST(a claim is deallocated only if it is in the way and no other pod has it) {
  const std::vector<std::pair<std::string, bool>> rows{{allocated("gone", "a"), true},
                                                       {allocated("gone", "a", "pod"), true},
                                                       {allocated("gone", "a", "other"), false}};
  for (const auto& [status, is_deallocated] : rows) {
    const auto why = cluster_of({a_device_claim("c", gpus(), status)}).failure_of(claiming(a_pod{}, {"c"}));
    CHECK_CONTAINS(why.message,
                   is_deallocated ? "deallocation of ResourceClaim completed" : "still not schedulable");
    CHECK_EQUAL(why.effects.writes.size(), is_deallocated ? 1 : 0);
  }
  const auto too_large = claiming(a_pod{}.requests("cpu: 9"), {"c"});
  CHECK(cluster_of({a_device_claim("c", gpus(), allocated("gone", "a"))})
          .failure_of(too_large)
          .effects.writes.empty());
  CHECK(cluster_of({a_device_claim("c", gpus(), allocated("gone", "a")), a_device_claim("unmet", gpus())})
          .failure_of(claiming(a_pod{}, {"c", "unmet"}))
          .effects.writes.empty());
}

TEST(a claim that cannot be read keeps its devices) {
  const document source{format(
    "{{metadata: {{name: odd}}, spec: {{devices: {{requests: [{{name: r}}]}}}}, {}}}", allocated("n1", "a"))};
  const auto problem = refusal_of([&] { decode_object(source.root(), model::resource::resource_claims); });
  CHECK_CONTAINS(problem, "spec.devices.requests[0]: needs exactly or firstAvailable");
  const auto saved = std::make_shared<const model::object>(
    salvage_object(source.root(), model::resource::resource_claims, problem).value());
  CHECK_EQUAL(outcome_of(cluster_of({a_slice("n1", "{name: a}"), saved, a_device_claim("c", gpus())})), none);
}

} // namespace usher::test::devices_suite
