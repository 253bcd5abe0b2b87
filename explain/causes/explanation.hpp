#pragma once

#include "usher/explain/admission/refusal.hpp"
#include "usher/explain/sandbox/sandbox.hpp"
#include "usher/model/base/logger.hpp"
#include "usher/model/pod_request.hpp"
#include "usher/plugins/gangs/gang_plugin.hpp"
#include "usher/plugins/indexes/load/node_loads.hpp"
#include "usher/plugins/runtime/failure.hpp"
#include "usher/plugins/runtime/plain_loop.hpp"
#include "usher/plugins/runtime/policies.hpp"
#include "usher/plugins/runtime/prepare_attempt.hpp"

#include <set>

namespace usher::explain {

/// How a node stands to the pod's `nodeSelector`, node affinity and tolerations.
enum class node_match : std::uint8_t { selected_and_tolerated, selected, not_selected };

struct obstructed_node {
  std::string node;
  plugins::obstacles obstacles;
};

/// Nodes that fail in the same ways.
struct cause {
  std::vector<std::string> nodes; ///< The first comes closest to fitting, and the others follow by name.
  plugins::obstacles obstacles;   ///< Of the first. There is none if only what is general stands in the way.
  bool is_by_extenders = false;   ///< The filters pass these nodes, and the extenders do not.
  node_match match = node_match::selected_and_tolerated;
  std::vector<obstructed_node> runners_up; ///< The next closest, for the search for remedies.
};

/// Changes with which the plugins have accepted the pod. It does not fit without any one of them.
struct remedy {
  std::vector<std::string> changes;
  std::string node;         ///< Where it then goes. Empty for a node that one of the changes adds.
  std::size_t feasible = 0; ///< How many nodes then fit. 0 if all that it does is to get the pod created.
  std::vector<model::pod_ptr> moved;
};

struct request {
  model::pod_ptr pod; ///< One that is bound is judged as if it were not.
  std::string node;   ///< If set, the causes and remedies are about this one alone.
  bool calls_extenders = false;
  std::span<const model::pod_ptr> others; ///< Among these are the pending members of its gang, in order.
  /// Whether a gang's many attempts go through the engine, rather than through the slower plain loop.
  bool uses_engine = false;
  /// If set, the answer has no name or label of a pod, or of any other object, of another namespace.
  std::string visible_namespace;
  std::optional<model::refusal> refusal; ///< If set, this is the diagnosis, and the pod does not fit.
  /// The name and the requests of each of the pod's containers, if those are known.
  std::vector<std::pair<std::string, model::resource_list>> containers;
  /// For each of those, if known. Init containers and sidecars have to be in the order in which they start.
  std::vector<model::container_role> container_roles;
  bool wants_remedies = true;
  std::set<std::string> drained_nodes; ///< No remedy changes these.
  /// Whether the cluster has a scheduler's reservations already. If not, they are worked out from the
  /// `others`.
  bool has_reservations = false;
};

/// What becomes of the pod's gang.
struct gang_explanation {
  std::string name;
  std::size_t minimum = 0; ///< Zero if the PodGroup is missing.
  std::size_t placed = 0;
  std::size_t pending = 0;
  model::pod_ptr subject; ///< Whom the nodes and the causes are about: the pod, unless the gang `is_stuck`.
  plugins::confinement within;
  std::string headcount; ///< Empty if the gang has had no turn.
  /// The pending members that fit, with their nodes.
  std::vector<std::pair<model::pod_ptr, std::string>> assigned;
  std::vector<model::pod_ptr> victims;
  std::size_t unseen_victims = 0; ///< Those of other namespaces than the visible one.
  bool is_stuck = false;          ///< Too few fit, and `subject` is the first that does not.
  std::string bar_to_preemption;  ///< Why it may not preempt, if it may not.
  std::size_t place = 0;    ///< Among the gangs that wait for room, from 1. It is 0 if this one does not.
  std::size_t waiting = 0;  ///< How many do.
  bool is_hopeless = false; ///< It would not fit even if all pods ended that ever do.
  std::vector<std::string> reserved_nodes;
};

/// What MeasuredLoad has gone by.
struct load_explanation {
  struct of_node {
    plugins::load_report report;
    plugins::cpu_and_memory allocatable;
  };

  plugins::pod_estimate estimate;
  std::map<std::string, of_node> nodes;
};

struct explanation {
  request asked;
  const plugins::profile* profile = nullptr;
  plugins::attempt attempt;
  plugins::ranking ranking; ///< With the best node first.
  std::string node;         ///< Empty if the pod would not be placed.
  plugins::failure failure;
  std::size_t unseen_victims = 0; ///< Those that `failure` lacks, as they are not in the visible namespace.

  plugins::obstacles general;
  std::vector<cause> causes;    ///< By `match`, and then the largest first.
  std::vector<remedy> remedies; ///< A correction first, and then the smallest.
  std::vector<std::string> notes;
  std::optional<gang_explanation> gang;
  bool is_held_by_gang = false; ///< Then the remedies are the gang's.
  std::optional<plugins::tenant_standing> queue;
  std::optional<load_explanation> load;

  /// Within the gang's domain, if there is one.
  plugins::attempt attempt_for(model::pod_ptr pod, const plugins::node_table& cluster) const;

  bool preempts() const { return !failure.victims.empty() || unseen_victims > 0; }
  /// Its position in `ranking.feasible`.
  std::optional<std::size_t> position_of(const std::string& name) const;
  /// On the node that was asked about, or else on any.
  bool fits() const { return !node.empty() && (asked.node.empty() || position_of(asked.node)); }
  /// Weighted, by plugin.
  std::vector<std::pair<std::string, std::int64_t>> points_of(const plugins::candidate& fitting) const;
};

} // namespace usher::explain
