// Victims are weighed by what their loss breaks, and may be evicted for their devices.

#include "usher/test/support/claims.hpp"
#include "usher/test/support/gang_stage.hpp"
#include "usher/test/support/gangs.hpp"
#include "usher/test/support/judge.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::gang_victims_suite {
namespace {

std::vector<model::node_ptr> nodes(std::size_t count) {
  return nodes_in_racks(strings(count, "a"));
}

a_pod running(std::string_view gang, int number, int node) {
  return a_member(gang, number, "cpu: 4").on(fmt::format("n{}", node));
}

/// The gangs, or the lone pods, that lose something.
std::multiset<std::string> losers_in(const gang_stage& cluster) {
  std::multiset<std::string> names;
  for (const auto& each : cluster.outcome.members.assigned)
    for (const auto& victim : each.victims)
      names.insert(victim->name.substr(0, victim->name.find('-')));
  return names;
}

/// The pod `low` has the only device of `n1`, and the claim `wanted` asks for one.
std::vector<model::object_ptr> one_device_in_use() {
  return {a_device_class(), a_slice("n1", "{name: d}"),
          a_device_claim("held", gpus(), allocated("n1", "d", "low")), a_device_claim("wanted", gpus())};
}

} // namespace

TEST(a lone pod or a member above a minimum goes before a gang is broken) {
  const model::pod_ptr urgent = a_pod{"urgent"}.requests("cpu: 4").priority(1);
  const judge with_lone_pod{nodes(3),
                            {running("g", 0, 1), running("g", 1, 2), filler("lone", "n3", 4)},
                            profile_of(),
                            {a_gang("g", 2)}};
  CHECK_EQUAL(with_lone_pod.preemption(urgent), "n3: lone");
  const judge with_spare{nodes(4),
                         {running("g", 0, 1), running("g", 1, 2), running("e", 0, 3), running("e", 1, 4)},
                         profile_of(),
                         {a_gang("g", 2), a_gang("e", 1)}};
  CHECK_CONTAINS(with_spare.preemption(urgent), ": e-");
}

TEST(as few gangs are broken as will do) {
  std::vector<model::pod_ptr> placed;
  std::vector<model::object_ptr> groups;
  for (int gang = 0; gang < 4; ++gang) {
    groups.push_back(a_gang(fmt::format("low{}", gang), 4));
    for (int member = 0; member < 4; ++member)
      placed.push_back(running(fmt::format("low{}", gang), member, 1 + 4 * member + gang));
  }
  for (int size = 2; size <= 16; ++size) {
    const story told{std::to_string(size)};
    auto objects = groups;
    objects.push_back(a_gang("high", size));
    gang_stage cluster{nodes(16), placed, objects};
    cluster.turn(members_of("high", size, "cpu: 4", "priority: 1"));
    const auto losers = losers_in(cluster);
    CHECK_EQUAL(losers.size(), size);
    CHECK_EQUAL(std::set(losers.begin(), losers.end()).size(), (size + 3) / 4);
  }
}

TEST(a group whose disruptionMode says so goes whole whoever preempts) {
  const std::vector<model::pod_ptr> placed{running("g", 0, 1), running("g", 1, 2), running("g", 2, 3)};
  const auto whole = a_gang("g", 2, "disruptionMode: PodGroup");
  const auto victims =
    judge{nodes(3), placed, profile_of(), {whole}}.preemption(a_pod{}.requests("cpu: 1").priority(1));
  for (const auto* name : {"g-0", "g-1", "g-2"})
    CHECK_CONTAINS(victims, name);
  gang_stage cluster{nodes(3), placed, {whole, a_gang("high", 2)}};
  cluster.turn(members_of("high", 2, "cpu: 1", "priority: 1"));
  CHECK_EQUAL(losers_in(cluster), {"g", "g", "g"});
}

TEST(a gang wins devices by preemption and a lone pod only with the setting) {
  const std::vector<model::pod_ptr> placed{claiming(a_pod{"low"}, {"held"}).on("n1")};
  const model::pod_ptr urgent = claiming(a_pod{"urgent"}, {"wanted"}).priority(1);
  const auto allowing =
    profile_of("pluginConfig: [{name: DynamicResources, args: {preemptForDevices: true}}]");
  CHECK_EQUAL(judge(nodes(1), placed, profile_of(), one_device_in_use()).preemption(urgent), "none");
  CHECK_EQUAL(judge(nodes(1), placed, allowing, one_device_in_use()).preemption(urgent), "n1: low");

  auto objects = one_device_in_use();
  objects.push_back(a_gang("g", 2));
  gang_stage cluster{nodes(1), placed, objects};
  cluster.turn(
    {claiming(a_member("g", 0, "cpu: 1"), {"wanted"}).priority(1), a_member("g", 1, "cpu: 1").priority(1)});
  CHECK_EQUAL(losers_in(cluster), {"low"});
}

TEST(nobody is evicted for a device that two members would need) {
  auto objects = one_device_in_use();
  objects.insert(objects.end(), {a_gang("g", 2), a_device_claim("second", gpus())});
  gang_stage cluster{nodes(1), {claiming(a_pod{"low"}, {"held"}).on("n1")}, objects};
  cluster.turn({claiming(a_member("g", 0, "cpu: 1"), {"wanted"}).priority(1),
                claiming(a_member("g", 1, "cpu: 1"), {"second"}).priority(1)});
  CHECK(cluster.outcome.how == scheduling::gang_outcome::ending::unplaced);
}

} // namespace usher::test::gang_victims_suite
