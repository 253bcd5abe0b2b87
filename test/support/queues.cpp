#include "usher/test/support/queues.hpp"

#include "usher/model/objects/group_membership.hpp"

#include <fmt/core.h>

namespace usher::test {
namespace {

model::object_ptr decoded(model::resource kind, std::string_view name, std::string_view spec,
                          std::string_view status) {
  const document source{
    fmt::format("{{metadata: {{name: {0}, uid: {0}, resourceVersion: '1'}}, spec: {{{1}}}, status: {{{2}}}}}",
                name, spec, status)};
  return std::make_shared<const model::object>(decode_object(source.root(), kind));
}

} // namespace

std::string gpu_request(int count) {
  return fmt::format("{}: {}", gpu_resource, count);
}

std::vector<model::node_ptr> gpu_nodes(int count) {
  std::vector<model::node_ptr> nodes;
  nodes.reserve(count);
  for (int i = 1; i <= count; ++i)
    nodes.push_back(a_node{fmt::format("n{}", i)}.offers("cpu: 96, memory: 1Ti, " + gpu_request(8)));
  return nodes;
}

std::vector<model::object_ptr> volcano_markers() {
  return {served_marker(model::resource::volcano_groups), served_marker(model::resource::queues)};
}

model::object_ptr a_queue(std::string_view name, std::string_view spec, std::string_view status) {
  return decoded(model::resource::queues, name, spec, status);
}

model::object_ptr a_job(std::string_view name, int minimum, std::string_view queue, std::string_view spec,
                        std::string_view status) {
  return decoded(model::resource::volcano_groups, name,
                 fmt::format("minMember: {}, queue: {}, {}", minimum, queue, spec), status);
}

a_pod a_task(std::string_view job, int number, std::string_view requests) {
  return a_pod{fmt::format("{}-{}", job, number)}
    .with(fmt::format("metadata: {{annotations: {{scheduling.k8s.io/group-name: {}}}}}", job))
    .requests(requests);
}

std::vector<model::pod_ptr> tasks_of(std::string_view job, int count, std::string_view requests,
                                     std::string_view spec) {
  std::vector<model::pod_ptr> members;
  members.reserve(count);
  for (int i = 0; i < count; ++i)
    members.push_back(a_task(job, i, requests).spec(spec));
  return members;
}

a_pod a_queued_pod(std::string_view name, std::string_view queue, std::string_view requests) {
  return a_pod{name}
    .with(fmt::format("metadata: {{annotations: {{scheduling.volcano.sh/queue-name: {}}}}}", queue))
    .requests(requests);
}

} // namespace usher::test
