// A gang that fits is placed: the search over roles, and the choice among domains of several levels.

#include "usher/config/versions.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/dice.hpp"
#include "usher/test/support/gang_stage.hpp"
#include "usher/test/support/gangs.hpp"
#include "usher/test/support/queues.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::gang_search_suite {
namespace {

struct tight_gang {
  std::vector<model::node_ptr> nodes;
  std::vector<model::pod_ptr> members;
};

/// Each node is filled with members of random roles until no more would fit, so it is known that they do.
tight_gang random_tight_gang(dice& roll) {
  using size = std::array<int, 3>; // CPUs, Gi and GPUs.
  std::array<size, 3> roles;
  std::array<model::pod_ptr, 3> examples;
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const auto [cpu, memory, devices] =
      roles[i] = {4 + roll.below(28), 8 + roll.below(120), roll.one_of({0, 1, 1, 2, 4})};
    examples[i] =
      a_member("g", 0, fmt::format("cpu: {}, memory: {}Gi, {}", cpu, memory, gpu_request(devices)));
  }
  tight_gang made;
  for (int count = 2 + roll.below(11); count > 0; --count) {
    size left{roll.one_of({32, 64, 96}), roll.one_of({128, 256, 512}), roll.one_of({4, 8})};
    made.nodes.push_back(a_node{fmt::format("n{}", count)}.offers(
      fmt::format("cpu: {}, memory: {}Gi, {}", left[0], left[1], gpu_request(left[2]))));
    for (std::vector<std::size_t> open{0, 1, 2}; !open.empty();) {
      const auto role = roll.element_of(open);
      if (!std::ranges::equal(roles[role], left, std::less_equal{})) {
        std::erase(open, role);
        continue;
      }
      std::ranges::transform(left, roles[role], left.begin(), std::minus{});
      auto member = *examples[role];
      member.uid = member.name = fmt::format("g-{}-{}", role, made.members.size());
      made.members.push_back(std::make_shared<const model::pod>(std::move(member)));
    }
  }
  std::ranges::sort(made.members, {}, &model::pod::name);
  return made;
}

/// Two blocks of four racks of four nodes. A rack's nodes are not neighbours by name.
std::vector<model::node_ptr> blocks(std::string_view rack_key = "rack") {
  std::vector<model::node_ptr> nodes;
  nodes.reserve(32);
  for (int i = 0; i < 32; ++i)
    nodes.push_back(a_node{fmt::format("n{:02}", i)}.labels(
      fmt::format("block: b{0}, {1}: b{0}r{2}", i / 16, rack_key, i % 4)));
  return nodes;
}

/// The values of this label that the members have got.
std::set<std::string> values_in(gang_stage& cluster, std::string_view key) {
  std::set<std::string> values;
  for (const auto& each : cluster.outcome.members.assigned)
    values.insert(*find_label(cluster.table().find(each.chosen.node)->node->labels, key));
  return values;
}

std::string topology(std::string_view levels) {
  return fmt::format("schedulingConstraints: {{topology: [{}]}}", levels);
}

} // namespace

TEST(at least 995 of 1000 tight gangs of three roles are placed) {
  int placed = 0;
  std::size_t members = 0;
  for (std::uint32_t seed = first_seed(); seed < first_seed() + 1000; ++seed) {
    dice roll{seed};
    const auto [nodes, pods] = random_tight_gang(roll);
    gang_stage cluster{nodes, {}, {a_gang("g", static_cast<int>(pods.size()))}};
    cluster.turn(pods);
    placed += cluster.outcome.how == scheduling::gang_outcome::ending::placed ? 1 : 0;
    members += pods.size();
  }
  fmt::print("{} of 1000 placed, with {} members in all\n", placed, members);
  CHECK(placed >= 995);
}

TEST(a domain is judged by the resources that the gang asks for) {
  std::vector<model::node_ptr> nodes;
  for (const auto* name : {"a1", "a2", "b1", "b2"})
    nodes.push_back(
      a_node{name}.offers("cpu: 96, " + gpu_request(8)).labels(fmt::format("rack: {}", name[0])));
  gang_stage cluster{nodes,
                     {filler("busy", "a1", 80), a_pod{"held"}.requests(gpu_request(8)).on("b1")},
                     {a_gang("g", 2, in_one_rack)}};
  CHECK_EQUAL(cluster.turn(members_of("g", 2, "cpu: 1, " + gpu_request(4))), "g-0:b2 g-1:b2");
}

TEST(a domain is judged by the devices behind an extended resource) {
  gang_stage cluster{nodes_in_racks({"a", "b"}),
                     {},
                     {a_gang("g", 2, in_one_rack), a_device_class("spec: {extendedResourceName: a.io/gpu}"),
                      a_slice("n1", "{name: a}, {name: b}, {name: c}, {name: d}"),
                      a_slice("n2", "{name: a}, {name: b}")},
                     profile_of({}, {}, config::features_of({36}, {}))};
  CHECK_EQUAL(cluster.turn(members_of("g", 2, "a.io/gpu: 1")), "g-0:n2 g-1:n2");
}

TEST(minResources count in the choice of a domain) {
  gang_stage cluster{nodes_in_racks({"a", "b", "b", "b"}),
                     {},
                     {a_gang("g", 1, fmt::format("minResources: {{cpu: 12}}, {}", in_one_rack))}};
  cluster.turn(members_of("g", 1, "cpu: 4"));
  CHECK_EQUAL(values_in(cluster, "rack"), {"b"});
}

TEST(a gang takes the fewest racks within its block) {
  const std::pair<std::string, std::string> spellings[] = {
    {"shelf", "{key: block}, {key: shelf, mode: Preferred}"},
    {"shelf", "{key: block, mode: Preferred}, {key: shelf, mode: Preferred}"},
    {"example.com/rack", "{key: block}"},
  };
  for (const auto& [key, levels] : spellings) {
    for (int size = 1; size <= 16; ++size) {
      const story told{fmt::format("{} in {}", size, levels)};
      gang_stage cluster{blocks(key), {}, {a_gang("g", size, topology(levels))}};
      cluster.turn(members_of("g", size, "cpu: 4"));
      CHECK_EQUAL(values_in(cluster, "block").size(), 1);
      CHECK_EQUAL(values_in(cluster, key).size(), (size + 3) / 4);
    }
  }
}

TEST(a preferred level gives way and a required one does not) {
  gang_stage preferred{
    blocks(), {}, {a_gang("g", 20, topology("{key: block, mode: Preferred}, {key: rack, mode: Preferred}"))}};
  preferred.turn(members_of("g", 20, "cpu: 4"));
  CHECK_EQUAL(values_in(preferred, "rack").size(), 5);
  gang_stage required{blocks(), {}, {a_gang("g", 5, topology("{key: block}, {key: rack}"))}};
  CHECK_CONTAINS(required.turn(members_of("g", 5, "cpu: 4")), "4 of 5 fit");
}

TEST(racks of one name in two blocks are two domains) {
  std::vector<model::node_ptr> nodes;
  for (const auto* block : {"a", "b"})
    nodes.push_back(a_node{block}.labels(fmt::format("block: {}, rack: r1", block)));
  gang_stage cluster{nodes, {}, {a_gang("g", 2, topology("{key: block}, {key: rack}"))}};
  CHECK_CONTAINS(cluster.turn(members_of("g", 2, "cpu: 4")), "1 of 2 fit");
}

} // namespace usher::test::gang_search_suite
