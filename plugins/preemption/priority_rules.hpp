#pragma once

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/runtime/policies.hpp"

namespace usher::plugins {

/// Kubernetes' own rule: a pod may evict those of lower priority.
class priority_rules final : public eviction_rules {
public:
  /// With `goes_by_groups`, as from 1.37 on, every member of a native group counts with the priority of its
  /// group. Otherwise only those do that are evicted whole.
  priority_rules(std::int32_t priority, bool goes_by_groups, const node_table& cluster)
    : priority_(priority), goes_by_groups_(goes_by_groups), cluster_(cluster) {}

  std::optional<standing> standing_of(const model::pod& victim) const override {
    auto own = victim.spec.priority;
    if (!victim.spec.rare->pod_group.empty())
      if (const auto* group = content_of<model::pod_group>(cluster_.objects()[*group_of(victim)]);
          group != nullptr && (goes_by_groups_ || group->terms.is_evicted_whole))
        own = group->terms.priority.value_or(own);
    return own < priority_ ? std::optional{standing{.priority = own}} : std::nullopt;
  }

private:
  std::int32_t priority_;
  bool goes_by_groups_;
  const node_table& cluster_;
};

} // namespace usher::plugins
