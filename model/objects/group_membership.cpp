#include "usher/model/objects/group_membership.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

std::optional<object_key> group_of(const pod& member) {
  if (const auto& rare = member.spec.rare.held; rare && !rare->pod_group.empty())
    return object_key{resource::pod_groups, member.namespace_name, rare->pod_group};
  if (const auto* name = find_label(member.labels, pod_group_label); name != nullptr && !name->empty())
    return object_key{resource::coscheduling_groups, member.namespace_name, *name};
  if (const auto* job = member.job(); job != nullptr && !job->group.empty())
    return object_key{resource::volcano_groups, member.namespace_name, job->group};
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

std::string_view role_of(const pod& member) {
  return member.job() != nullptr ? std::string_view{member.job()->role} : std::string_view{};
}

object_ptr served_marker(resource kind) {
  object marker{{kind}, pod_group{}};
  if (kind == resource::queues)
    marker.content = queue{};
  return std::make_shared<const object>(std::move(marker));
}

object_ptr forbidden_marker(resource kind) {
  const auto& names = names_of(kind);
  auto problem = fmt::format("usher may not list {}.{}; give it that right", names.plural, names.group());
  object marker{{kind}, pod_group{.terms = {.unreadable = problem}}};
  if (kind == resource::queues)
    marker.content = queue{{.unreadable = std::move(problem)}};
  return std::make_shared<const object>(std::move(marker));
}

} // namespace usher::model
