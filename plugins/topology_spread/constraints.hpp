#pragma once

#include "usher/model/formats/field.hpp"
#include "usher/plugins/indexes/pods/pod_matcher.hpp"
#include "usher/plugins/indexes/pods/topology.hpp"

namespace usher::plugins {

/// A constraint as it applies to one pod.
struct spread_rule {
  pod_query pods;
  node_scope nodes;
  std::int32_t max_skew = 1;
  std::int32_t min_domains = 1;
};

/// Works out what to spread a pod by: its own constraints, or else the profile's defaults. Those count the
/// pods that the pod's Services and its controller select, and apply only if there is such a Service or
/// controller.
class spread_constraints {
public:
  enum class kind : std::uint8_t { hard, soft };

  /// From PodTopologySpread's args.
  explicit spread_constraints(const model::field& args);

  std::vector<spread_rule> rules_for(const model::pod& pod, kind wanted, const node_table& cluster) const;

  /// Whether the pod's rules come from the system's defaults, which nobody has asked for.
  bool has_system_defaults(const model::pod& pod) const {
    return are_system_defaults_ && pod.spec.spread.empty();
  }

  /// Whether the change can alter the pod's rules.
  static bool depends_on(const model::pod& pod, const object_change& what);

private:
  std::vector<model::spread_constraint> defaults_;
  bool are_system_defaults_;
};

} // namespace usher::plugins
