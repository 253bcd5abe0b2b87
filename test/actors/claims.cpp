// Volumes and devices from the decision to the binding, and what wakes a pod that has none.

#include "usher/test/support/claims.hpp"

#include "usher/model/base/metrics.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/rig.hpp"

#include <fmt/core.h>

#include <set>

namespace usher::test::claims_suite {
namespace {

using namespace std::chrono_literals;
using fmt::format;
using model::resource;
using model::write_result;

template <class Content>
Content stored(rig& scheduler, resource kind, const std::string& name) {
  const model::object_key key{kind, names_of(kind).is_namespaced ? "default" : "", name};
  return scheduler.cluster.apply(model::read_object{key}).object->as<Content>();
}

model::resource_claim device_claim(rig& scheduler, const std::string& name) {
  return stored<model::resource_claim>(scheduler, resource::resource_claims, name);
}

double held_objects(rig& scheduler) {
  return scheduler.measure().of(model::metrics::held_objects).value;
}

/// Writes of this kind get that answer, or are put off if there is none.
template <class Write>
rig::answerer answering(rig& scheduler, const std::optional<write_result>& answer) {
  return [&scheduler, answer](const model::write& what) {
    return std::holds_alternative<Write>(what) ? answer : scheduler.cluster.apply(what);
  };
}

messages::edit_cluster one_device() {
  return {.nodes = {a_host("n1")},
          .objects = {a_device_class(), a_slice("n1", "{name: a}"), a_device_claim("c1", gpus()),
                      a_device_claim("c2", gpus())}};
}

} // namespace

TEST(of a burst of pods exactly as many bind as there are devices or volumes) {
  rig scheduler{profile_of()};
  messages::edit_cluster burst{.objects = {a_device_class(), a_storage_class()}};
  for (const auto* node : {"n1", "n2", "n3"}) {
    burst.nodes.push_back(a_host(node));
    burst.objects.push_back(a_slice(node, "{name: a}, {name: b}"));
    burst.objects.push_back(a_volume(node, "1Gi", on_host(node)));
  }
  burst.objects.push_back(a_slice("fabric", "{name: a}", "allNodes: true"));
  burst.objects.push_back(a_volume("anywhere"));
  for (int i = 0; i < 20; ++i) {
    const auto name = format("c{}", i);
    burst.objects.insert(burst.objects.end(), {a_device_claim(name, gpus()), a_volume_claim(name)});
    burst.pods.insert(burst.pods.end(),
                      {claiming(a_pod{"gpu-" + name}, {name}), mounting(a_pod{"disk-" + name}, {name})});
  }
  scheduler.edit(burst);
  scheduler.pass(20s);

  std::multiset<std::string> given;
  for (int i = 0; i < 20; ++i) {
    if (const auto allocation = device_claim(scheduler, format("c{}", i)).allocation)
      given.insert(allocation->devices.at(0).pool + '/' + allocation->devices.at(0).device);
    if (const auto claim = stored<model::volume_claim>(scheduler, resource::volume_claims, format("c{}", i));
        claim.is_bound)
      given.insert(claim.volume_name);
  }
  CHECK_EQUAL(given,
              {"fabric/a", "n1/a", "n1/b", "n2/a", "n2/b", "n3/a", "n3/b", "anywhere", "n1", "n2", "n3"});
  CHECK_EQUAL(scheduler.bound().size(), given.size());
  CHECK_EQUAL(held_objects(scheduler), 0);
}

TEST(pods that share a claim bind together, with one write each) {
  rig scheduler{profile_of()};
  int amendments = 0;
  scheduler.answer = [&](const model::write& what) {
    amendments += std::holds_alternative<model::amend_object>(what) ? 1 : 0;
    return scheduler.cluster.apply(what);
  };
  auto burst = one_device();
  for (int i = 0; i < 30; ++i)
    burst.pods.push_back(claiming(a_pod{format("p{}", i)}, {"c1"}));
  scheduler.edit(burst);
  CHECK_EQUAL(scheduler.bound().size(), 30);
  CHECK_EQUAL(device_claim(scheduler, "c1").consumers.size(), 30);
  CHECK_EQUAL(amendments, 30);
}

TEST(a pod is held back in silence until its claim has been made) {
  rig scheduler{profile_of()};
  const auto pod = a_pod{}.spec("resourceClaims: [{name: gpu, resourceClaimTemplateName: t}]");
  scheduler.edit(one_device());
  scheduler.edit({.pods = {pod}});
  scheduler.edit(
    {.pods = {pod.with("status: {resourceClaimStatuses: [{name: gpu, resourceClaimName: made}]}")}});
  scheduler.edit({.objects = {a_device_claim("made", gpus())}});
  CHECK_EQUAL(scheduler.events, {});
  scheduler.edit({.objects = {a_device_claim(
                    "made", gpus(), "metadata: {ownerReferences: [{uid: pod, controller: true}]}")}});
  CHECK_EQUAL(scheduler.bound(), {"pod:n1"});
}

TEST(a device stays held while its write is in doubt, although its pod has gone) {
  rig scheduler{profile_of()};
  scheduler.edit(one_device());
  scheduler.answer = answering<model::amend_object>(scheduler, write_result{504, "slow", true});
  scheduler.edit({.pods = {claiming(a_pod{"first"}, {"c1"})}});
  scheduler.edit({.pods = {claiming(a_pod{"second"}, {"c2"})}, .deleted_pods = {"default/first"}});
  scheduler.answer = nullptr;
  scheduler.pass(60s);
  CHECK_EQUAL(scheduler.bound(), {});
  CHECK_EQUAL(held_objects(scheduler), 1);
  scheduler.pass(30s);
  CHECK_EQUAL(scheduler.bound(), {"second:n1"});
  CHECK_EQUAL(held_objects(scheduler), 0);
}

TEST(a failed binding takes its pod off the claim, and leaves the allocation) {
  rig scheduler{profile_of()};
  scheduler.edit(one_device());
  scheduler.answer = answering<model::bind_pod>(scheduler, write_result{403, "denied"});
  scheduler.edit({.pods = {claiming(a_pod{}, {"c1"})}});
  CHECK(device_claim(scheduler, "c1").allocation && device_claim(scheduler, "c1").consumers.empty());
  scheduler.answer = nullptr;
  scheduler.pass(2s);
  CHECK_EQUAL(scheduler.bound(), {"pod:n1"});
  CHECK(device_claim(scheduler, "c1").is_reserved_for("pod"));
}

TEST(a claim on a node that is gone is deallocated, and then allocated anew) {
  rig scheduler{profile_of()};
  scheduler.edit(one_device());
  scheduler.edit(
    {.pods = {claiming(a_pod{}, {"c1"})}, .objects = {a_device_claim("c1", gpus(), allocated("gone", "a"))}});
  scheduler.pass(1s);
  CHECK_EQUAL(scheduler.bound(), {"pod:n1"});
}

TEST(a deallocation that comes late does not take the devices of a bound pod) {
  rig scheduler{profile_of()};
  scheduler.edit(one_device());
  scheduler.answer = [&](const model::write& what) -> std::optional<write_result> {
    const auto* patch = std::get_if<model::amend_object>(&what);
    if (patch != nullptr && std::holds_alternative<model::deallocate_devices>(patch->change))
      return std::nullopt;
    return scheduler.cluster.apply(what);
  };
  scheduler.edit({.pods = {claiming(a_pod{}, {"c1"})},
                  .objects = {a_device_claim("c1", gpus(), allocated("n2", "a", "pod"))}});
  CHECK_CONTAINS(scheduler.condition_of("pod"), "deallocation of ResourceClaim completed");
  scheduler.edit({.nodes = {a_host("n2")}});
  scheduler.pass(2s);
  CHECK_EQUAL(scheduler.bound(), {"pod:n2"});
  scheduler.release_answers();
  CHECK(device_claim(scheduler, "c1").allocation && device_claim(scheduler, "c1").is_reserved_for("pod"));
}

TEST(a pod waits for its volume until the watch shows the outcome) {
  const auto selected = "metadata: {annotations: {volume.kubernetes.io/selected-node: n1}}";
  const std::vector<std::pair<messages::edit_cluster, std::string>> rows{
    {{.objects = {a_bound_claim("c", "v"), a_volume("v")}}, "not pending"},
    {{.objects = {a_bound_claim("c", "v")}}, ""},
    {{.objects = {a_volume_claim("c", "1Gi", selected)}}, ""},
    {{.objects = {a_volume_claim("c")}}, R"(provisioning failed for PVC "c")"},
    {{.objects = {a_volume("v", "1Gi", on_host("n2")), a_bound_claim("c", "v")}},
     R"(pv "v" node affinity doesn't match node "n1")"},
    {{.deleted_nodes = {"n1"}}, R"(node "n1" not found)"},
    {{.deleted_objects = {a_volume_claim("c")->key}}, "PersistentVolumeClaim default/c has been deleted"},
  };
  for (const auto& [edits, outcome] : rows) {
    rig scheduler{profile_of()};
    scheduler.cluster.binds_claims = false;
    scheduler.edit({.nodes = {a_host("n1")},
                    .pods = {mounting(a_pod{}, {"c"})},
                    .objects = {a_storage_class("csi"), a_volume_claim("c")}});
    CHECK_EQUAL(scheduler.bound(), {});
    scheduler.edit(edits);
    const bool has_failed = !outcome.empty() && outcome != "not pending";
    CHECK_EQUAL(scheduler.condition_of("pod"),
                (has_failed ? R"(running PreBind plugin "VolumeBinding": binding volumes: )" : "") + outcome);
  }
}

TEST(pods that wait for volumes leave the window to others, until their time is up) {
  rig scheduler{actors::scheduler_settings{
    .profiles = profile_of("pluginConfig: [{name: VolumeBinding, args: {bindTimeoutSeconds: 3}}]"),
    .bind_window = 4}};
  scheduler.cluster.binds_claims = false;
  messages::edit_cluster burst{.nodes = {a_host("n1")}, .objects = {a_storage_class("csi")}};
  for (int i = 0; i < 50; ++i) {
    burst.objects.push_back(a_volume_claim(format("c{}", i)));
    burst.pods.push_back(mounting(a_pod{format("p{}", i)}, {format("c{}", i)}));
  }
  burst.pods.push_back(a_pod{"plain"});
  scheduler.edit(burst);
  CHECK_EQUAL(scheduler.bound(), {"plain:n1"});
  scheduler.pass(3s);
  CHECK_CONTAINS(scheduler.condition_of("p49"), "binding volumes: context deadline exceeded");
}

TEST(the time for volumes also runs out for a pod that waits for its turn to write) {
  rig scheduler{profile_of("pluginConfig: [{name: VolumeBinding, args: {bindTimeoutSeconds: 3}}]")};
  scheduler.answer = answering<model::amend_object>(scheduler, write_result{504, "slow", true});
  scheduler.edit({.nodes = {a_host("n1")},
                  .pods = {mounting(a_pod{"first"}, {"c"}), mounting(a_pod{"second"}, {"c"})},
                  .objects = {a_storage_class("csi"), a_volume_claim("c")}});
  scheduler.pass(3s);
  CHECK_CONTAINS(scheduler.condition_of("second"), "binding volumes: context deadline exceeded");
  CHECK_EQUAL(scheduler.condition_of("first"), ""); // Its write may still commit.
  scheduler.answer = nullptr;
  scheduler.pass(90s);
  CHECK_EQUAL(scheduler.bound().size(), 2);
}

TEST(the next pod waits for an attachment to go, but two pods can share one) {
  rig scheduler{profile_of()};
  scheduler.edit(
    {.nodes = {a_host("n1")},
     .pods = {mounting(a_pod{"old"}, {"c1"}).on("n1"), mounting(a_pod{"a"}, {"c2"}),
              mounting(a_pod{"b"}, {"c2"})},
     .objects = {an_attach_limit("n1", 1), a_volume("v1"), a_volume("v2"), a_bound_claim("c1", "v1"),
                 a_bound_claim("c2", "v2"), an_attachment("n1", "v1")}});
  scheduler.edit({.deleted_pods = {"default/old"}});
  scheduler.pass(20s);
  CHECK_EQUAL(scheduler.bound(), {});
  scheduler.edit({.deleted_objects = {an_attachment("n1", "v1")->key}});
  CHECK_EQUAL(scheduler.bound().size(), 2);
}

TEST(a volume that is made again in the right zone wakes its pod) {
  rig scheduler{profile_of()};
  const auto misplaced = a_volume("v", "1Gi", "metadata: {labels: {topology.kubernetes.io/zone: b}}");
  scheduler.edit({.nodes = {a_host("n1")},
                  .pods = {mounting(a_pod{}, {"c"})},
                  .objects = {a_bound_claim("c", "v"), misplaced}});
  scheduler.edit({.deleted_objects = {misplaced->key}});
  CHECK_EQUAL(scheduler.bound(), {});
  scheduler.edit({.objects = {a_volume("v")}});
  CHECK_EQUAL(scheduler.bound(), {"pod:n1"});
}

TEST(whatever gives a pod its volume or device wakes it) {
  const auto disk = mounting(a_pod{}, {"c"});
  const auto gpu = claiming(a_pod{}, {"c"});
  const auto in_b = "metadata: {labels: {topology.kubernetes.io/zone: b}}";
  const auto wanted = a_device_claim("c", gpus());
  const auto taken = a_device_claim("taken", gpus(), allocated("n1", "a", "other"));
  const auto bound = a_bound_claim("c", "v");
  struct row {
    std::string story;
    a_pod pod;
    std::vector<model::object_ptr> before;
    messages::edit_cluster change;
  };
  const std::vector<row> rows{
    {"its claim is bound", disk, {a_volume_claim("c"), a_volume("v")}, {.objects = {bound}}},
    {"its volume appears", disk, {bound}, {.objects = {a_volume("v")}}},
    {"its class appears", disk, {a_volume_claim("c")}, {.objects = {a_storage_class("csi")}}},
    {"a free volume appears",
     disk,
     {a_volume_claim("c"), a_storage_class()},
     {.objects = {a_volume("v", "1Gi", on_host("n1"))}}},
    {"room appears",
     disk,
     {a_volume_claim("c"), a_storage_class("csi"),
      an_object("CSIDriver", "csi", "spec: {storageCapacity: true}")},
     {.objects = {an_object("CSIStorageCapacity", "room",
                            "storageClassName: late, capacity: 1Gi, nodeTopology: {}")}}},
    {"its volume is relabelled", disk, {bound, a_volume("v", "1Gi", in_b)}, {.objects = {a_volume("v")}}},
    {"the node enters its zone", disk, {bound, a_volume("v", "1Gi", in_b)}, {.nodes = {a_host("n1", "b")}}},
    {"its host appears", disk, {bound, a_volume("v", "1Gi", on_host("n2"))}, {.nodes = {a_host("n2")}}},
    {"a limit is raised",
     disk,
     {bound, a_volume("v"), an_attach_limit("n1", 0)},
     {.objects = {an_attach_limit("n1", 1)}}},
    {"a slice appears", gpu, {wanted, a_device_class()}, {.objects = {a_slice("n1", "{name: a}")}}},
    {"the node of a slice appears",
     gpu,
     {wanted, a_device_class(), a_slice("n2", "{name: a}")},
     {.nodes = {a_host("n2")}}},
    {"its device class appears", gpu, {wanted, a_slice("n1", "{name: a}")}, {.objects = {a_device_class()}}},
    {"a claim is deallocated",
     gpu,
     {wanted, a_device_class(), a_slice("n1", "{name: a}"), taken},
     {.objects = {a_device_claim("taken", gpus())}}},
    {"a claim is deleted",
     gpu,
     {wanted, a_device_class(), a_slice("n1", "{name: a}"), taken},
     {.deleted_objects = {taken->key}}},
  };
  for (const auto& [text, pod, before, change] : rows) {
    const story told{text};
    rig scheduler{profile_of()};
    scheduler.edit({.nodes = {a_host("n1")}, .pods = {pod}, .objects = before});
    scheduler.pass(2s);
    CHECK_EQUAL(scheduler.bound(), {});
    scheduler.edit(change);
    CHECK_EQUAL(scheduler.bound().size(), 1);
  }
}

} // namespace usher::test::claims_suite
