// Which nodes, domain and victims a gang gets.

#include "usher/scheduling/gangs/gang_cycle.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/test/support/gang_stage.hpp"
#include "usher/test/support/gangs.hpp"
#include "usher/test/support/judge.hpp"
#include "usher/test/support/random_objects.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

namespace usher::test::gang_cycle_suite {
namespace {

using namespace plugins;
using namespace scheduling;
using ending = gang_outcome::ending;

/// It gives no points, but no domain may be passed over for its sake.
struct curious final : placement_score_plugin {
  static constexpr std::string_view name = "Curious";
  points score_proposal(const proposal& /*what*/, const node_table& /*cluster*/) const override { return 0; }
};

struct prefers_first_rack final : placement_score_plugin {
  static constexpr std::string_view name = "PrefersFirstRack";
  points score_proposal(const proposal& what, const node_table& /*cluster*/) const override {
    if (what.domain.label.value == "broken")
      throw std::runtime_error{"no such rack"};
    return what.domain.label.value == "a" ? 100 : 0;
  }
};

std::string state_of(const node_table& table) {
  std::map<std::string, std::string> rows;
  table.for_each_named([&](const std::string& name, const node_info& row) {
    std::set<std::string> pods;
    for (const auto& each : row.pods)
      pods.insert(each.pod->uid);
    for (const auto& each : row.nominees)
      pods.insert('?' + each->uid);
    rows[name] = fmt::format("{} {} {}", row.last_chosen, row.used.request.cpu, fmt::join(pods, " "));
  });
  return show(rows);
}

} // namespace

TEST(each member is placed as if the earlier ones were there) {
  gang_stage cluster{nodes_in_racks({"a", "a"}), {}, {a_gang("g", 4)}};
  CHECK_EQUAL(cluster.turn(members_of("g", 4)), "g-0:n1 g-1:n2 g-2:n1 g-3:n2");
  const auto apart =
    fmt::format("affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: "
                "[{{topologyKey: {}, labelSelector: {{}}}}]}}}}",
                model::hostname_label);
  CHECK_CONTAINS(cluster.turn(members_of("g", 4, "cpu: 0", apart)), "2 of 4 fit; the third, g-2, does not");
}

TEST(a member that needs a later one beside it gets another go) {
  gang_stage cluster{nodes_in_racks({"a", "b"}), {}, {a_gang("g", 2)}};
  CHECK_EQUAL(
    cluster.turn({a_member("g", 0).needs("topologyKey: rack, labelSelector: {matchLabels: {role: head}}"),
                  a_member("g", 1).labels("role: head")}),
    "g-1:n1 g-0:n1");
}

TEST(members of different sizes are tried in other orders) {
  gang_stage both{nodes_in_racks({"a", "a"}), {}, {a_gang("g", 3)}};
  CHECK_EQUAL(both.turn({a_member("g", 0, "cpu: 1"), a_member("g", 1, "cpu: 1"), a_member("g", 2, "cpu: 4")}),
              "g-2:n1 g-0:n2 g-1:n2");
  gang_stage one{nodes_in_racks({"a"}), {}, {a_gang("g", 2)}};
  CHECK_EQUAL(one.turn({a_member("g", 0, "cpu: 4"), a_member("g", 1, "cpu: 1"), a_member("g", 2, "cpu: 1")}),
              "g-1:n1 g-2:n1");
}

TEST(a member with fewer nodes to choose from goes first if it has to) {
  gang_stage cluster{nodes_in_racks({"a", "b"}), {}, {a_gang("g", 2)}};
  CHECK_EQUAL(
    cluster.turn({a_member("g", 0, "cpu: 3"), a_member("g", 1, "cpu: 3").spec("nodeSelector: {rack: a}")}),
    "g-1:n1 g-0:n2");
}

TEST(the room that was made for the nominated members is not lost to another) {
  const auto follower = a_member("g", 0).nominated_to("n1").needs(
    "topologyKey: rack, labelSelector: {matchLabels: {role: head}}");
  const auto head = a_member("g", 1).nominated_to("n1").labels("role: head");
  gang_stage cluster{nodes_in_racks({"a"}), {}, {a_gang("g", 3)}};
  CHECK_EQUAL(cluster.turn({follower.requests("cpu: 1"),
                            follower.with("metadata: {name: g-2, uid: g-2}").requests("cpu: 1"), head,
                            a_member("g", 3)}),
              "g-1:n1 g-0:n1 g-2:n1");
}

TEST(like members that do not fit cost one decision) {
  gang_stage cluster{nodes_in_racks({"a"}), {}, {a_gang("g", 100)}};
  CHECK_CONTAINS(cluster.turn(members_of("g", 100)), "2 of 100 fit");
  CHECK_EQUAL(cluster.decisions, 3);
}

TEST(a gang goes whole into the best domain) {
  struct row {
    std::string story;
    strings racks;
    std::vector<model::pod_ptr> placed;
    int minimum, members;
    std::string wanted;
  };
  const row rows[] = {
    {"the only one that takes it", {"a", "b", "b"}, {}, 3, 3, "g-0:n2 g-1:n3 g-2:n2"},
    {"the one that it fills most", {"a", "a", "b"}, {}, 2, 2, "g-0:n3 g-1:n3"},
    {"the one that is fuller already", {"a", "a", "b", "b"}, {filler("x", "n4", 2)}, 2, 2, "g-0:n3 g-1:n4"},
    {"the one that takes more members", {"a", "b", "b", "b"}, {}, 1, 4, "g-0:n2 g-1:n3 g-2:n4 g-3:n2"},
    {"the first of two alike", {"b", "a"}, {}, 2, 2, "g-0:n2 g-1:n2"},
    {"that of a placed member", {"a", "b", "b"}, {a_member("g", 9).on("n3")}, 3, 2, "g-0:n2 g-1:n3"},
    {"none",
     {"a", "b", "b", "c"},
     {},
     5,
     5,
     "4 of 5 fit in rack=b, the best of 3 domains; the fifth, g-4, does not"},
    {"none beside a placed member",
     {"a", "b", "b"},
     {a_member("g", 9).on("n1")},
     3,
     2,
     "2 of 3 fit in rack=a, with 1 placed already"},
    {"placed members in two",
     {"a", "b"},
     {a_member("g", 8).on("n1"), a_member("g", 9).on("n2")},
     3,
     1,
     "more than 1 domain found for pod group: a, b"},
  };
  for (const auto& [name, racks, placed, minimum, members, wanted] : rows) {
    const story told{name};
    CHECK_CONTAINS(gang_stage(nodes_in_racks(racks), placed, {a_gang("g", minimum, in_one_rack)})
                     .turn(members_of("g", members)),
                   wanted);
  }
  CHECK_CONTAINS(gang_stage({a_node{}}, {}, {a_gang("g", 2, in_one_rack)}).turn(members_of("g", 2)),
                 "no node has the label rack");
}

TEST(domains that cannot win are not tried) {
  gang_stage cluster{
    nodes_in_racks({"a", "b", "b", "c", "c", "c", "d", "d", "d"}), {}, {a_gang("g", 4, in_one_rack)}};
  CHECK_EQUAL(cluster.turn(members_of("g", 4)), "g-0:n2 g-1:n3 g-2:n2 g-3:n3");
  CHECK_EQUAL(cluster.decisions, 4);
}

TEST(nodes that no member may use do not count as room) {
  auto nodes = nodes_in_racks({"a", "b", "b", "b"});
  nodes.push_back(a_node{"cordoned"}.labels("rack: a").spec("unschedulable: true"));
  gang_stage cluster{nodes, {}, {a_gang("g", 4, in_one_rack)}};
  CHECK_EQUAL(cluster.turn(members_of("g", 4)), "g-0:n2 g-1:n3 g-2:n4 g-3:n2");
  CHECK_EQUAL(cluster.decisions, 4);
  auto members = members_of("g", 2);
  for (const int number : {2, 3})
    members.push_back(a_member("g", number).spec("tolerations: [{operator: Exists}]"));
  CHECK_EQUAL(cluster.turn(members), "g-0:n1 g-1:n1 g-2:cordoned g-3:cordoned");
}

TEST(an outside plugin scores domains and its fault costs one turn) {
  const auto profiles = profile_of({}, {describe<prefers_first_rack>(1)});
  CHECK_EQUAL(gang_stage(nodes_in_racks({"a", "a", "b"}), {}, {a_gang("g", 2, in_one_rack)}, profiles)
                .turn(members_of("g", 2)),
              "g-0:n1 g-1:n2");
  CHECK_EQUAL(gang_stage(nodes_in_racks({"a", "broken"}), {}, {a_gang("g", 2, in_one_rack)}, profiles)
                .turn(members_of("g", 2)),
              R"(running PlacementScore plugin "PrefersFirstRack": it threw: no such rack)");
}

TEST(Reserve and Unreserve take turns for each member) {
  std::map<std::string, int> reserved;
  const script counts{.reserve =
                        [&](const placement& where, const node_table&) {
                          CHECK_EQUAL(++reserved[where.pod->name], 1);
                          return reserve_result{};
                        },
                      .unreserve =
                        [&](const placement& where) {
                          CHECK_EQUAL(--reserved[where.pod->name], 0);
                          return effects{};
                        }};
  auto extra = registry_of({counts});
  extra.push_back(describe<curious>(1));
  gang_stage cluster{
    nodes_in_racks({"a", "b", "b"}), {}, {a_gang("g", 2, in_one_rack)}, profile_of({}, extra)};
  CHECK_EQUAL(cluster.turn(members_of("g", 2)), "g-0:n1 g-1:n1");
  CHECK_EQUAL(reserved, {{"g-0", 1}, {"g-1", 1}});
}

TEST(a gang preempts only if its whole minimum then fits) {
  struct row {
    std::string story;
    std::vector<model::pod_ptr> placed;
    int minimum;
    std::string wanted;
    std::string_view member = "priority: 5";
  };
  const row rows[] = {
    {"both nodes", {filler("x", "n1", 4), filler("y", "n2", 4)}, 2, "-x g-0:n1 -y g-1:n2"},
    {"free room first", {filler("x", "n1", 4)}, 2, "g-0:n2 -x g-1:n1"},
    {"one victim outranks it",
     {filler("x", "n1", 4), filler("y", "n2", 4, 5)},
     2,
     "0 of 2 fit; the first, g-0, does not"},
    {"too few nodes",
     {filler("x", "n1", 4), filler("y", "n2", 4)},
     3,
     "it would not make the whole pod group fit"},
    {"never", {filler("x", "n1", 4)}, 2, "preemptionPolicy=Never", "priority: 5, preemptionPolicy: Never"},
    {"not its own member", {a_member("g", 9, "cpu: 4").on("n1")}, 3, "2 of 3 fit"},
  };
  for (const auto& [name, placed, minimum, wanted, member] : rows) {
    const story told{name};
    gang_stage cluster{nodes_in_racks({"a", "a"}), placed, {a_gang("g", minimum)}};
    CHECK_CONTAINS(cluster.turn(members_of("g", 3, "cpu: 4", member)), wanted);
    CHECK(cluster.outcome.how != ending::preempts || std::ssize(cluster.outcome.members.assigned) == minimum);
  }
}

TEST(a gang preempts in the domain where that does least preemption_cost and not at all if one has room) {
  const auto members = members_of("g", 2, "cpu: 4", "priority: 9");
  const auto racks = nodes_in_racks({"a", "a", "b", "b"});
  CHECK_EQUAL(
    gang_stage(racks, {filler("x", "n1", 4, 2), filler("y", "n3", 4, 1)}, {a_gang("g", 2, in_one_rack)})
      .turn(members),
    "g-0:n4 -y g-1:n3");
  CHECK_EQUAL(gang_stage(racks, {filler("x", "n1", 4)}, {a_gang("g", 2, in_one_rack)}).turn(members),
              "g-0:n3 g-1:n4");
}

TEST(the victims of all members count against a budget) {
  const auto budget =
    an_object("PodDisruptionBudget", "web",
              "spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 1}");
  gang_stage cluster{nodes_in_racks({"a", "a", "a"}),
                     {filler("w1", "n1", 4).labels("app: web"), filler("w2", "n2", 4).labels("app: web"),
                      filler("z", "n3", 4, 1)},
                     {a_gang("g", 2), budget}};
  CHECK_EQUAL(cluster.turn(members_of("g", 2, "cpu: 4", "priority: 9")), "-w1 g-0:n1 -z g-1:n3");
}

TEST(with WorkloadAwarePreemption a group has a priority and may be evicted whole) {
  const auto group = [](std::string_view name, std::string_view more) {
    return an_object("PodGroup", name,
                     fmt::format("spec: {{schedulingPolicy: {{gang: {{minCount: 2}}}}, {}}}", more),
                     "apiVersion: scheduling.k8s.io/v1alpha2");
  };
  for (const bool is_on : {true, false}) {
    const auto profiles = profile_of({}, {}, {.pod_groups = true, .group_preemption = is_on});
    const auto in = [&](std::string_view name, const a_pod& pod) {
      return pod.spec(fmt::format("schedulingGroup: {{podGroupName: {}}}", name)).decoded(profiles->decoding);
    };
    gang_stage cluster{nodes_in_racks({"a", "a"}),
                       {in("old", filler("x", "n1", 4)), in("old", filler("y", "n2", 4))},
                       {group("new", "priority: 9"), group("old", "priority: 1, disruptionMode: PodGroup")},
                       profiles};
    CHECK_CONTAINS(
      cluster.turn({in("new", a_pod{"a"}.requests("cpu: 1")), in("new", a_pod{"b"}.requests("cpu: 1"))}),
      is_on ? "-x -y a:n1 b:n2" : "0 of 2 fit");
  }
}

TEST(a gang waits until the cluster has its minResources) {
  const auto turn_with = [](std::string_view least) {
    return gang_stage(nodes_in_racks({"a", "a"}), {filler("x", "n2", 3)}, {a_gang("g", 1, least)})
      .turn(members_of("g", 1));
  };
  CHECK_EQUAL(turn_with("minResources: {cpu: 5}"), "g-0:n1");
  CHECK_CONTAINS(turn_with("minResources: {cpu: 6, example.com/gpu: 2}"),
                 "its minResources need 1000m cpu, 2 example.com/gpu more than is free");
}

TEST(neither the engine nor passing over domains changes an outcome and a turn leaves no trace) {
  const auto usual = profile_of();
  const auto exhaustive = profile_of({}, {describe<curious>(1)});
  std::map<ending, unsigned> endings;
  for (std::uint32_t seed = 1; seed <= seeds(400); ++seed) {
    const story told{fmt::format("seed {}", seed)};
    dice roll{seed};
    const int count = 3 + roll.below(14);
    std::vector<model::node_ptr> nodes;
    std::vector<model::pod_ptr> placed;
    for (int i = 0; i < count; ++i) {
      nodes.push_back(random_node(roll, fmt::format("n{}", i)));
      for (int more = roll.below(3); more > 0; --more) {
        auto pod = random_pod(roll, fmt::format("p{}", placed.size()), count);
        pod.node_name = nodes.back()->name;
        placed.push_back(std::make_shared<const model::pod>(std::move(pod)));
      }
    }
    const std::array kinds{random_pod(roll, "", count), random_pod(roll, "", count)};
    std::vector<model::pod_ptr> members(2 + roll.below(6));
    for (int i = 0; auto& each : members) {
      auto pod = kinds[roll.one_in(4) ? 1 : 0];
      pod.uid = pod.name = fmt::format("g-{}", i++);
      pod.namespace_name = "default";
      pod.labels.push_back({std::string{model::pod_group_label}, "g"});
      std::ranges::sort(pod.labels, {}, &model::label::key);
      pod.spec.priority += roll.below(2) + 100 * static_cast<int>(seed % 2);
      each = std::make_shared<const model::pod>(std::move(pod));
    }
    const auto key = roll.one_of({model::zone_label, model::zone_label, model::hostname_label, {}});
    const auto group =
      a_gang("g", 2 + roll.below(members.size() - 1),
             key.empty() ? "" : fmt::format("schedulingConstraints: {{topology: [{{key: {}}}]}}", key));

    gang_stage cluster{nodes, placed, {group}, usual};
    const auto before = state_of(cluster.table());
    const auto wanted = gang_stage(nodes, placed, {group}, exhaustive).turn(members);
    for (const bool by_engine : {false, true}) {
      CHECK_EQUAL(cluster.turn(members, by_engine), wanted);
      CHECK_EQUAL(state_of(cluster.table()), before);
    }
    ++endings[cluster.outcome.how];
  }
  if (seeds(400) >= 400)
    CHECK(endings[ending::placed] > 40 && endings[ending::preempts] > 5 && endings[ending::unplaced] > 40);
}

} // namespace usher::test::gang_cycle_suite
