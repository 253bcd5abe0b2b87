// DRA devices in the shares and under the ceilings of queues.

#include "usher/config/versions.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/shared_cluster.hpp"

#include <random>

namespace usher::test::queue_devices_suite {
namespace {

using objects = std::vector<model::object_ptr>;

std::string devices(std::string_view size, int count) {
  std::string text;
  for (int i = 0; i < count; ++i)
    text += fmt::format("{{name: {0}{1}, attributes: {{size: {{string: {0}}}}}}},", size, i);
  return text;
}

model::object_ptr class_of(std::string_view size) {
  return a_device_class(fmt::format(
    R"(metadata: {{name: {0}}}, spec: {{selectors: [{{cel: {{expression: 'device.attributes[device.driver].size == "{0}"'}}}}]}})",
    size));
}

/// One node, with 8 devices of each class.
objects big_and_small(std::string_view capability) {
  return {a_queue("q", fmt::format("capability: {{{}}}", capability)), class_of("big"), class_of("small"),
          a_slice("n1", devices("big", 8) + devices("small", 8))};
}

std::string big_or_small(std::string_view name = "r", int smalls = 1) {
  return fmt::format("{{name: {}, firstAvailable: [{{name: a, deviceClassName: big}}, {{name: b, "
                     "deviceClassName: small, count: {}}}]}},",
                     name, smalls);
}

std::string bigs(int count) {
  return fmt::format("{{name: r, exactly: {{deviceClassName: big, count: {}}}}}", count);
}

/// Gives each pod a claim of its own name.
messages::edit_cluster each_claiming(std::span<const a_pod> pods, std::string_view requests) {
  messages::edit_cluster edits;
  for (const auto& each : pods) {
    const auto name = model::pod_ptr {
      each
      } -> name;
    edits.objects.push_back(a_device_claim(name, requests));
    edits.pods.push_back(claiming(each, {name}));
  }
  return edits;
}

std::vector<a_pod> lone_pods(int count) {
  std::vector<a_pod> all;
  all.reserve(count);
  for (int i = 0; i < count; ++i)
    all.push_back(a_queued_pod(fmt::format("p-{}", i), "q", "cpu: 1"));
  return all;
}

/// By the claims themselves.
int allocated_of(const shared_cluster& cluster, std::string_view size) {
  int count = 0;
  for (const auto& [key, each] : cluster.as_watched().objects_of(model::resource::resource_claims))
    if (const auto& given = each->as<model::resource_claim>().allocation)
      count += std::ranges::count_if(given->devices,
                                     [&](const auto& device) { return device.device.starts_with(size); });
  return count;
}

/// As the claims' controller does once their pods are gone.
void release_claims(shared_cluster& cluster) {
  std::set<std::string> running;
  for (const auto& row : cluster.as_watched().rows())
    for (const auto& each : row.pods)
      running.insert(each.pod->uid);
  messages::edit_cluster edits;
  for (const auto& [key, each] : cluster.as_watched().objects_of(model::resource::resource_claims)) {
    auto copy = std::make_shared<model::object>(*each);
    auto& claim = std::get<model::resource_claim>(copy->content);
    if (std::erase_if(claim.consumers, [&](const auto& user) { return !running.contains(user.uid); }) > 0 &&
        claim.consumers.empty()) {
      claim.allocation.reset();
      edits.objects.push_back(std::move(copy));
    }
  }
  cluster.change(edits);
}

double charged_with(shared_cluster& cluster, std::string resource) {
  return cluster.measure().of(model::metrics::queue_allocated, {"q", std::move(resource)}).value;
}

} // namespace

TEST(devices count against a capability even if a claim asks for all) {
  for (const auto& [capability, placed] : {std::pair{2, 0}, std::pair{4, 1}, std::pair{6, 2}}) {
    const std::string three = "{name: a}, {name: b}, {name: c}";
    const std::string all = "{name: r, exactly: {deviceClassName: gpu, allocationMode: All}}";
    shared_cluster cluster{2,
                           {a_queue("q", fmt::format("capability: {{deviceclass/gpu: {}}}", capability)),
                            a_device_class(), a_slice("n1", three), a_slice("n2", three),
                            a_device_claim("one", all), a_device_claim("two", all)}};
    cluster.change(
      {.pods = {claiming(a_queued_pod("p-1", "q"), {"one"}), claiming(a_queued_pod("p-2", "q"), {"two"})}});
    CHECK_EQUAL(cluster.running("p"), placed);
  }
}

TEST(a class of devices is one resource under each of its names) {
  const std::string names[] = {"deviceclass/gpu", "a.io/gpu", "deviceclass.resource.kubernetes.io/gpu"};
  for (const auto& name : names) {
    for (const bool is_class_late : {false, true}) {
      const story told{name + (is_class_late ? ", with the class made last" : "")};
      const auto named = a_device_class("spec: {extendedResourceName: a.io/gpu}");
      shared_cluster cluster{
        1,
        {a_queue("q", fmt::format("capability: {{{}: 4}}", name)), a_slice("n1", devices("any", 16))},
        config::features_of({35}, {{"DRAExtendedResource", true}})};
      auto edits = each_claiming(lone_pods(3), gpus());
      for (int i = 0; i < 6; ++i)
        edits.pods.push_back(a_queued_pod(fmt::format("p-extended-{}", i), "q", names[1 + i % 2] + ": 1"));
      if (!is_class_late)
        edits.objects.push_back(named);
      cluster.change(edits);
      cluster.change({.objects = {named}});
      CHECK_EQUAL(cluster.running("p"), 4);
      CHECK_EQUAL(charged_with(cluster, "a.io/gpu"), 4);
    }
  }
}

TEST(a later choice of devices serves once the first is over a ceiling) {
  shared_cluster cluster{1, big_and_small("deviceclass/big: 2, deviceclass/small: 5")};
  cluster.change(each_claiming(lone_pods(6), big_or_small("r", 2)));
  CHECK_EQUAL(cluster.running("p"), 4);
  CHECK_EQUAL(allocated_of(cluster, "big"), 2);
  CHECK_EQUAL(allocated_of(cluster, "small"), 4);
  CHECK_EQUAL(charged_with(cluster, "deviceclass/small"), 4);
  CHECK_CONTAINS(cluster.condition_of("p-5"), R"(the queue "q" would exceed its capability)");

  cluster.change({.objects = {a_queue("q", "capability: {deviceclass/big: 2, deviceclass/small: 6}")}});
  CHECK_EQUAL(cluster.running("p"), 5);
}

TEST(a gang is admitted if some mix of its choices stays under the ceilings) {
  for (const auto& [smalls, placed] : {std::pair{2, 4}, std::pair{1, 0}}) {
    shared_cluster cluster{1,
                           big_and_small(fmt::format("deviceclass/big: 2, deviceclass/small: {}", smalls))};
    auto edits = each_claiming(
      std::array{a_task("g", 0, ""), a_task("g", 1, ""), a_task("g", 2, ""), a_task("g", 3, "")},
      big_or_small());
    edits.objects.push_back(a_job("g", 4, "q"));
    cluster.change(edits);
    CHECK_EQUAL(cluster.running("g"), placed);
    CHECK_EQUAL(allocated_of(cluster, "big"), placed / 2);
  }
}

TEST(two requests of one pod divide what the ceilings leave) {
  shared_cluster cluster{1, big_and_small("deviceclass/big: 1, deviceclass/small: 1")};
  cluster.change(each_claiming(lone_pods(1), big_or_small("r") + big_or_small("s")));
  CHECK_EQUAL(cluster.running("p"), 1);
  CHECK_EQUAL(allocated_of(cluster, "big"), 1);
}

TEST(a claim that pods share counts once while any of them runs) {
  shared_cluster cluster{1, big_and_small("deviceclass/big: 1")};
  const auto one = bigs(1);
  messages::edit_cluster edits{.objects = {a_job("g", 4, "q"), a_device_claim("shared", one)}};
  for (int i = 0; i < 4; ++i)
    edits.pods.push_back(claiming(a_task("g", i, "cpu: 1"), {"shared"}));
  cluster.change(edits);
  cluster.change(each_claiming(lone_pods(1), one));
  CHECK_EQUAL(cluster.running("g"), 4);
  for (int i = 0; i < 4; ++i) {
    CHECK_EQUAL(charged_with(cluster, "deviceclass/big"), 1);
    CHECK_EQUAL(cluster.running("p"), 0);
    cluster.change({.deleted_pods = {fmt::format("default/g-{}", i)}});
  }
  CHECK_EQUAL(cluster.running("p"), 1);
}

TEST(a gang takes later choices if its first leave too little for the rest) {
  const std::string six_or_four = "{name: r, firstAvailable: [{name: a, deviceClassName: big, count: 6}, "
                                  "{name: b, deviceClassName: big, count: 4}]}";
  for (const bool is_full : {false, true}) {
    for (const std::string capability : {"", "deviceclass/big: 8"}) {
      const story told{fmt::format("full: {}, capability: {}", is_full, capability)};
      shared_cluster cluster{1, big_and_small(capability)};
      cluster.change(each_claiming(lone_pods(is_full ? 2 : 0), bigs(4)));
      auto edits = each_claiming(std::array{a_task("g", 0, "").priority(5), a_task("g", 1, "").priority(5)},
                                 six_or_four);
      edits.objects.push_back(a_job("g", 2, "q"));
      cluster.change(edits);
      release_claims(cluster);
      CHECK_EQUAL(cluster.running("g"), 2);
      CHECK_EQUAL(cluster.preempted().size(), is_full ? 2 : 0);
    }
  }
}

TEST(no other gang takes the devices that a gang has evicted for) {
  const auto extended = [](int number) { return a_task("g", number, "a.io/gpu: 2").priority(5); };
  shared_cluster cluster{2,
                         {a_queue("q"), a_device_class("spec: {extendedResourceName: a.io/gpu}"),
                          a_slice("n1", devices("any", 2)), a_slice("n2", devices("any", 2))},
                         config::features_of({36}, {})};
  cluster.change(each_claiming(lone_pods(1), gpus(2)));
  cluster.change({.pods = {extended(0), extended(1)}, .objects = {a_job("g", 2, "q")}});
  CHECK_EQUAL(cluster.preempted().size(), 1);

  auto edits = each_claiming(std::array{a_task("late", 0, ""), a_task("late", 1, "")}, gpus());
  edits.objects.push_back(a_job("late", 2, "q"));
  cluster.change(edits);
  CHECK_EQUAL(cluster.running("late"), 0);
  release_claims(cluster);
  CHECK_EQUAL(cluster.running("g"), 2);
}

TEST(a claim that pods share is reclaimed from all of them) {
  for (const std::string terms :
       {"guarantee: {resource: {deviceclass/big: 8}}", "deserved: {deviceclass/big: 8}"}) {
    const story told{terms};
    shared_cluster cluster{1, big_and_small("")};
    messages::edit_cluster edits{.objects = {a_device_claim("shared", bigs(8))}};
    for (const auto& each : lone_pods(3))
      edits.pods.push_back(claiming(each, {"shared"}));
    cluster.change(edits);
    edits = each_claiming(std::array{a_queued_pod("owner", "o", "")}, bigs(8));
    edits.objects.push_back(a_queue("o", terms));
    cluster.change(edits);
    release_claims(cluster);
    CHECK_EQUAL(cluster.running("owner"), 1);
    CHECK_EQUAL(cluster.preempted().size(), 3);
  }
}

TEST(a job reclaims for whichever choice is within its share) {
  const std::string second = "{name: b, deviceClassName: big, count: 2}";
  for (const std::string first : {"{name: a, deviceClassName: big, count: 4}",
                                  "{name: a, deviceClassName: small}", "{name: a, deviceClassName: rare}"}) {
    const story told{first};
    shared_cluster cluster{1, big_and_small("")};
    cluster.change({.objects = {class_of("rare"), a_queue("q", "deserved: {deviceclass/big: 6}"),
                                a_queue("o", "deserved: {deviceclass/big: 2}")}});
    cluster.change(each_claiming(std::array{a_pod{"outsider"}.priority(9)},
                                 "{name: r, exactly: {deviceClassName: small, count: 8}}"));
    cluster.change(each_claiming(lone_pods(2), bigs(4)));
    cluster.change(each_claiming(std::array{a_queued_pod("waiter", "q", "")}, bigs(8)));
    cluster.change(each_claiming(std::array{a_queued_pod("owner", "o", "")},
                                 fmt::format("{{name: r, firstAvailable: [{}, {}]}}", first, second)));
    release_claims(cluster);
    CHECK_EQUAL(cluster.running("owner"), 1);
    CHECK_EQUAL(cluster.preempted().size(), 1);
    CHECK_EQUAL(allocated_of(cluster, "big"), 6);
  }
}

TEST(a claim for more than any node has takes no share) {
  shared_cluster cluster{1, big_and_small("")};
  cluster.change(each_claiming(lone_pods(1), bigs(9)));
  CHECK_EQUAL(cluster.measure().of(model::metrics::queue_demand, {"q", "deviceclass/big"}).value, 0);
  cluster.change({.objects = {a_slice("n1", devices("big", 9) + devices("small", 1))}});
  CHECK_EQUAL(charged_with(cluster, "deviceclass/big"), 9);
}

TEST(a queue is charged with what is allocated and stays under its ceilings) {
  int placed = 0;
  for (std::uint32_t seed = 1; seed <= 40; ++seed) {
    const story told{fmt::format("seed {}", seed)};
    std::mt19937 random{seed};
    const auto below = [&](unsigned bound) { return static_cast<int>(random() % bound); };
    const std::array ceilings{below(7), below(7)};
    shared_cluster cluster{
      1, big_and_small(fmt::format("deviceclass/big: {}, deviceclass/small: {}", ceilings[0], ceilings[1]))};
    const std::array<std::string, 4> requests{
      big_or_small("r", 1 + below(3)), big_or_small("r") + big_or_small("s", 2),
      "{name: r, exactly: {deviceClassName: small}}", "{name: r, exactly: {deviceClassName: big, count: 2}}"};
    messages::edit_cluster claims;
    for (int i = 0; i < 8; ++i)
      claims.objects.push_back(a_device_claim(fmt::format("c{}", i), requests[below(4)]));
    cluster.change(claims);
    for (int turn = 0; turn < 6; ++turn) {
      const auto job = fmt::format("j{}", turn);
      const int size = 1 + below(3);
      const bool is_gang = below(2) == 0;
      messages::edit_cluster edits{.objects = {a_job(job, size, "q")}};
      for (int i = 0; i < size; ++i)
        edits.pods.push_back(claiming(is_gang ? a_task(job, i, "cpu: 1")
                                              : a_queued_pod(fmt::format("{}-{}", job, i), "q", "cpu: 1"),
                                      {fmt::format("c{}", below(8))}));
      cluster.change(edits);
      for (int i = 0; const std::string size_name : {"big", "small"}) {
        CHECK(allocated_of(cluster, size_name) <= ceilings[i++]);
        CHECK_EQUAL(charged_with(cluster, "deviceclass/" + size_name), allocated_of(cluster, size_name));
      }
    }
    placed += cluster.running("j");
  }
  CHECK(placed > 120);
}

} // namespace usher::test::queue_devices_suite
