#include "usher/test/support/random_claims.hpp"

#include "usher/test/support/claims.hpp"

#include <fmt/core.h>

namespace usher::test {
namespace {

using fmt::format;

constexpr auto numa_1 = R"({cel: {expression: 'device.attributes["gpu.io"].numa == 1'}})";

std::string random_devices(dice& roll) {
  std::string devices;
  for (int i = roll.below(5); i > 0; --i)
    devices += format("{{name: d{}, attributes: {{numa: {{int: {}}}}}, {}}},", i, roll.below(2),
                      roll.one_in(6) ? "bindingConditions: [ready], bindsToNode: true" : "");
  return devices;
}

std::string random_requests(dice& roll) {
  const auto* three_or_one = "{name: r, firstAvailable: [{name: x, deviceClassName: gpu, count: 3}, {name: "
                             "'y', deviceClassName: gpu}]}";
  return roll.one_of<std::string>({gpus(), gpus(), gpus(2), gpus(1, "r", "allocationMode: All"),
                                   gpus(1, "r", "adminAccess: true"),
                                   gpus(1, "r", format("selectors: [{}]", numa_1)),
                                   gpus(1, "r", "tolerations: [{operator: Exists}]"), three_or_one});
}

} // namespace

model::object_ptr random_shared_devices(dice& roll, int node_names) {
  std::string devices;
  for (int i = 1 + roll.below(4); i > 0; --i)
    devices += format("{{name: d{}, allowMultipleAllocations: true, capacity: {{memory: {{value: {}}}}}}},",
                      i, roll.one_of({10, 10, 20}));
  return a_slice(format("n{}", roll.below(node_names)), devices);
}

model::object_ptr add_random_share(dice& roll, model::pod& pod) {
  pod.spec.resource_claims = std::vector{model::claim_use{pod.name}};
  return a_device_claim(
    pod.name, gpus(1, "r", format("capacity: {{requests: {{memory: {}}}}}", roll.one_of({2, 3, 5, 7}))));
}

model::object_ptr random_equipment(dice& roll, int node_names) {
  const auto node = format("n{}", roll.below(node_names));
  const auto zone = format("z{}", roll.below(3));
  const auto volume = format("v{}", roll.below(node_names));
  switch (roll.below(15)) {
  case 0:
    return a_storage_class(roll.one_of({"csi", "kubernetes.io/no-provisioner"}));
  case 1:
    return an_object("CSIDriver", "csi",
                     format("spec: {{storageCapacity: {}, preventPodSchedulingIfMissing: {}}}",
                            roll.one_in(2), roll.one_in(3)));
  case 2:
    return an_object("CSIStorageCapacity", volume,
                     format("storageClassName: late, capacity: {}Gi, nodeTopology: {{matchLabels: {{{}}}}}",
                            1 + roll.below(3),
                            roll.one_in(3) ? "zone: " + zone : "kubernetes.io/hostname: " + node));
  case 3:
  case 4:
    return an_attach_limit(node, roll.below(3));
  case 5:
    return an_attachment(node, volume);
  case 6:
  case 7:
  case 8:
    return a_volume(
      volume, format("{}Gi", 1 + roll.below(3)),
      roll.one_of<std::string>({on_host(node), on_host(node + ", twin"), tied_to("zone", zone), ""}));
  case 9:
  case 10:
    return an_object("DeviceClass", roll.one_of({"new", "old"}),
                     format("spec: {{extendedResourceName: example.com/gpu, selectors: [{}]}}",
                            roll.one_in(2) ? "" : numa_1));
  case 11:
    return an_object(
      "DeviceTaintRule", roll.one_of({"hot", "worn"}),
      format("spec: {{taint: {{key: bad, effect: NoSchedule}}, deviceSelector: {{{}}}}}",
             roll.one_of<std::string>({"pool: " + node, "device: d1", format("selectors: [{}]", numa_1)})));
  default:
    if (!roll.one_in(8))
      return a_slice(node, random_devices(roll),
                     roll.one_in(3) ? "nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: "
                                      "kubernetes.io/hostname, operator: In, values: [" +
                                        node + "]}]}]}"
                                    : "");
    return a_slice(
      "fabric", random_devices(roll),
      roll.one_of<std::string>({"allNodes: true", "nodeName: " + node,
                                "nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: zone, "
                                "operator: In, values: [" +
                                  zone + "]}]}]}"}));
  }
}

std::vector<model::object_ptr> add_random_claims(dice& roll, model::pod& pod, int node_names) {
  std::vector<model::object_ptr> claims;
  const bool wants_devices = roll.one_in(2);
  pod.namespace_name = "default";
  for (int i = roll.one_of({1, 1, 1, 2}); i > 0; --i) {
    const auto name = format("{}-{}", roll.one_in(4) ? "shared" : pod.name, i);
    (wants_devices ? pod.spec.resource_claims : pod.spec.volume_claims).push_back({name});
    claims.push_back(wants_devices    ? a_device_claim(name, random_requests(roll))
                     : roll.one_in(2) ? a_bound_claim(name, format("v{}", roll.below(node_names)))
                                      : a_volume_claim(name, format("{}Gi", 1 + roll.below(2))));
  }
  return claims;
}

} // namespace usher::test
