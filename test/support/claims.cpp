#include "usher/test/support/claims.hpp"

#include <fmt/core.h>

namespace usher::test {

using fmt::format;

a_node a_host(std::string_view name, std::string_view zone) {
  return a_node{name}.labels(format("{}: {}, {}: {}", model::hostname_label, name, model::zone_label, zone));
}

model::object_ptr a_storage_class(std::string_view provisioner, std::string_view fields) {
  return an_object("StorageClass", "late",
                   format("provisioner: {}, volumeBindingMode: WaitForFirstConsumer", provisioner), fields);
}

model::object_ptr a_volume(std::string_view name, std::string_view size, std::string_view fields) {
  return an_object(
    "PersistentVolume", name,
    format("spec: {{storageClassName: late, accessModes: [ReadWriteOnce], capacity: {{storage: {}}}, "
           "csi: {{driver: csi, volumeHandle: {}}}}}",
           size, name),
    fields);
}

std::string tied_to(std::string_view key, std::string_view value) {
  return format("spec: {{nodeAffinity: {{required: {{nodeSelectorTerms: "
                "[{{matchExpressions: [{{key: {}, operator: In, values: [{}]}}]}}]}}}}}}",
                key, value);
}

std::string on_host(std::string_view name) {
  return tied_to(model::hostname_label, name);
}

model::object_ptr a_volume_claim(std::string_view name, std::string_view size, std::string_view fields) {
  return an_object(
    "PersistentVolumeClaim", name,
    format("metadata: {{uid: {}}}, spec: {{storageClassName: late, accessModes: [ReadWriteOnce], "
           "resources: {{requests: {{storage: {}}}}}}}",
           name, size),
    fields);
}

model::object_ptr a_bound_claim(std::string_view name, std::string_view volume) {
  return a_volume_claim(
    name, "1Gi",
    format("metadata: {{annotations: {{pv.kubernetes.io/bind-completed: 'yes'}}}}, spec: {{volumeName: {}}}",
           volume));
}

model::object_ptr an_attach_limit(std::string_view node, int count, std::string_view driver) {
  return an_object("CSINode", node,
                   format("spec: {{drivers: [{{name: {}, allocatable: {{count: {}}}}}]}}", driver, count));
}

model::object_ptr an_attachment(std::string_view node, std::string_view volume) {
  return an_object(
    "VolumeAttachment", format("{}-{}", node, volume),
    format("spec: {{attacher: csi, nodeName: {}, source: {{persistentVolumeName: {}}}}}", node, volume));
}

a_pod mounting(const a_pod& pod, const std::vector<std::string>& claims) {
  std::string volumes;
  for (const auto& claim : claims)
    volumes += format("{{persistentVolumeClaim: {{claimName: {}}}}},", claim);
  return pod.spec(format("volumes: [{}]", volumes));
}

model::object_ptr a_device_class(std::string_view fields) {
  return an_object("DeviceClass", "gpu",
                   R"(spec: {selectors: [{cel: {expression: 'device.driver == "gpu.io"'}}]})", fields);
}

model::object_ptr a_slice(std::string_view name, std::string_view devices, std::string_view reach,
                          std::string_view fields) {
  return an_object(
    "ResourceSlice", name,
    format(
      "spec: {{driver: gpu.io, pool: {{name: {}, generation: 1, resourceSliceCount: 1}}, devices: [{}], {}}}",
      name, devices, reach.empty() ? format("nodeName: {}", name) : std::string{reach}),
    fields);
}

model::object_ptr a_device_claim(std::string_view name, std::string_view requests, std::string_view fields) {
  return an_object("ResourceClaim", name,
                   format("metadata: {{uid: {}}}, spec: {{devices: {{requests: [{}]}}}}", name, requests),
                   fields);
}

std::string gpus(int count, std::string_view name, std::string_view fields) {
  return format("{{name: {}, exactly: {{deviceClassName: gpu, count: {}, {}}}}}", name, count, fields);
}

std::string allocated(std::string_view node, std::string_view device, std::string_view consumer) {
  return format(
    "status: {{allocation: {{devices: {{results: [{{request: r, driver: gpu.io, pool: {0}, device: {1}}}]}}, "
    "nodeSelector: {{nodeSelectorTerms: [{{matchFields: [{{key: metadata.name, operator: In, "
    "values: [{0}]}}]}}]}}}}, reservedFor: [{2}]}}",
    node, device, consumer.empty() ? "" : format("{{resource: pods, name: {0}, uid: {0}}}", consumer));
}

a_pod claiming(const a_pod& pod, const std::vector<std::string>& claims) {
  std::string entries;
  for (const auto& claim : claims)
    entries += format("{{name: {0}, resourceClaimName: {0}}},", claim);
  return pod.spec(format("resourceClaims: [{}]", entries));
}

} // namespace usher::test
