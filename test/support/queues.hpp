#pragma once

#include "usher/test/support/builders.hpp"

/// Volcano's Queues and PodGroups, and nodes with GPUs, for tests.
namespace usher::test {

inline constexpr std::string_view gpu_resource = "nvidia.com/gpu";

/// `nvidia.com/gpu: count`.
std::string gpu_request(int count);
/// `n1`, `n2` and so on, each with 8 GPUs, 96 CPUs and 1Ti of memory.
std::vector<model::node_ptr> gpu_nodes(int count);

/// They say that the cluster has both kinds.
std::vector<model::object_ptr> volcano_markers();
model::object_ptr a_queue(std::string_view name, std::string_view spec = {}, std::string_view status = {});
/// `spec` has further fields.
model::object_ptr a_job(std::string_view name, int minimum, std::string_view queue = "default",
                        std::string_view spec = {}, std::string_view status = {});

/// `job-number`, with the annotation that makes it a member.
a_pod a_task(std::string_view job, int number, std::string_view requests = gpu_request(1));
/// So many, from number 0.
std::vector<model::pod_ptr> tasks_of(std::string_view job, int count,
                                     std::string_view requests = gpu_request(1), std::string_view spec = {});
/// It is in the queue by itself.
a_pod a_queued_pod(std::string_view name, std::string_view queue, std::string_view requests = gpu_request(1));

} // namespace usher::test
