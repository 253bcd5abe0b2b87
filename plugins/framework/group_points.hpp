#pragma once

#include "usher/plugins/framework/node_points.hpp"

/// The extension points that choose a domain for a gang. They run in the coordinator and see every node.
namespace usher::plugins {

/// A pod group during its scheduling cycle. It points into the table, so it is good for that cycle only.
struct gang {
  struct placed_member {
    model::pod_ptr pod;
    const node_info* row = nullptr; ///< Its Node may be absent.
  };

  model::object_ptr group;
  std::vector<model::pod_ptr> pending;       ///< The more important first.
  std::vector<placed_member> placed;         ///< Bound or assumed. None is terminating.
  std::size_t succeeded = 0;                 ///< Other members, which have done their part and take no room.
  std::vector<model::role_count> role_needs; ///< What the roles lack of their own minimums. None is zero.

  const model::group_terms& terms() const { return group->as<model::pod_group>().terms; }
  /// How many members count towards the minimum already.
  std::size_t counted() const { return placed.size() + succeeded; }
  /// How many of the pending members have to fit for any of them to be placed.
  std::size_t needed() const {
    std::ptrdiff_t for_roles = 0;
    for (const auto& each : role_needs)
      for_roles += each.count;
    return std::max<std::ptrdiff_t>({1, for_roles, terms().minimum - static_cast<std::ptrdiff_t>(counted())});
  }
};

/// A node is on the path if it has all of these labels.
using label_path = std::vector<model::label>;

/// The nodes that have one label. kube-scheduler calls it a placement.
struct domain {
  model::label
    label; ///< With no key it stands for every node, and `nodes` is empty unless there are `paths`.
  std::vector<const node_info*> nodes;
  std::vector<label_path> paths; ///< If there are any, it has only the nodes that are on one of them too.
};

struct domains_result {
  plugins::verdict verdict; ///< Skip leaves the gang free to use any node.
  std::vector<domain> domains;
};

class placement_generate_plugin : public virtual plugin {
public:
  /// The gang is tried in each domain, and goes whole into one. A profile has at most one such plugin. For a
  /// later member of a group with a topology key it is asked again, with none pending.
  virtual domains_result generate_domains(const gang& who, const node_table& cluster) const = 0;
};

/// A domain in which a gang reaches its minimum.
struct proposal {
  const plugins::gang& gang;
  const plugins::domain& domain;
  std::span<const model::pod_ptr> pods; ///< The pending members that fit there. They are not on its nodes.
};

class placement_score_plugin : public virtual plugin {
public:
  /// The raw score. Once normalised it has to be within 0 to 100, or the turn fails.
  virtual points score_proposal(const proposal& what, const node_table& cluster) const = 0;
  /// `range` is that of all the proposals.
  virtual points normalize_proposal(points raw, score_range /*range*/) const { return raw; }

  /// True if no proposal scores above that of all pending members in the same domain, and that one's
  /// normalised score depends on no other domain. Then the domains that cannot win are not tried.
  virtual bool favours_whole_gangs() const { return false; }
};

} // namespace usher::plugins
