#include "usher/explain/pod/explanation_output.hpp"
#include "usher/explain/text/cause_in.hpp"
#include "usher/explain/text/text_table.hpp"
#include "usher/model/base/printable.hpp"
#include "usher/model/words.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/random_objects.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/format.h>

namespace usher::test::explanation_suite {
namespace {

struct finding {
  strings details;
  strings remedies;
};

finding ask(const model::manifests& cluster, const model::pod_ptr& pod, const std::string& node = "") {
  const auto profiles = profile_of();
  explain::sandbox box{cluster, *profiles};
  const auto answer = explain::explain({pod, node}, profiles, box);
  finding found;
  for (const auto& each : answer.general)
    found.details.push_back(each.detail);
  for (const auto& group : answer.causes)
    for (const auto& each : group.obstacles)
      found.details.push_back(each.detail);
  for (const auto& each : answer.remedies)
    found.remedies.push_back(fmt::to_string(fmt::join(each.changes, " + ")));
  return found;
}

constexpr auto near_web = "topologyKey: zone, labelSelector: {matchLabels: {app: web}}";
constexpr auto with_data = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]";

} // namespace

TEST(each rule gives its numbers and the changes that work) {
  struct row {
    model::manifests cluster;
    a_pod pod;
    strings details, remedies;
  };
  const auto n1 = a_node{"n1"}.labels("kubernetes.io/hostname: n1, zone: a");
  const auto old = a_pod{"old"}.on("n1").labels("app: web");
  const auto bound =
    an_object("PersistentVolumeClaim", "data",
              "metadata: {annotations: {pv.kubernetes.io/bind-completed: 'yes'}}, spec: {volumeName: pv}");
  const std::vector<row> rows{
    {{{n1, a_node{"n2"}.offers("cpu: 3").spec("taints: [{key: arch, effect: NoSchedule}]")},
      {old.requests("cpu: 2600m").spec("tolerations: [{key: arch}]")}},
     a_pod{}.requests("cpu: 2"),
     {"needs 2 CPU, 1.4 free of 4", "has the taint arch:NoSchedule, which the pod does not tolerate"},
     {"request 0.6 CPU less, for 1.4 in all", "move default/old off n1 to n2", "add a node like n1"}},
    {{{n1}, {a_pod{"next"}.requests("memory: 6500Mi").nominated_to("n1")}},
     a_pod{}.requests("memory: 2Gi"),
     {"needs 2Gi memory, 1.65Gi free of 8Gi, with the pods nominated to it"},
     {"request 356Mi memory less, for 1.65Gi in all", "add a node like n1"}},
    {{{n1}}, a_pod{}.requests("example.com/gpu: 1"), {"needs 1 example.com/gpu; it has none"}, {}},
    {{{n1.spec(
       "unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]")}},
     a_pod{},
     {"is cordoned"},
     {"uncordon n1", "add a node like n1"}},
    {{{n1.spec("taints: [{key: a, value: b, effect: NoExecute}, {key: c, effect: PreferNoSchedule}]")}},
     a_pod{}.spec("nodeSelector: {zone: b}"),
     {"has the taint a=b:NoExecute, which the pod does not tolerate",
      "nodeSelector needs zone=b; it has zone=a"},
     {"tolerate the taint a=b:NoExecute + drop zone=b from the pod's nodeSelector",
      "remove the taint a=b:NoExecute from n1 + label n1 with zone=b"}},
    {{{n1}, {old.container("ports: [{hostPort: 80}]")}},
     a_pod{}.container("ports: [{hostPort: 80}]"),
     {"host port 80/TCP is taken by default/old"},
     {"do without host port 80/TCP", "add a node like n1"}},
    {{{n1}, {a_pod{"proxy-n1"}.on("n1").requests("cpu: 1").container("ports: [{hostPort: 80}]")}},
     a_pod{}.requests("cpu: 4").container(
       "ports: [{hostPort: 80}]"), // A static pod stays, and is on a new node too.
     {"host port 80/TCP is taken by default/proxy-n1", "needs 4 CPU, 3 free of 4"},
     {"do without host port 80/TCP + request 1 CPU less, for 3 in all"}},
    {{{n1}, {old.avoids(near_web)}},
     a_pod{}.labels("app: web"),
     {"default/old is in the same zone, and repels app=web"},
     {}},
    {{{n1}},
     a_pod{}.needs(near_web),
     {"needs a pod with app=web in the same zone; there is none in the namespace default"},
     {"make the affinity to app=web preferred", "run a pod with app=web on n1"}},
    {{{n1}, {old}},
     a_pod{}
       .labels("app: web")
       .spreads(fmt::format("{}, maxSkew: 1, minDomains: 2, whenUnsatisfiable: DoNotSchedule", near_web)),
     {"a would have 2 pods with app=web: a skew of 2, above maxSkew 1 (a has 1; minDomains is 2, so the "
      "emptiest "
      "counts as 0)"},
     {"raise maxSkew to 2 for zone"}},
    {{{n1}},
     a_pod{}.spec(with_data).spec("schedulingGates: [{name: quota}]").requests("cpu: 5"),
     {"waits at the scheduling gate quota", "there is no claim default/data", "needs 5 CPU, 4 free of 4"},
     {"remove the scheduling gate quota + create the claim data, and have it bound + request 1 CPU less, for "
      "4 in all"}},
    {{{n1}, {}, {an_object("PersistentVolumeClaim", "data", "spec: {storageClassName: fast}")}},
     a_pod{}.spec(with_data),
     {"the claim data is not bound, and there is no StorageClass fast"},
     {"create the StorageClass fast, with a provisioner"}},
    {{{n1},
      {},
      {bound,
       an_object("PersistentVolume", "pv",
                 "spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, "
                 "operator: In, values: [b, c]}]}]}}}")}},
     a_pod{}.spec(with_data),
     {"the volume pv of the claim data needs zone in (b,c)"},
     {"move the data of the claim data to a volume that n1 can reach"}},
    {{{n1},
      {},
      {bound, an_object("PersistentVolume", "pv", "spec: {csi: {driver: disks, volumeHandle: h}}"),
       an_object("CSINode", "n1", "spec: {drivers: [{name: disks, allocatable: {count: 0}}]}")}},
     a_pod{}.spec(with_data),
     {"needs 1 more volume of disks; it has 0 of its 0"},
     {}},
    {{{n1},
      {},
      {an_object("DeviceClass", "gpu"),
       an_object("ResourceClaim", "c",
                 "spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu, count: 2}}]}}")}},
     a_pod{}.spec("resourceClaims: [{name: c, resourceClaimName: c}]"),
     {"needs 2 of gpu; it has 0 devices of any class, 0 in use"},
     {}},
  };
  for (const auto& [cluster, pod, details, remedies] : rows) {
    const auto found = ask(cluster, pod);
    CHECK_EQUAL(found.details, details);
    CHECK_EQUAL(found.remedies, remedies);
  }
}

TEST(a group shows the node that comes closest and a question about a node shows only that) {
  const model::manifests cluster{
    {a_node{"a"}.offers("cpu: 1"), a_node{"b"}.offers("cpu: 3"), a_node{"c"}.offers("cpu: 2")}};
  CHECK_EQUAL(ask(cluster, a_pod{}.requests("cpu: 4")).details, {"needs 4 CPU, 3 free of 3"});
  const auto there = ask(cluster, a_pod{}.requests("cpu: 3"), "c");
  CHECK_EQUAL(there.details, {"needs 3 CPU, 2 free of 2"});
  CHECK_EQUAL(there.remedies, {"request 1 CPU less, for 2 in all"});
  CHECK_EQUAL(refusal_of([&] { ask(cluster, a_pod{}, "d"); }), R"(there is no node "d")");
}

TEST(on random clusters the causes are exactly the rejections and a question changes nothing) {
  const auto profiles = profile_of();
  std::size_t pending = 0, remedied = 0;
  for (std::uint32_t seed = 1; seed <= seeds(60); ++seed) {
    const story told{fmt::format("seed {}", seed)};
    dice roll{seed};
    const int size = 1 + roll.below(seed % 10 == 0 ? 300 : 6);
    model::manifests cluster;
    for (int i = 0; i < size; ++i)
      cluster.nodes.push_back(random_node(roll, fmt::format("n{}", i)));
    for (int i = 0; i < 3 * size; ++i) {
      auto pod = random_pod(roll, fmt::format("old{}", i), size);
      (roll.one_in(8) ? pod.nominated_node : pod.node_name) = fmt::format("n{}", roll.below(size));
      cluster.pods.push_back(std::make_shared<const model::pod>(std::move(pod)));
    }
    for (int i = 0; i < 20; ++i)
      cluster.objects.push_back(random_object(roll));
    explain::sandbox box{cluster, *profiles};
    for (int i = 0; i < 8; ++i) {
      const explain::request asked{
        i == 0 ? cluster.pods[0] : std::make_shared<const model::pod>(random_pod(roll, "new", size))};
      const auto answer = explain::explain(asked, profiles, box);
      strings rejecting, rejected;
      for (const auto& group : answer.causes) {
        rejecting.insert(rejecting.end(), group.nodes.begin(), group.nodes.end());
        for (const auto& each : group.obstacles)
          CHECK_EQUAL(each.detail == each.reason ? each.detail : "", ""); // Each has been put in numbers.
      }
      for (const auto& each : answer.ranking.rejected)
        rejected.push_back(each.node);
      std::ranges::sort(rejecting);
      CHECK_EQUAL(rejecting, rejected);
      const auto text = to_text(answer);
      CHECK(std::ranges::count(text, '\n') <= (size > 6 ? 80 : 40));
      CHECK_EQUAL(to_text(explain::explain(asked, profiles, box), true), to_text(answer, true));
      pending += answer.fits() ? 0 : 1;
      remedied += answer.remedies.empty() ? 0 : 1;
    }
  }
  CHECK(pending >= seeds(60));
  CHECK(remedied > pending * 2 / 3);
}

TEST(amounts and causes read as people say them) {
  CHECK_EQUAL(model::with_unit("cpu", 50), "0.05 CPU");
  CHECK_EQUAL(model::with_unit("memory", (1 << 30) - 1), "1023.99Mi memory");
  CHECK_EQUAL(model::with_unit("memory", INT64_MAX), "7.99Ei memory");
  CHECK_EQUAL(model::with_unit("example.com/gpu", 2048), "2048 example.com/gpu");
  CHECK_EQUAL(
    explain::cause_in("0/12 nodes are available: 10 Too many pods, 2 Insufficient cpu. preemption: 0/12"),
    "Insufficient cpu, Too many pods");
}

TEST(text from a cluster cannot steer a terminal or leave its column) {
  CHECK_EQUAL(model::printable("a\x1b[2J\n\xc2\x9b\xe2\x80\xae\xff \xc3\xa9\xc3"),
              "a\\x1b[2J\\x0a\\u009b\\u202e\\xff \xc3\xa9\\xc3");
  const auto text = explain::paragraph("> ", std::string(1000, 'x'));
  CHECK_EQUAL(text, fmt::format("> {0}\n  {0}\n  {1} ...\n", std::string(98, 'x'), std::string(94, 'x')));
}

} // namespace usher::test::explanation_suite
