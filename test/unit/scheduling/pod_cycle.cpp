// The cycle of one pod, with the plain loop as the judge of the nodes.

#include "usher/scheduling/cycle/pod_cycle.hpp"

#include "usher/config/profiles.hpp"
#include "usher/plugins/built_in.hpp"
#include "usher/plugins/runtime/filter_on_node.hpp"
#include "usher/plugins/runtime/plain_loop.hpp"
#include "usher/scheduling/cycle/run_to_end.hpp"
#include "usher/test/support/gangs.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::pod_cycle_suite {
namespace {

using namespace plugins;
using scheduling::pod_cycle;
using phase = pod_cycle::phase;

/// n1 is in rack a, and n2 and n3 in rack b.
struct cluster {
  explicit cluster(profiles_ptr given = profile_of()) : profiles(std::move(given)) {
    for (const auto& node : nodes_in_racks({"a", "b", "b"}))
      table.apply(node_change{nullptr, node});
  }

  const plugins::profile& profile() const { return profiles->all.front(); }
  void place(const model::pod_ptr& pod, const std::string& node) {
    table.apply(placement_change{node, nullptr, pod});
  }
  pod_cycle begin(const model::pod_ptr& pod, const confinement& within = {}) const {
    return {context, {profiles, &profile()}, pod, within};
  }
  void step(pod_cycle& cycle) const {
    cycle.record(plain_loop(profile(), *cycle.next_attempt(), table).outcome);
  }
  confinement rack(const std::string& name) const {
    return {gang_plugin::of(profile(), model::resource::coscheduling_groups)->id, {"rack", name}};
  }

  profiles_ptr profiles;
  node_table table;
  scheduling::cycle_context context{&table,
                                    [this](const std::string& name) { return table.find(name)->node; }};
};

/// Its extender passes n2 and n3, and answers at once.
profiles_ptr with_extender() {
  const auto connect = [](const extender_config&) -> extender_client {
    return [](const std::string&, const std::string&, const auto& on_reply) {
      on_reply({200, R"({"NodeNames": ["n2", "n3"], "FailedNodes": {"n1": "not this one"}})"});
    };
  };
  return build_profiles(
    configuration_of("extenders: [{urlPrefix: 'http://e', filterVerb: f, nodeCacheCapable: true}]"),
    built_in_plugins({}), {}, {{}, connect});
}

} // namespace

TEST(a pod that fits is given a node and then reserved) {
  const cluster here;
  auto cycle = here.begin(a_pod{});
  CHECK_EQUAL(cycle.current_phase(), phase::filtering);
  here.step(cycle);
  CHECK_EQUAL(cycle.current_phase(), phase::node_chosen);
  CHECK(cycle.next_attempt() == nullptr);
  cycle.reserve();
  CHECK_EQUAL(cycle.current_phase(), phase::reserved);
  CHECK_EQUAL(cycle.take_binding().node, "n1");
}

TEST(a pod that fits nowhere goes through PostFilter) {
  cluster here;
  for (const std::string node : {"n1", "n2", "n3"})
    here.place(a_pod{"on-" + node}.on(node).requests("cpu: 4").priority(node == "n2" ? 1 : 2), node);
  auto cycle = here.begin(a_pod{}.requests("cpu: 1").priority(5));
  here.step(cycle);
  CHECK_EQUAL(cycle.current_phase(), phase::failed);
  const auto why = cycle.take_failure();
  CHECK_CONTAINS(why.message, "3 Insufficient cpu");
  CHECK_EQUAL(why.nominated_node, "n2");
  CHECK_EQUAL(why.victims.size(), 1);
}

TEST(a refusal at Permit is followed by Unreserve) {
  const cluster here{profile_with({{
    .unreserve = [](const placement& where) { return effects{.signals = {{where.pod->uid}}}; },
    .permit = [](const placement&, const node_table&) { return step{verdict::unschedulable("not now")}; },
  }})};
  auto cycle = here.begin(a_pod{});
  here.step(cycle);
  CHECK_EQUAL(cycle.reserve().signals.size(), 1);
  CHECK_EQUAL(cycle.current_phase(), phase::failed);
  CHECK_CONTAINS(cycle.take_failure().message, "not now");
}

TEST(a cycle that has waited for an extender judges the cluster as it then is) {
  cluster here{with_extender()};
  auto cycle = here.begin(a_pod{}.requests("cpu: 3").decoded(here.profiles->decoding));
  here.step(cycle);
  CHECK_EQUAL(cycle.current_phase(), phase::awaiting_extenders);
  CHECK(cycle.next_attempt() == nullptr);
  here.place(a_pod{"rival"}.on("n2").requests("cpu: 2"), "n2");
  run_to_end(cycle, [&](const attempt_ptr& attempt) {
    return plain_loop(here.profile(), *attempt, here.table).outcome;
  });
  CHECK_EQUAL(cycle.current_phase(), phase::node_chosen);
  CHECK_EQUAL(cycle.take_binding().node, "n3");
}

TEST(no extender is asked without a source of nodes) {
  cluster here{with_extender()};
  here.context.newest_node = nullptr;
  auto cycle = here.begin(a_pod{});
  here.step(cycle);
  CHECK(cycle.take_calls().empty());
  CHECK_EQUAL(cycle.take_binding().node, "n1");
}

TEST(a member is kept to its domain when its node is chosen and when it is checked again) {
  cluster here;
  const model::pod_ptr member = a_member("train", 0, "cpu: 4");
  auto cycle = here.begin(member, here.rack("b"));
  here.step(cycle);
  CHECK_EQUAL(cycle.take_binding().node, "n2");
  here.place(member, "n2");
  const auto& node = *here.table.find("n2");
  CHECK(scheduling::still_fits(here.profile(), here.rack("b"), here.table, node, node.pods.front()));
  CHECK(!scheduling::still_fits(here.profile(), here.rack("a"), here.table, node, node.pods.front()));
}

TEST(an assumed pod is checked against the nodes that PreFilter names) {
  cluster here{profile_with({{.pre_filter = [](const model::pod&, const node_table&) {
    return pre_filter_result{.only_nodes = strings{"n3"}};
  }}})};
  for (const std::string name : {"n2", "n3"}) {
    here.place(a_pod{"on-" + name}, name);
    const auto& node = *here.table.find(name);
    CHECK_EQUAL(scheduling::still_fits(here.profile(), {}, here.table, node, node.pods.front()),
                name == "n3");
  }
}

} // namespace usher::test::pod_cycle_suite
