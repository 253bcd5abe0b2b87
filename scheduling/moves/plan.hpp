#pragma once

#include "usher/plugins/rebalancing/settings.hpp"
#include "usher/scheduling/moves/pod_rule.hpp"

#include <set>

namespace usher::scheduling {

/// Room that a plan finds or clears for a pending pod, or for a gang's minimum.
struct planned_room {
  model::object_key holder;                                 ///< The pod or the PodGroup.
  std::vector<std::pair<model::pod_ptr, std::string>> pods; ///< Each with its node.
  std::size_t moves = 0;                                    ///< Those that are for it.
  std::size_t after_moves = 0; ///< It is there once so many of the plan's moves are made.
};

struct planned_move {
  model::pod_ptr pod;
  std::string from;
  std::string to;
  plugins::goal goal = plugins::goal::spread;
  std::string why;
  std::vector<rule_ptr> rules;       ///< Those that count the pod or its replacement, or that either carries.
  bool lowers_skew = false;          ///< It is of no use if it no longer does.
  bool spares_soft_rules = false;    ///< It harms none of them.
  plugins::cpu_and_memory use;       ///< What the pod takes with it, if load is measured.
  std::optional<std::size_t> room;   ///< The one that it clears, in `plan::rooms`.
  std::vector<std::string> gives_up; ///< The soft rules that it harms, in words.
};

/// What the goals go by.
struct cluster_figures {
  std::size_t nodes_in_use = 0;
  std::size_t broken_constraints = 0;
  std::size_t misplaced_pods = 0; ///< Their node affinity, pod affinity or anti-affinity does not hold.
  std::size_t hot_nodes = 0;
  std::optional<double> highest_load; ///< As a share of a node's cpu or memory. Nothing if none is measured.
  std::size_t pods_with_room = 0;     ///< Of those that are pending or wanted.
};

/// Something that a goal would have changed, and why it stays.
struct unmet_goal {
  plugins::goal goal = plugins::goal::spread;
  std::string subject; ///< For `consolidate`, the name of a node.
  std::string reason;
};

/// Moves in an order in which they can be made, each pod at most once.
struct plan {
  std::vector<planned_move> moves;
  std::vector<std::string> emptied;
  std::vector<std::string> empty; ///< Those that were so already, and stay so.
  std::vector<planned_room> rooms;
  std::vector<unmet_goal> unmet;
  std::set<std::string> hot; ///< Before the moves.
  cluster_figures before;
  cluster_figures after;
};

/// What only a running scheduler knows, and adds to the pins.
struct plan_limits {
  std::map<std::string, plugins::cpu_and_memory> loads; ///< Of the measured nodes.
  std::set<std::string> were_hot;      ///< Only these are relieved, so that one high sample moves nothing.
  std::set<model::pod_uid> moved_pods; ///< Replacements of lately.
  std::set<std::string> spared_owners; ///< By `owner_name_of`.
};

} // namespace usher::scheduling
