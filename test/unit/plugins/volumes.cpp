#include "usher/plugins/indexes/node_local/update_local_objects.hpp"
#include "usher/plugins/volumes/volume_scanner.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/judge.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::volumes_suite {
namespace {

using objects = std::vector<model::object_ptr>;

const std::vector<model::node_ptr>& three_hosts() {
  static const std::vector<model::node_ptr> nodes{a_host("n1", "a"), a_host("n2", "a"), a_host("n3", "b")};
  return nodes;
}

judge cluster_of(const objects& storage, const std::vector<model::pod_ptr>& pods = {},
                 plugins::profiles_ptr profiles = profile_of()) {
  return judge{three_hosts(), pods, std::move(profiles), storage};
}

a_pod user_of(const strings& claims) {
  return mounting(a_pod{}, claims);
}

std::string in_zone(std::string_view zone) {
  return tied_to(model::zone_label, zone);
}

/// What Reserve holds on the chosen node, as `volume:claim` or `claim:node`.
strings held_for(const judge& cluster, const model::pod_ptr& pod) {
  strings held;
  for (const auto& each : cluster.holds_for(pod)) {
    const auto* assigned = std::get_if<model::assign_volume>(&each.change);
    held.push_back(
      each.base->key.name + ':' +
      (assigned != nullptr ? assigned->claim.name : std::get<model::select_node>(each.change).node));
  }
  return held;
}

} // namespace

TEST(a claim that is not ready keeps its pod off every node) {
  const auto ephemeral = a_pod{}.spec("volumes: [{name: v, ephemeral: {}}]");
  struct row {
    a_pod pod;
    objects storage;
    std::string reason;
  };
  const std::vector<row> rows{
    {user_of({"c"}), {a_volume_claim("c")}, "pod has unbound immediate PersistentVolumeClaims"},
    {user_of({"c"}),
     {a_storage_class(), a_volume_claim("c", "1Gi", "spec: {volumeName: v}")},
     "pod has unbound immediate PersistentVolumeClaims"},
    {user_of({"c"}),
     {a_volume_claim("c", "1Gi", "spec: {volumeName: v}, status: {phase: Lost}")},
     R"(persistentvolumeclaim "c" bound to non-existent persistentvolume "v")"},
    {user_of({"c"}),
     {a_volume_claim("c", "1Gi", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}")},
     R"(persistentvolumeclaim "c" is being deleted)"},
    {user_of({"c"}), {a_bound_claim("c", "v")}, R"(persistentvolume "v" not found)"},
    {ephemeral, {}, R"(waiting for ephemeral volume controller to create the persistentvolumeclaim "pod-v")"},
    {ephemeral,
     {a_volume_claim("pod-v")},
     "PVC default/pod-v was not created for pod default/pod (pod is not owner)"},
  };
  for (const auto& [pod, storage, reason] : rows)
    CHECK_EQUAL(cluster_of(storage).objection(pod), reason);
}

TEST(a bound volume ties its pod to the nodes that can reach it) {
  const std::vector<std::pair<std::string, std::string>> rows{
    {"", "n1 n2 n3"},
    {on_host("n2"), "n2"},
    {in_zone("a"), "n1 n2"},
    {"metadata: {labels: {topology.kubernetes.io/zone: b__c}}", "n3"},
    {"metadata: {labels: {failure-domain.beta.kubernetes.io/zone: a}}", "n1 n2"},
    {"metadata: {labels: {topology.kubernetes.io/region: east}}", ""},
    {"metadata: {labels: {topology.kubernetes.io/zone: b__}}", "n1 n2 n3"},
    {"spec: {nodeAffinity: {required: {nodeSelectorTerms: "
     "[{matchFields: [{key: metadata.name, operator: In, values: [n1]}]}]}}}",
     "n1 n2 n3"},
  };
  for (const auto& [fields, nodes] : rows) {
    const story told{fields};
    CHECK_EQUAL(cluster_of({a_bound_claim("c", "v"), a_volume("v", "1Gi", fields)}).fitting(user_of({"c"})),
                nodes);
  }
}

TEST(an in-tree disk goes by the zone label of its driver where its plugin is migrated) {
  const auto migrated = [](std::string_view node) {
    return an_object(
      "CSINode", node,
      "metadata: {annotations: {storage.alpha.kubernetes.io/migrated-plugins: 'a,kubernetes.io/aws-ebs'}}");
  };
  const judge cluster{
    {a_host("n1"), a_host("n2"), a_host("n3", "b").labels("topology.ebs.csi.aws.com/zone: a")},
    {},
    profile_of(),
    {migrated("n2"), migrated("n3"), a_bound_claim("c", "v"),
     an_object("PersistentVolume", "v", in_zone("a"), "spec: {awsElasticBlockStore: {volumeID: x}}")}};
  CHECK_EQUAL(cluster.fitting(user_of({"c"})), "n1 n3");
}

TEST(migration renames only the keys of an affinity that have values) {
  const auto in_a = "topology.ebs.csi.aws.com/zone: a";
  const std::vector<model::node_ptr> nodes{
    a_node{"beta"}.labels(in_a).labels("failure-domain.beta.kubernetes.io/region: r"),
    a_node{"ga"}.labels(in_a).labels("topology.kubernetes.io/region: r, topology.kubernetes.io/zone: a")};
  const std::string beta_region = "{key: failure-domain.beta.kubernetes.io/zone, operator: In, values: [a]}, "
                                  "{key: failure-domain.beta.kubernetes.io/region, ";
  const std::vector<std::pair<std::string, std::string>> rows{
    {"{key: topology.kubernetes.io/zone, operator: In, values: [a]}", "beta ga"},
    {"{key: topology.kubernetes.io/zone, operator: Exists}", "ga"},
    {beta_region + "operator: In, values: [r]}", "ga"},
    {beta_region + "operator: Exists}", "beta"},
  };
  const auto migrated =
    "metadata: {annotations: {storage.alpha.kubernetes.io/migrated-plugins: kubernetes.io/aws-ebs}}";
  for (const auto& [terms, fitting] : rows) {
    const auto volume = an_object(
      "PersistentVolume", "v", "spec: {awsElasticBlockStore: {volumeID: x}}",
      "spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [" + terms + "]}]}}}");
    const judge cluster{nodes,
                        {},
                        profile_of(),
                        {an_object("CSINode", "beta", migrated), an_object("CSINode", "ga", migrated),
                         a_bound_claim("c", "v"), volume}};
    CHECK_EQUAL(cluster.fitting(user_of({"c"})), fitting);
  }
}

TEST(a waiting claim takes only a free volume that suits it) {
  const std::vector<std::pair<std::string, bool>> rows{
    {"", true},
    {"spec: {capacity: {storage: 1G}}", false},
    {"spec: {storageClassName: other}", false},
    {"metadata: {annotations: {volume.beta.kubernetes.io/storage-class: other}}", false},
    {"spec: {volumeMode: Block}", false},
    {"spec: {volumeAttributesClassName: gold}", false},
    {"spec: {accessModes: [ReadOnlyMany]}", false},
    {"spec: {accessModes: [ReadOnlyMany, ReadWriteOnce]}", true},
    {"metadata: {labels: {speed: slow}}", false},
    {"status: {phase: Released}", false},
    {"metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}", false},
    {"spec: {claimRef: {namespace: default, name: other}}", false},
    {"spec: {claimRef: {namespace: default, name: c, uid: earlier}}", false},
    {"spec: {claimRef: {namespace: default, name: c}, accessModes: [ReadOnlyMany]}", true},
  };
  const auto claim = a_volume_claim(
    "c", "1Gi", "spec: {selector: {matchExpressions: [{key: speed, operator: NotIn, values: [slow]}]}}");
  for (const auto& [fields, suits] : rows) {
    const story told{fields};
    for (const auto& place : {on_host("n3"), in_zone("b")}) {
      const auto volume = an_object(
        "PersistentVolume", "v", place,
        "spec: {storageClassName: late, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}", fields);
      CHECK_EQUAL(cluster_of({a_storage_class(), claim, volume}).fitting(user_of({"c"})), suits ? "n3" : "");
    }
  }
}

TEST(claims take the smallest volumes, local or not, and each its own) {
  const auto cluster =
    cluster_of({a_storage_class(), a_volume_claim("big", "3Gi"), a_volume_claim("small"),
                a_volume_claim("third"), a_volume("v2", "2Gi", in_zone("a")),
                a_volume("v3", "3Gi", on_host("n2")), a_volume("v9", "9Gi", in_zone("a"))});
  CHECK_EQUAL(held_for(cluster, user_of({"big", "small"})), strings{"v2:small", "v9:big"});
  CHECK_EQUAL(held_for(cluster, user_of({"big", "small", "third"})),
              strings{"v2:small", "v3:third", "v9:big"});
  CHECK_EQUAL(cluster.fitting(user_of({"big", "small", "third"})), "n2");
}

TEST(nodes that agree in the labels of shared volumes are judged once, unless they have volumes of their own) {
  std::vector<model::node_ptr> nodes;
  nodes.reserve(600);
  for (int i = 0; i < 600; ++i)
    nodes.push_back(
      a_host(fmt::format("n{}", i), fmt::format("z{}", i % 3)).labels(fmt::format("rack: r{}", i % 2)));
  const judge cluster{nodes,
                      {},
                      profile_of(),
                      {a_storage_class(), a_volume_claim("c"), a_volume("zonal", "3Gi", in_zone("z0")),
                       a_volume("racked", "2Gi", tied_to("rack", "r0")),
                       a_volume("local", "1Gi", on_host("n7"))}};
  const auto& table = cluster.table();
  const model::pod_ptr pod = user_of({"c"});
  plugins::volume_plan plan;
  CHECK(plan_volumes(*pod, table, plan).passed());
  const auto gibibytes = [&](const plugins::node_info& node) -> plugins::points {
    const auto match = match_volumes(plan, node);
    return match.verdict.passed() ? static_cast<plugins::points>(
                                      match.pairings[0].volume->as<model::persistent_volume>().bytes >> 30)
                                  : 0;
  };
  int asked = 0;
  const auto scanner = scan_by_labels(plan, table, {0, 3}, [&](const plugins::node_info& node) {
    ++asked;
    return gibibytes(node);
  });
  std::vector<int> nodes_by_size(4);
  for (const auto& node : table.rows()) {
    plugins::leaf_values answers;
    scanner->read(plugins::leaf_of(node.row), plugins::bit_of(node.row), answers);
    CHECK_EQUAL(answers[node.row % plugins::leaf_rows], gibibytes(node));
    ++nodes_by_size[gibibytes(node)];
  }
  CHECK_EQUAL(nodes_by_size, std::vector{199, 1, 300, 100});
  CHECK_EQUAL(asked, 3 * 2 + 1);
}

TEST(a volume that is set aside for a claim is the only one for it) {
  const auto aside = an_object(
    "PersistentVolume", "aside", on_host("n2"),
    "spec: {storageClassName: late, capacity: {storage: 9Gi}, claimRef: {namespace: default, name: c}}");
  CHECK_EQUAL(
    cluster_of({a_storage_class(), a_volume_claim("c"), a_volume("free"), aside}).fitting(user_of({"c"})),
    "n2");
}

TEST(a local volume is found by the label and not the name of its host) {
  const judge cluster{{a_node{"n1"}.labels("kubernetes.io/hostname: n2"), a_node{"n2"}},
                      {},
                      profile_of(),
                      {a_storage_class(), a_volume_claim("c"), a_volume("v", "1Gi", on_host("n2"))}};
  CHECK_EQUAL(cluster.fitting(user_of({"c"})), "n1");
}

TEST(a volume that is deleted is gone whatever has become of its label meanwhile) {
  plugins::node_table table;
  std::vector<model::node_ptr> crowd;
  table.apply(plugins::object_change{nullptr, a_storage_class()});
  table.apply(plugins::object_change{nullptr, a_volume_claim("c")});
  while (crowd.size() < 20)
    table.apply(
      plugins::node_change{nullptr, crowd.emplace_back(a_host(fmt::format("old{}", crowd.size())))});
  const auto volume = a_volume("v", "1Gi", in_zone("a"));
  table.apply(plugins::object_change{nullptr, volume});
  update_local_objects(table);
  for (const auto& each : crowd)
    table.apply(plugins::node_change{each, nullptr});
  table.apply(plugins::node_change{nullptr, a_host("new")});

  const auto profiles = profile_of();
  const auto& profile = profiles->all.front();
  const auto fits = [&] {
    update_local_objects(table);
    return plain_loop(profile, prepare(profile, user_of({"c"}), table), table).feasible.size();
  };
  CHECK_EQUAL(fits(), 1);
  table.apply(plugins::object_change{volume, nullptr});
  CHECK_EQUAL(fits(), 0);
}

TEST(a volume is provisioned within the topologies of its class and the room of its driver) {
  const auto room = [](std::string_view name, std::string_view fields) {
    return an_object("CSIStorageCapacity", name, "storageClassName: late", fields);
  };
  const auto measured = an_object("CSIDriver", "csi", "spec: {storageCapacity: true}");
  const auto zoned = a_storage_class(
    "csi", "allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [b]}]}]");
  const auto maker = a_storage_class("csi");
  const std::vector<std::pair<objects, std::string>> rows{
    {{a_storage_class()}, ""},
    {{maker}, "n1 n2 n3"},
    {{zoned}, "n3"},
    {{maker, measured}, ""},
    {{maker, measured, room("nowhere", "capacity: 9Gi")}, ""},
    {{maker, measured, room("all", "capacity: 9Gi, nodeTopology: {}")}, "n1 n2 n3"},
    {{maker, measured, room("all", "capacity: 9Gi, maximumVolumeSize: 1Gi, nodeTopology: {}")}, ""},
    {{maker, measured,
      room("host", "capacity: 2Gi, nodeTopology: {matchLabels: {kubernetes.io/hostname: n2}}")},
     "n2"},
    {{maker, a_volume_claim("c", "2Gi", "metadata: {annotations: {volume.kubernetes.io/selected-node: n3}}")},
     "n3"},
  };
  for (auto [storage, nodes] : rows) {
    storage.insert(storage.begin(), a_volume_claim("c", "2Gi"));
    const story told{storage.back()->key.text()};
    CHECK_EQUAL(cluster_of(storage).fitting(user_of({"c"})), nodes);
  }
  CHECK_EQUAL(held_for(cluster_of({zoned, a_volume_claim("c")}), user_of({"c"})), strings{"c:n3"});
}

TEST(capacity is scored only behind its gate) {
  const objects storage{a_storage_class(), a_volume_claim("c"), a_volume("v1", "1Gi", on_host("n1")),
                        a_volume("v4", "4Gi", on_host("n2"))};
  const auto scores = [&](std::string_view profile, bool is_on) {
    return cluster_of(storage, {}, profile_of(profile, {}, {.score_storage_capacity = is_on}))
      .scores(user_of({"c"}), "VolumeBinding");
  };
  CHECK_EQUAL(scores("", false), {});
  CHECK_EQUAL(scores("", true), {0, 75});
  CHECK_EQUAL(scores("pluginConfig: [{name: VolumeBinding, args: {shape: "
                     "[{utilization: 0, score: 0}, {utilization: 100, score: 10}]}}]",
                     true),
              {100, 25});
}

TEST(attach limits count each volume once) {
  const objects common{
    a_volume("v1"),         a_volume("v2"),        a_bound_claim("c1", "v1"), a_bound_claim("c2", "v2"),
    a_storage_class("csi"), a_volume_claim("new"), an_attach_limit("n1", 1)};
  const auto holder = mounting(a_pod{"holder"}, {"c1"});
  struct row {
    std::string story;
    std::vector<model::pod_ptr> pods;
    objects more;
    strings claims;
    bool fits;
  };
  const std::vector<row> rows{
    {"room for one", {}, {}, {"c2"}, true},
    {"but not for two", {}, {}, {"c1", "c2"}, false},
    {"taken", {holder.on("n1")}, {}, {"c2"}, false},
    {"taken by a nominee", {holder.nominated_to("n1")}, {}, {"c2"}, false},
    {"shared", {holder.on("n1")}, {}, {"c1"}, true},
    {"not yet provisioned", {holder.on("n1")}, {}, {"new"}, false},
    {"still attached", {}, {an_attachment("n1", "v1")}, {"c2"}, false},
    {"in use and attached",
     {holder.on("n1")},
     {an_attachment("n1", "v1"), an_attach_limit("n1", 2)},
     {"c2"},
     true},
    {"attached twice over",
     {},
     {an_attachment("n1", "v1"), an_attach_limit("n1", 2),
      an_object("VolumeAttachment", "again",
                "spec: {attacher: csi, nodeName: n1, source: {persistentVolumeName: v1}}")},
     {"c2"},
     true},
    {"another driver", {holder.on("n1")}, {an_attach_limit("n1", 0, "other")}, {"c2"}, true},
  };
  for (auto [text, pods, more, claims, fits] : rows) {
    const story told{text};
    more.insert(more.begin(), common.begin(), common.end());
    CHECK_EQUAL(cluster_of(more, pods).objection(user_of(claims)),
                fits ? "fits" : "node(s) exceed max volume count");
  }
}

TEST(a disk that a pod names in its in-tree and its CSI form counts once) {
  const auto cluster = cluster_of(
    {an_object("PersistentVolume", "v", "spec: {csi: {driver: pxd.portworx.com, volumeHandle: disk}}"),
     an_object("PersistentVolume", "old", "spec: {portworxVolume: {volumeID: disk}}"),
     an_object("PersistentVolume", "other", "spec: {portworxVolume: {volumeID: other}}"),
     a_bound_claim("c", "v"), a_bound_claim("same", "old"), a_bound_claim("second", "other"),
     an_object("CSINode", "n1",
               "metadata: {annotations: {storage.alpha.kubernetes.io/migrated-plugins: "
               "kubernetes.io/portworx-volume}}, "
               "spec: {drivers: [{name: pxd.portworx.com, allocatable: {count: 1}}]}")});
  CHECK_EQUAL(cluster.objection(user_of({"c", "same"})), "fits");
  CHECK_EQUAL(cluster.objection(user_of({"c", "second"})), "node(s) exceed max volume count");
}

TEST(an in-tree disk counts under its driver, and evicting its pod makes room) {
  const auto with_disk = [](const a_pod& pod, std::string_view id) {
    return pod.spec(fmt::format("volumes: [{{awsElasticBlockStore: {{volumeID: '{}'}}}}]", id));
  };
  const judge cluster{{a_node{}},
                      {with_disk(a_pod{"holder"}, "aws://a/vol-1").on("node"), a_pod{"other"}.on("node")},
                      profile_of(),
                      {an_attach_limit("node", 1, "ebs.csi.aws.com")}};
  CHECK_EQUAL(cluster.objection(with_disk(a_pod{}, "vol-1")), "fits");
  CHECK_EQUAL(cluster.preemption(with_disk(a_pod{}, "vol-2").priority(1)), "node: holder");
}

} // namespace usher::test::volumes_suite
