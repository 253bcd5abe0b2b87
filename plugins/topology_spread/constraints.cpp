#include "usher/plugins/topology_spread/constraints.hpp"

#include "usher/model/decode.hpp"
#include "usher/plugins/indexes/pods/workloads.hpp"

namespace usher::plugins {
namespace {

using model::resource;
using model::spread_constraint;

spread_constraint read_default(const model::field& source, std::span<const spread_constraint> earlier) {
  if (const auto selector = source["labelSelector"])
    selector.fail("is worked out for each pod, from its Services and its controller; remove it");
  source.allow_only({"maxSkew", "topologyKey", "whenUnsatisfiable", "minDomains", "nodeAffinityPolicy",
                     "nodeTaintsPolicy", "matchLabelKeys", "labelSelector"});
  auto constraint = model::decode_spread_constraint(source);
  if (!model::is_qualified_name(constraint.topology_key))
    source["topologyKey"].fail(model::quoted(constraint.topology_key) + " is not a label key");
  for (const auto& other : earlier)
    if (other.topology_key == constraint.topology_key && other.is_hard == constraint.is_hard)
      source.fail("has the topologyKey and whenUnsatisfiable of an earlier one; keep one of the two");
  return constraint;
}

pod_query query_of(const model::pod& pod, const std::optional<model::label_selector>& selector) {
  using enum pod_query::counting;
  if (!selector)
    return {};
  // An empty selector selects the incoming pod, yet kube-scheduler counts no placed pod for it.
  return {{pod.namespace_name}, false, *selector, selector->requirements.empty() ? none : unless_terminating};
}

node_scope scope_of(const model::pod& pod, const spread_constraint& constraint) {
  node_scope scope{constraint.topology_key};
  if (constraint.honours_node_affinity) {
    scope.node_selector = pod.spec.node_selector;
    scope.affinity.required = pod.spec.affinity.required;
  }
  if (constraint.honours_taints)
    scope.tolerations = pod.spec.tolerations;
  return scope;
}

} // namespace

spread_constraints::spread_constraints(const model::field& args) {
  args.allow_only({"defaultingType", "defaultConstraints"});
  are_system_defaults_ = args["defaultingType"].one_of({"System", "List"}) == 0;
  for (const auto& source : args["defaultConstraints"].items()) {
    if (are_system_defaults_)
      args["defaultingType"].fail("System takes no defaultConstraints; use List");
    defaults_.push_back(read_default(source, defaults_));
  }
  if (are_system_defaults_)
    defaults_ = {{.topology_key = std::string{model::hostname_label}, .max_skew = 3, .is_hard = false},
                 {.topology_key = std::string{model::zone_label}, .max_skew = 5, .is_hard = false}};
}

std::vector<spread_rule> spread_constraints::rules_for(const model::pod& pod, kind wanted,
                                                       const node_table& cluster) const {
  const bool by_default = pod.spec.spread.empty();
  std::optional<model::label_selector> of_workload;
  std::vector<spread_rule> rules;
  std::vector<std::string> keys;
  for (const auto& each : by_default ? defaults_ : pod.spec.spread) {
    if (each.is_hard != (wanted == kind::hard))
      continue;
    if (by_default && !of_workload &&
        of_workload.emplace(workload_selector(pod, cluster)).requirements.empty())
      return {};
    rules.push_back({query_of(pod, by_default ? of_workload : each.selector), scope_of(pod, each),
                     each.max_skew, each.min_domains});
    keys.push_back(each.topology_key);
  }
  // The system defaults also have to work where nodes have no zone.
  if (!(by_default && are_system_defaults_))
    for (auto& rule : rules)
      rule.nodes.needed_keys = keys;
  return rules;
}

bool spread_constraints::depends_on(const model::pod& pod, const object_change& what) {
  if (!pod.spec.spread.empty() || what.key().namespace_name != pod.namespace_name)
    return false;
  const auto selects = [&](const model::object_ptr& service) {
    return service && service->as<model::workload>().selector.matches(pod.labels);
  };
  return what.key().kind == resource::services ? selects(what.before) || selects(what.after)
                                               : pod.spec.controller && what.key() == *pod.spec.controller;
}

} // namespace usher::plugins
