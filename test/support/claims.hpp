#pragma once

#include "usher/test/support/builders.hpp"

/// Volumes, devices and their claims, for tests. `fields` are laid over an object that starts valid.
namespace usher::test {

/// It has its name as its hostname label.
a_node a_host(std::string_view name, std::string_view zone = "a");

/// The class `late`, which waits for a consumer.
model::object_ptr a_storage_class(std::string_view provisioner = "kubernetes.io/no-provisioner",
                                  std::string_view fields = {});
/// An available volume of that class and of the driver `csi`.
model::object_ptr a_volume(std::string_view name, std::string_view size = "1Gi",
                           std::string_view fields = {});
/// The fields that tie a volume to the nodes with this label.
std::string tied_to(std::string_view key, std::string_view value);
std::string on_host(std::string_view name);
model::object_ptr a_volume_claim(std::string_view name, std::string_view size = "1Gi",
                                 std::string_view fields = {});
model::object_ptr a_bound_claim(std::string_view name, std::string_view volume);
model::object_ptr an_attach_limit(std::string_view node, int count, std::string_view driver = "csi");
model::object_ptr an_attachment(std::string_view node, std::string_view volume);
a_pod mounting(const a_pod& pod, const std::vector<std::string>& claims);

/// The class `gpu`, which selects the driver `gpu.io`.
model::object_ptr a_device_class(std::string_view fields = {});
/// A pool of its own. `devices` are the insides of a list, and `reach` defaults to the node of that name.
model::object_ptr a_slice(std::string_view name, std::string_view devices, std::string_view reach = {},
                          std::string_view fields = {});
/// `requests` are the insides of a list.
model::object_ptr a_device_claim(std::string_view name, std::string_view requests,
                                 std::string_view fields = {});
/// A request for devices of the class `gpu`.
std::string gpus(int count = 1, std::string_view name = "r", std::string_view fields = {});
/// The fields of a claim that has this device of the node's pool.
std::string allocated(std::string_view node, std::string_view device, std::string_view consumer = {});
a_pod claiming(const a_pod& pod, const std::vector<std::string>& claims);

} // namespace usher::test
