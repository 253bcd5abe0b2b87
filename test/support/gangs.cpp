#include "usher/test/support/gangs.hpp"

#include <fmt/core.h>

namespace usher::test {

model::object_ptr a_gang(std::string_view name, int minimum, std::string_view spec) {
  const document source{fmt::format(
    "{{metadata: {{name: {}, resourceVersion: '1'}}, spec: {{minMember: {}, {}}}}}", name, minimum, spec)};
  return std::make_shared<const model::object>(
    decode_object(source.root(), model::resource::coscheduling_groups));
}

a_pod a_member(std::string_view gang, int number, std::string_view requests) {
  return a_pod{fmt::format("{}-{}", gang, number)}
    .labels(fmt::format("{}: {}", model::pod_group_label, gang))
    .requests(requests);
}

std::vector<model::pod_ptr> members_of(std::string_view gang, int count, std::string_view requests,
                                       std::string_view spec) {
  std::vector<model::pod_ptr> members;
  members.reserve(count);
  for (int i = 0; i < count; ++i)
    members.push_back(a_member(gang, i, requests).spec(spec));
  return members;
}

std::vector<model::node_ptr> nodes_in_racks(const std::vector<std::string>& racks) {
  std::vector<model::node_ptr> nodes;
  for (const auto& rack : racks) {
    const auto name = fmt::format("n{}", nodes.size() + 1);
    nodes.push_back(a_node{name}.labels(fmt::format("rack: {}, {}: {}", rack, model::hostname_label, name)));
  }
  return nodes;
}

} // namespace usher::test
