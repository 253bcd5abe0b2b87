#include "usher/model/objects/group_membership.hpp"

#include <algorithm>

namespace usher::model {

std::optional<object_key> group_of(const pod& member) {
  if (const auto& rare = member.spec.rare.held; rare && !rare->pod_group.empty())
    return object_key{resource::pod_groups, member.namespace_name, rare->pod_group};
  if (const auto* name = find_label(member.labels, pod_group_label); name != nullptr && !name->empty())
    return object_key{resource::coscheduling_groups, member.namespace_name, *name};
  return std::nullopt;
}

std::optional<object_key> group_of(const object& member) {
  const auto* content = std::get_if<finished_member>(&member.content);
  if (content == nullptr || content->group.empty())
    return std::nullopt;
  return object_key{content->group_kind, member.key.namespace_name, content->group};
}

bool has_succeeded(const object& member) {
  const auto* content = std::get_if<finished_member>(&member.content);
  return content != nullptr && content->has_succeeded && !content->group.empty() && !member.terminating;
}

bool uses_workload_api(const pod& member) {
  return member.spec.rare.held && member.spec.rare->names_workload;
}

object_ptr coscheduling_marker() {
  return std::make_shared<const object>(object{{resource::coscheduling_groups}, pod_group{}});
}

} // namespace usher::model
