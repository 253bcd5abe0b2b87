#include "usher/plugins/fragmentation/demand_forecast.hpp"
#include "usher/plugins/fragmentation/share_values.hpp"
#include "usher/plugins/indexes/node_local/update_local_objects.hpp"
#include "usher/plugins/runtime/binding.hpp"
#include "usher/plugins/runtime/plain_loop.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/dice.hpp"
#include "usher/test/support/loads.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

namespace usher::test::fragmentation_suite {
namespace {

using namespace plugins;
using fmt::format;

a_node gpu_node(std::string_view name, int count, int cpus = 64) {
  return a_host(name).offers(format("cpu: {}, memory: 512Gi, example.com/gpu: {}", cpus, count));
}

a_pod gpu_pod(std::string_view name, int count, int cpus = 4) {
  return a_pod(name).requests(format("cpu: {}, example.com/gpu: {}", cpus, count));
}

std::string shareable(int count) {
  std::string devices;
  for (int i = 0; i < count; ++i)
    devices +=
      format("{{name: d{}, allowMultipleAllocations: true, capacity: {{memory: {{value: 100}}}}}},", i);
  return devices;
}

/// Its pods are all pending from the start, and are placed in turn.
class cluster {
public:
  explicit cluster(const std::vector<model::node_ptr>& nodes,
                   const std::vector<model::object_ptr>& objects = {}, std::string_view args = {})
    : profiles_(
        scoring_by("Fragmentation", args, {.devices = {.partitions = true, .consumable_capacity = true}})) {
    profiles_->prepare_table(table);
    for (const auto& each : nodes)
      table.apply(node_change{nullptr, each});
    put(a_device_class());
    for (const auto& each : objects)
      put(each);
  }

  void put(const model::object_ptr& object) { table.apply(object_change{nullptr, object}); }

  model::pod_ptr with_claim(std::string_view name, std::string_view requests) {
    put(a_device_claim(name, requests));
    return claiming(a_pod(name), {std::string{name}});
  }

  model::pod_ptr with_share(std::string_view name, int percent) {
    return with_claim(name, gpus(1, "r", format("capacity: {{requests: {{memory: {}}}}}", percent)));
  }

  /// Each pod's node and DRA devices, or `-`.
  strings place(const std::vector<model::pod_ptr>& pods) {
    for (const auto& each : pods)
      table.apply(pending_change{nullptr, each});
    strings places;
    places.reserve(pods.size());
    for (const auto& each : pods)
      places.push_back(place_one(each));
    return places;
  }

  node_table table;

private:
  std::string place_one(const model::pod_ptr& pod) {
    update_local_objects(table);
    const auto& profile = profiles_->all.front();
    const auto prepared = std::make_shared<const attempt>(prepare(profile, pod, table));
    const auto outcome = plain_loop(profile, *prepared, table).outcome;
    const auto* winner = std::get_if<candidate>(&outcome);
    if (winner == nullptr)
      return "-";
    binding chosen{.attempt = prepared,
                   .node = winner->node,
                   .choices = winner->choices,
                   .profile = {profiles_, &profile}};
    effects asked;
    reserve_and_permit(chosen, table, asked, stopwatch::none());
    table.apply(placement_change{winner->node, nullptr, pod, ++turns_});
    auto place = winner->node;
    for (const auto& holds : chosen.holds) {
      for (const auto& each : holds.amendments) {
        const auto claim = amended(each.base, each.change).result;
        put(claim);
        const auto given = claim->as<model::resource_claim>().allocation.value_or(model::allocation{});
        for (const auto& device : given.devices)
          place += ' ' + device.device;
      }
    }
    return place;
  }

  profiles_ptr profiles_;
  std::uint64_t turns_ = 0;
};

} // namespace

TEST(small pods share a node so that a whole one stays free) {
  cluster two{{gpu_node("a", 8), gpu_node("b", 8)}};
  CHECK_EQUAL(two.place({gpu_pod("p", 1), gpu_pod("q", 2), gpu_pod("r", 1), gpu_pod("eight", 8)}),
              strings{"a", "a", "a", "b"});
}

TEST(so they do before any large pod has been seen) {
  cluster two{{gpu_node("a", 8), gpu_node("b", 8)}, {}, "learnFromPending: false"};
  CHECK_EQUAL(two.place({gpu_pod("p", 1, 2), gpu_pod("q", 1, 6), gpu_pod("r", 1, 1), gpu_pod("eight", 8)}),
              strings{"a", "a", "a", "b"});
}

TEST(a pod without a GPU does not take the cpu beside one) {
  cluster three{{gpu_node("a", 2, 16), gpu_node("b", 2, 64), a_host("plain").offers("cpu: 16")}};
  const auto hog = [](std::string_view name) { return a_pod(name).requests("cpu: 14"); };
  CHECK_EQUAL(three.place({hog("x"), hog("z"), gpu_pod("p", 2, 12), gpu_pod("q", 2, 12)}),
              strings{"plain", "b", "a", "b"});
}

TEST(a pod that would take any model leaves the scarce one) {
  cluster two{{gpu_node("scarce", 1).labels("model: a100"), gpu_node("usual", 4)}};
  CHECK_EQUAL(two.place({gpu_pod("any", 1), gpu_pod("picky", 1).spec("nodeSelector: {model: a100}")}),
              strings{"usual", "scarce"});
}

TEST(so it does if the model is chosen by a selector of devices) {
  const auto of_model = [](std::string_view name, std::string_view model) {
    return format("{{name: {}, attributes: {{model: {{string: {}}}}}}},", name, model);
  };
  cluster one{{a_host("n1")}, {a_slice("n1", of_model("d0", "a100") + of_model("d1", "t4"))}};
  const auto* only_a100 =
    R"(selectors: [{cel: {expression: 'device.attributes["gpu.io"].model == "a100"'}}])";
  CHECK_EQUAL(one.place({one.with_claim("any", gpus()), one.with_claim("picky", gpus(1, "r", only_a100))}),
              strings{"n1 d1", "n1 d0"});
}

TEST(a share goes to the device that it leaves no sliver of) {
  cluster one{{a_host("n1")}, {a_slice("n1", shareable(2))}};
  // In the order of the devices, 30 would join 50 and leave no room for the second 50.
  CHECK_EQUAL(one.place({one.with_share("p", 50), one.with_share("q", 70), one.with_share("r", 30),
                         one.with_share("s", 50)}),
              strings{"n1 d0", "n1 d1", "n1 d1", "n1 d0"});
}

TEST(a partition comes from the GPU that is divided already) {
  std::string devices;
  for (const auto* gpu : {"a", "b"})
    for (const auto& [name, slices] : {std::pair{"half1", 1}, {"half2", 1}, {"whole", 2}})
      devices += format("{{name: {0}-{1}, attributes: {{slices: {{int: {2}}}}}, "
                        "consumesCounters: [{{counterSet: {0}, counters: {{slices: {{value: {2}}}}}}}]}},",
                        gpu, name, slices);
  const auto* counters = "spec: {sharedCounters: [{name: a, counters: {slices: {value: 2}}}, "
                         "{name: b, counters: {slices: {value: 2}}}]}";
  const auto of_slices = [](int count) {
    return gpus(
      1, "r",
      format(R"(selectors: [{{cel: {{expression: 'device.attributes["gpu.io"].slices == {}'}}}}])", count));
  };
  cluster one{
    {a_host("n1")},
    {a_slice("n1", devices, "", counters), a_device_claim("old", of_slices(1), allocated("n1", "b-half1"))}};
  CHECK_EQUAL(one.place({one.with_claim("half", of_slices(1)), one.with_claim("whole", of_slices(2))}),
              strings{"n1 b-half2", "n1 a-whole"});
}

TEST(the first entry of firstAvailable wins over a node that strands less) {
  cluster two{{a_host("a"), a_host("b")},
              {a_slice("a", "{name: d0}"), a_slice("b", "{name: d0}, {name: d1}, {name: d2}")}};
  const auto* two_or_one =
    "{name: r, firstAvailable: [{name: x, deviceClassName: gpu, count: 2}, {name: z, deviceClassName: gpu}]}";
  CHECK_EQUAL(two.place({two.with_claim("p", two_or_one)}), strings{"b d0 d1"});
}

TEST(with no devices at all it fills one node after another) {
  cluster three{{a_host("a"), a_host("b"), a_host("c")}};
  const auto pod = [](std::string_view name) { return a_pod(name).requests("cpu: 1500m"); };
  CHECK_EQUAL(three.place({pod("p"), pod("q"), pod("r"), pod("s")}), strings{"a", "a", "b", "b"});
}

TEST(a remainder is worth the pods that need it) {
  const auto percent_at = [](const std::vector<share_demand>& demand, int free) {
    return std::lround(100 * values_of_remainders(demand)[free]);
  };
  CHECK_EQUAL(percent_at({{500, 10}}, 500), 50);
  CHECK_EQUAL(percent_at({{500, 10}}, 499), 0);
  CHECK_EQUAL(percent_at({{200, 1}, {800, 10}}, 200), 0); // There are ten such remainders for one pod.
  CHECK_EQUAL(percent_at({{200, 10}, {800, 1}}, 200), 20);
  CHECK_EQUAL(percent_at({{300, 10}, {700, 1}}, 700), 67);
}

TEST(the prices of shares add up to no more than a device in any way to fill one) {
  for (std::uint32_t seed = 1; seed <= seeds(40); ++seed) {
    dice roll{seed};
    std::vector<share_demand> demand;
    for (int share = 1 + roll.below(200); share < whole_device; share += 1 + roll.below(150))
      demand.push_back({share, 1.0 + roll.below(100)});
    const auto values = values_of_remainders(demand);
    double priced = 0, asked = 0;
    for (const auto& [share, pods] : demand) {
      CHECK(values[share] + values[whole_device - share] < 1.001);
      priced += pods * values[share];
      asked += pods * share / whole_device;
    }
    const story told{format("seed {}", seed)};
    CHECK(std::ranges::is_sorted(values, [](double a, double b) { return a < b - 1e-6; }));
    CHECK(priced > asked - 1e-3); // No packing needs fewer devices than the sum of the shares.
  }
}

TEST(the mix is renewed seldom and follows the pods that there are) {
  cluster one{{gpu_node("n1", 8)}};
  auto& forecast = one.table.index<demand_forecast>();
  std::vector<model::pod_ptr> pods;
  std::set<std::uint64_t> editions;
  for (int i = 0; i < 3000; ++i) {
    one.table.apply(pending_change{nullptr, pods.emplace_back(gpu_pod(format("p{}", i), 1, 1 + i % 700))});
    editions.insert(forecast.note(one.table).mix.digest);
  }
  CHECK(editions.size() < 70);
  CHECK_EQUAL(forecast.note(one.table).mix.value.as<workload_mix>().shapes.size(),
              workload_mix::most_shapes + 1);
  for (const auto& each : pods)
    one.table.apply(pending_change{each, nullptr});
  CHECK(forecast.note(one.table).mix.value.as<workload_mix>().shapes.empty());
}

TEST(a pod counts once its claim is there) {
  cluster one{{a_host("n1")}};
  auto& forecast = one.table.index<demand_forecast>();
  one.table.apply(pending_change{nullptr, claiming(a_pod("p"), {"late"})});
  CHECK(forecast.note(one.table).mix.value.as<workload_mix>().kinds.empty());
  one.put(a_device_claim("late", gpus()));
  CHECK_EQUAL(forecast.note(one.table).mix.value.as<workload_mix>().kinds.size(), 1U);
}

} // namespace usher::test::fragmentation_suite
