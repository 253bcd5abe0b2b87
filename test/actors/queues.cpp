// Volcano's groups and queues in the whole scheduler. test/unit/plugins/fair_shares.cpp has the shares.

#include "usher/model/objects/group_membership.hpp"
#include "usher/test/support/shared_cluster.hpp"

namespace usher::test::queues_suite {
namespace {

using namespace std::chrono_literals;
using objects = std::vector<model::object_ptr>;

std::string deserving(int count, std::string_view more = {}) {
  return fmt::format("deserved: {{{}}}, {}", gpu_request(count), more);
}

std::string capped_at(int count) {
  return fmt::format("capability: {{{}}}", gpu_request(count));
}

} // namespace

// -- Groups -------------------------------------------------------------------------------------------------

TEST(of two interleaved groups one runs whole and both say so) {
  shared_cluster cluster{4, {a_job("a", 3), a_job("b", 3)}};
  for (int i = 0; i < 3; ++i)
    cluster.change({.pods = {a_task("a", i, gpu_request(8)), a_task("b", i, gpu_request(8))}});
  CHECK_EQUAL(cluster.running("a"), 3);
  CHECK_EQUAL(cluster.running("b"), 0);
  CHECK_EQUAL(cluster.group_status("a"), R"("Running")");
  CHECK_EQUAL(cluster.group_status("a", "/conditions/0/type"), R"("Scheduled")");
  CHECK_EQUAL(cluster.group_status("b", "/conditions/0/reason"), R"("NotEnoughResources")");
  cluster.end("a", 3);
  CHECK_EQUAL(cluster.running("b"), 3);
}

TEST(each role gets its minimum) {
  shared_cluster cluster{1, {a_job("g", 3, "default", "minTaskMember: {ps: 1, worker: 2}")}};
  const auto task = [](int number, const char* role) {
    return a_task("g", number, gpu_request(2)).labels(fmt::format("volcano.sh/task-spec: {}", role));
  };
  for (int i = 0; i < 6; ++i)
    cluster.change({.pods = {task(i, "worker")}});
  CHECK_EQUAL(cluster.running("g"), 0);
  CHECK_CONTAINS(cluster.condition_of("g-5"), R"(with the role "ps")");
  cluster.change({.pods = {task(9, "ps")}});
  CHECK_EQUAL(cluster.running("g-9"), 1);
  CHECK_EQUAL(cluster.running("g"), 4);
}

TEST(what keeps a group from being admitted is named) {
  const std::pair<objects, std::string> rows[] = {
    {{a_job("g", 1, "default", "networkTopology: {mode: hard}")}, "usher does not support networkTopology"},
    {{a_job("g", 1, "default", "subGroupPolicy: [{name: a}]")}, "usher does not support subGroupPolicy"},
    {{a_job("g", 1, "q")}, R"(the queue "q" does not exist)"},
    {{a_job("g", 1, "q"), a_queue("q", "", "state: Closed")}, R"(the queue "q" is not open)"},
    {{a_job("g", 1, "q"), a_queue("q", "dequeueStrategy: fifo")}, "dequeueStrategy: fifo"},
    {{a_job("g", 1, "q"), a_queue("q"), a_queue("child", "parent: q")}, "has queues below it"},
    {{a_job("g", 1, "q"), a_queue("q", "parent: none")}, R"(has the parent "none", which does not exist)"},
    {{a_job("g", 1, "q"), a_queue("q", "parent: r"), a_queue("r", "parent: q")}, "form a circle"},
    {{a_job("g", 1, "q", "minResources: {nvidia.com/gpu: 1}"), a_queue("q", capped_at(0))},
     R"(the queue "q" may never use more than 0 nvidia.com/gpu)"},
  };
  for (const auto& [given, message] : rows) {
    const story told{message};
    shared_cluster cluster{1, given};
    cluster.change({.pods = tasks_of("g", 1)});
    CHECK_CONTAINS(cluster.condition_of("g-0"), message);
    CHECK_EQUAL(cluster.group_status("g"), R"("Pending")");
    cluster.change({.objects = {a_queue("open"), a_job("g", 1, "open")}});
    CHECK_EQUAL(cluster.running("g"), 1);
  }
}

TEST(a pod waits if its group cannot be read and says why) {
  rig scheduler{shared_cluster::profiles()};
  scheduler.edit({gpu_nodes(1), {a_task("g", 0).spec("schedulerName: volcano")}});
  CHECK_CONTAINS(scheduler.condition_of("g-0"), "scheduling.volcano.sh");
  scheduler.edit({.pods = {a_task("g", 1)}, .objects = {forbidden_marker(model::resource::volcano_groups)}});
  scheduler.pass(11s);
  CHECK_CONTAINS(scheduler.condition_of("g-1"), "may not");
  scheduler.edit({.objects = volcano_markers()});
  scheduler.pass(11s);
  CHECK_CONTAINS(scheduler.condition_of("g-1"), R"(pod group "g" to appear)");
  CHECK(scheduler.bound().empty());
}

TEST(the class of a group decides whom it preempts) {
  shared_cluster cluster{1, {an_object("PriorityClass", "high", "value: 10")}};
  cluster.submit("low", "default", 1, 1, 8);
  cluster.change({.pods = tasks_of("urgent", 1, gpu_request(8)),
                  .objects = {a_job("urgent", 1, "default", "priorityClassName: high")}});
  CHECK_EQUAL(cluster.preempted(), {"low-0:urgent-0"});
}

// -- Shares -------------------------------------------------------------------------------------------------

TEST(queues share by weight and jobs by their dominant shares) {
  shared_cluster cluster{0, {a_queue("a", "weight: 3"), a_queue("b")}};
  for (const auto* job : {"a1", "a2", "b1"})
    cluster.submit(job, std::string{job[0]}, 1, 40);
  cluster.change({gpu_nodes(4)});
  CHECK_EQUAL(cluster.running("a1"), 12);
  CHECK_EQUAL(cluster.running("a2"), 12);
  CHECK_EQUAL(cluster.running("b1"), 8);
  CHECK(cluster.preempted().empty());
  CHECK_EQUAL(cluster.status_at("queues/a/status", "/allocated/nvidia.com~1gpu"), R"("24")");
  CHECK_EQUAL(cluster.status_at("queues/a/status", "/running"), "2");
}

TEST(a capability holds for a queue and for those below it) {
  shared_cluster cluster{4,
                         {a_queue("top", capped_at(12)),
                          a_queue("a", "parent: top, reclaimable: false, " + capped_at(10)),
                          a_queue("b", "parent: top")}};
  cluster.submit("a", "a", 1, 20);
  cluster.change({.pods = {a_queued_pod("b-0", "b"), a_queued_pod("b-1", "b"), a_queued_pod("b-2", "b")}});
  CHECK_EQUAL(cluster.running("a"), 10);
  CHECK_EQUAL(cluster.running("b"), 2);
  CHECK_CONTAINS(cluster.condition_of("b-2"),
                 R"(the queue "top" would exceed its capability of 12 nvidia.com/gpu)");
  cluster.change({.objects = {a_queue("top", capped_at(13))}});
  CHECK_EQUAL(cluster.running("b"), 3);
}

TEST(a guarantee is not lent and what is deserved is) {
  shared_cluster cluster{
    2, {a_queue("a"), a_queue("b", deserving(8, "guarantee: {resource: {nvidia.com/gpu: 4}}"))}};
  cluster.submit("a", "a", 1, 16);
  CHECK_EQUAL(cluster.running("a"), 12);
  cluster.submit("b", "b", 4, 4);
  CHECK(cluster.preempted().empty());
  cluster.submit("b2", "b", 4, 4);
  CHECK_EQUAL(cluster.running("a"), 8);
  CHECK_EQUAL(cluster.running("b"), 8);
}

TEST(nothing is reclaimed from a queue or a pod that forbids it) {
  for (const bool is_by_queue : {true, false}) {
    shared_cluster cluster{
      1, {a_queue("a", is_by_queue ? "reclaimable: false" : ""), a_queue("b", deserving(8))}};
    cluster.change({.pods = {a_queued_pod("a", "a", gpu_request(8))
                               .labels(is_by_queue ? "" : "volcano.sh/preemptable: 'false'")}});
    cluster.submit("b", "b", 1, 1);
    CHECK(cluster.preempted().empty());
  }
}

TEST(priority preempts within a queue and not across) {
  shared_cluster cluster{2, {a_queue("a"), a_queue("b")}};
  cluster.submit("a", "a", 1, 1, 8, "priority: 1");
  cluster.submit("b", "b", 1, 1, 8);
  cluster.submit("urgent", "a", 1, 1, 8, "priority: 5");
  CHECK_EQUAL(cluster.preempted(), {"a-0:urgent-0"});
}

// -- Failures that are known from other schedulers ---------------------------------------------------------

TEST(a gang that needs every GPU is not starved by the pods of its queue) {
  shared_cluster cluster{4, {}};
  cluster.submit("old", "default", 1, 4, 4);
  cluster.submit("big", "default", 4, 4, 8);
  for (int i = 0; i < 4; ++i) {
    cluster.change({.pods = {a_queued_pod(fmt::format("late-{}", i), "default")}});
    cluster.end("old", i + 1);
  }
  CHECK_EQUAL(cluster.running("big"), 4);
  CHECK_EQUAL(cluster.running("late"), 0);
}

TEST(a group of one large pod is not starved either) {
  shared_cluster cluster{1, {}};
  cluster.submit("old", "default", 1, 4, 2);
  cluster.submit("big", "default", 1, 1, 8);
  for (int i = 0; i < 4; ++i) {
    cluster.end("old", i + 1);
    cluster.change({.pods = {a_queued_pod(fmt::format("late-{}", i), "default")}});
  }
  CHECK_EQUAL(cluster.running("big"), 1);
}

TEST(a gang that can never fit holds neither room nor quota and says why) {
  shared_cluster cluster{2, {a_queue("q", capped_at(16))}};
  cluster.submit("large", "q", 3, 3, 8);
  cluster.submit("awkward", "q", 3, 3, 5);
  CHECK_CONTAINS(cluster.condition_of("large-0"),
                 R"(it needs 24 nvidia.com/gpu, and the queue "q" may never use more than 16)");
  CHECK_CONTAINS(cluster.condition_of("awkward-0"), "2 of 3 fit");
  cluster.submit("next", "q", 2, 2, 8);
  CHECK_EQUAL(cluster.running("next"), 2);
}

TEST(what no node or no cluster could hold takes no share) {
  const std::pair<std::string, messages::edit_cluster> rows[] = {
    {"a pod", {.pods = {a_queued_pod("huge", "a", gpu_request(16))}}},
    {"a pod's selector",
     {.pods = {a_queued_pod("lost", "a", gpu_request(8)).spec("nodeSelector: {pool: none}")}}},
    {"a pod's affinity",
     {.pods = {a_queued_pod("lost", "a", gpu_request(8))
                 .spec("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                       "{nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]}}}")}}},
    {"a resource that no node has",
     {.pods = {a_queued_pod("typo", "a", gpu_request(8) + ", nvidia.com/gup: 1")}}},
    {"a gate",
     {.pods = tasks_of("g", 1, gpu_request(8), "schedulingGates: [{name: a.io/gate}]"),
      .objects = {a_job("g", 1, "a")}}},
    {"a topology key that no node has",
     {.pods = tasks_of("g", 1, gpu_request(8)),
      .objects = {a_job("g", 1, "a", "schedulingConstraints: {topology: [{key: rack}]}")}}},
    {"a pod above a capability",
     {.pods = {a_queued_pod("large", "a", gpu_request(8))},
      .objects = {a_queue("a", "priority: 1, " + capped_at(4))}}},
    {"a group of one", {.pods = tasks_of("g", 1, gpu_request(16)), .objects = {a_job("g", 1, "a")}}},
    {"a selector",
     {.pods = tasks_of("g", 1, gpu_request(8), "nodeSelector: {pool: none}"),
      .objects = {a_job("g", 1, "a")}}},
    {"a gang", {.pods = tasks_of("g", 3, gpu_request(8)), .objects = {a_job("g", 3, "a")}}},
  };
  for (const auto& [cause, edits] : rows) {
    const story told{cause};
    shared_cluster cluster{2, {a_queue("a", "priority: 1"), a_queue("b"), a_queue("c")}};
    cluster.submit("c", "c", 1, 2, 8);
    cluster.change(edits);
    cluster.submit("b", "b", 1, 1, 8);
    CHECK_EQUAL(cluster.share_of("a"), 0);
    CHECK_EQUAL(cluster.running("b"), 1);
  }
}

TEST(a pod asks for a share only while some node could take it) {
  shared_cluster cluster{0, {a_queue("a"), a_queue("b")}};
  const auto node = a_node{"n1"}.offers(gpu_request(8));
  cluster.edit({.nodes = {node}, .pods = {a_pod{"other"}.requests(gpu_request(4)).on("n1").priority(9)}});
  cluster.change({.pods = {a_queued_pod("p", "a", gpu_request(8)).spec("nodeSelector: {pool: big}")}});
  const auto pooled = node.labels("pool: big");
  const std::pair<a_node, int> steps[] = {{node, 0},
                                          {pooled, 8},
                                          {pooled.spec("taints: [{key: k, effect: NoSchedule}]"), 0},
                                          {pooled, 8},
                                          {a_node{"n1"}.labels("pool: big").offers(gpu_request(4)), 0},
                                          {pooled, 8},
                                          {node, 0}};
  for (int number = 0; const auto& [version, demand] : steps) {
    const story told{fmt::format("step {}", ++number)};
    cluster.change({{version}});
    CHECK_EQUAL(cluster.measure().of(model::metrics::queue_demand, {"a", std::string{gpu_resource}}).value,
                demand);
  }
}

TEST(a gang within its share starts although another queue keeps every node busy within its own) {
  shared_cluster cluster{4, {a_queue("a"), a_queue("b", "reclaimable: false")}};
  const auto small = [](int number) { return a_queued_pod(fmt::format("b-{}", number), "b"); };
  for (int i = 0; i < 8; ++i)
    cluster.edit({.pods = {small(i).on(fmt::format("n{}", 1 + i % 4))}});
  cluster.submit("a", "a", 2, 2, 8);
  for (int i = 0; i < 8; ++i) {
    cluster.change({.pods = {small(8 + i)}});
    cluster.change({.deleted_pods = {fmt::format("default/b-{}", i)}});
  }
  CHECK_EQUAL(cluster.running("a"), 2);
  CHECK_EQUAL(cluster.running("b"), 8);
  CHECK(cluster.preempted().empty());
}

TEST(members beyond a minimum are held to a capability one by one) {
  for (int capability = 3; capability <= 9; ++capability) {
    shared_cluster cluster{2, {a_queue("q", capped_at(capability))}};
    cluster.change({.pods = {a_queued_pod("lone", "q")}});
    cluster.submit("g", "q", 4, 6);
    CHECK_EQUAL(cluster.running("g"), capability < 5 ? 0 : std::min(6, capability - 1));
  }
}

TEST(the order of queues goes before the priority of pods) {
  shared_cluster cluster{0, {a_queue("a"), a_queue("b")}};
  cluster.submit("a", "a", 1, 8, 1, "priority: 5");
  cluster.submit("b", "b", 1, 8);
  cluster.change({gpu_nodes(1)});
  CHECK_EQUAL(cluster.running("b"), 4);
  CHECK(cluster.preempted().empty());
}

TEST(the keys of a quota in minResources count once) {
  const auto group = a_job(
    "g", 1, "q",
    "minResources: {cpu: 2, requests.cpu: 2, limits.cpu: 4, count/pods: 1, requests.nvidia.com/gpu: 3}");
  CHECK(group->as<model::pod_group>().terms.least_resources ==
        a_job("g", 1, "q", "minResources: {cpu: 2, nvidia.com/gpu: 3}")
          ->as<model::pod_group>()
          .terms.least_resources);
}

TEST(a group without pods is admitted on a full cluster and then reclaims) {
  shared_cluster cluster{4, {a_queue("a", deserving(16)), a_queue("b", deserving(16))}};
  cluster.submit("a", "a", 1, 4, 8);
  cluster.change({.objects = {a_job("b", 2, "b", "minResources: {nvidia.com/gpu: 16}")}});
  CHECK_EQUAL(cluster.group_status("b"), R"("Inqueue")");
  CHECK(cluster.preempted().empty());
  cluster.change({.pods = tasks_of("b", 2, gpu_request(8))});
  CHECK_EQUAL(cluster.running("a"), 2);
  CHECK_EQUAL(cluster.running("b"), 2);
}

TEST(a reclaim takes members above a minimum and otherwise the whole gang) {
  for (const auto& [minimum, left] : {std::pair{12, 0}, std::pair{10, 10}}) {
    shared_cluster cluster{0, {a_queue("a", deserving(10)), a_queue("b", deserving(10))}};
    cluster.edit({{a_node{"n1"}.offers(gpu_request(10)), a_node{"n2"}.offers(gpu_request(10))}});
    cluster.submit("a", "a", minimum, 12);
    cluster.submit("b1", "b", 8, 8);
    cluster.submit("b2", "b", 2, 2);
    CHECK_EQUAL(cluster.running("a"), left);
    CHECK_EQUAL(cluster.running("b"), 10);
  }
}

TEST(a victim that is made again does not get the room back) {
  shared_cluster cluster{0, {a_queue("a", deserving(3)), a_queue("b", deserving(3))}};
  int made = 0;
  cluster.answer = [&](const model::write& what) {
    auto result = cluster.cluster.apply(what);
    if (std::holds_alternative<model::delete_preempted>(what) && made < 10)
      cluster.cluster.edit({.pods = {a_queued_pod(fmt::format("a-{}", ++made), "a", gpu_request(4))}});
    return result;
  };
  cluster.change({{a_node{"n1"}.offers(gpu_request(6))}, {a_queued_pod("a-0", "a", gpu_request(4))}});
  cluster.change({.pods = {a_queued_pod("b", "b", gpu_request(3))}});
  cluster.pass(60s);
  CHECK_EQUAL(cluster.preempted(), {"a-0:b"});
  CHECK_EQUAL(cluster.running("b"), 1);
}

TEST(nobody is evicted if that frees room on the wrong nodes or too little) {
  for (const auto& [pods, each] : {std::pair{1, 8}, std::pair{3, 4}}) {
    shared_cluster cluster{2, {a_queue("a"), a_queue("b", deserving(16))}};
    cluster.change({.pods = {a_queued_pod("a-1", "a", gpu_request(4)).on("n1"),
                             a_queued_pod("a-2", "a", gpu_request(4)).on("n2"),
                             a_queued_pod("b-1", "b", gpu_request(1)).on("n1"),
                             a_queued_pod("b-2", "b", gpu_request(1)).on("n2")}});
    cluster.submit("gang", "b", pods, pods, each);
    CHECK(cluster.preempted().empty());
    CHECK_EQUAL(cluster.running("gang"), 0);
  }
}

TEST(nothing is reclaimed that a more important job would take beyond the share) {
  shared_cluster cluster{2, {a_queue("a"), a_queue("b")}};
  cluster.submit("a", "a", 2, 2, 8);
  cluster.submit("large", "b", 2, 2, 8, "priority: 1");
  cluster.submit("small", "b", 1, 1);
  CHECK(cluster.preempted().empty());
  cluster.end("large", 2);
  CHECK_EQUAL(cluster.running("small"), 1);
}

TEST(resources that no deserved names neither block a reclaim nor cause one) {
  shared_cluster cluster{2, {a_queue("a", deserving(8)), a_queue("b", deserving(8))}};
  cluster.change({.pods = tasks_of("a", 2, "cpu: 90, " + gpu_request(8)), .objects = {a_job("a", 1, "a")}});
  cluster.change({.pods = {a_queued_pod("cpu-only", "b", "cpu: 20")}});
  CHECK(cluster.preempted().empty());
  cluster.change({.pods = {a_queued_pod("both", "b", "cpu: 70, " + gpu_request(8))}});
  CHECK_EQUAL(cluster.running("both"), 1);
  CHECK_EQUAL(cluster.running("a"), 1);
}

TEST(only as many drivers start as their minResources allow) {
  shared_cluster cluster{2, {}};
  for (const auto* app : {"a", "b", "c", "d", "e"})
    cluster.edit(
      {.pods = {a_task(app, 0, "cpu: 8")}, .objects = {a_job(app, 1, "default", "minResources: {cpu: 48}")}});
  cluster.change({.pods = {a_pod{"other"}.requests("cpu: 80")}});
  const auto drivers = cluster.bound();
  CHECK_EQUAL(drivers.size(), 4);
  for (const auto& driver : drivers)
    cluster.change(
      {.pods = {a_task(driver.substr(0, 1), 1, "cpu: 20"), a_task(driver.substr(0, 1), 2, "cpu: 20")}});
  CHECK_EQUAL(cluster.bound().size(), 3 * drivers.size());
}

TEST(a replacement goes before the other pods of its queue) {
  shared_cluster cluster{2, {}};
  cluster.submit("train", "default", 2, 2, 8);
  cluster.change({.pods = {a_queued_pod("notebook", "default")}});
  cluster.end("train", 1);
  cluster.change({.pods = {a_task("train", 2, gpu_request(8))}});
  CHECK_EQUAL(cluster.running("train"), 2);
  CHECK_EQUAL(cluster.group_status("train"), R"("Running")");
}

TEST(shares count only usable room and jobs that have not ended) {
  shared_cluster cluster{2, {a_queue("a"), a_queue("b"), a_queue("c")}};
  cluster.change(
    {{a_node{"cordoned"}.offers(gpu_request(8)).spec("unschedulable: true"),
      a_node{"tainted"}.offers(gpu_request(8)).spec("taints: [{key: other, effect: NoSchedule}]"),
      a_node{"foreign"}.offers(gpu_request(8))},
     {a_pod{"theirs"}.requests(gpu_request(8)).spec("schedulerName: other").on("foreign")},
     {a_job("done", 1, "c", "minResources: {nvidia.com/gpu: 16}", "phase: Completed, succeeded: 1")}});
  cluster.submit("a", "a", 1, 16);
  cluster.submit("b", "b", 1, 16);
  CHECK_EQUAL(cluster.share_of("a"), 8);
  CHECK_EQUAL(cluster.share_of("c"), 0);
  CHECK_EQUAL(cluster.running("a"), 8);
  CHECK_EQUAL(cluster.running("b"), 8);
}

} // namespace usher::test::queues_suite
