#pragma once

#include "usher/explain/plans/amounts.hpp"
#include "usher/explain/plans/planner.hpp"
#include "usher/explain/plans/rule_catalog.hpp"
#include "usher/plugins/gangs/gang_plugin.hpp"

namespace usher::explain {

using node_index = std::uint32_t; ///< In the order of their names.
inline constexpr node_index no_node = UINT32_MAX;

struct plan_pod {
  model::pod_ptr original;
  model::pod_ptr placed;     ///< The version that is on `node`.
  node_index home = no_node; ///< It has none if it is pending, or wanted.
  node_index node = no_node;
  std::string pin;
  amounts taken{}; ///< By the original.
  amounts need{};  ///< Of its replacement.
  plugins::cpu_and_memory use;
  /// A hash of its owner. Ties are broken by that and by its node, which a second plan will find the same.
  std::uint64_t owner = 0;
  std::uint64_t node_choice = 0; ///< A hash of what says which nodes the replacement selects and tolerates.
  const rule_catalog::pod_rules* rules = nullptr;     ///< Null unless it has a home.
  std::shared_ptr<const plugins::confinement> within; ///< For a pending member of a gang.
  std::uint8_t moves = 0;
  std::uint8_t most_moves = 8;

  bool may_move() const { return home != no_node && pin.empty() && moves < most_moves; }
  const amounts& takes() const { return moves > 0 ? need : taken; }
  /// Of two pods that would do, the lower goes.
  auto cost() const {
    return std::tuple{original->spec.priority, original->details->moves->deletion_cost,
                      -original->started_at};
  }
};

struct plan_node {
  const plugins::node_info* row = nullptr;
  std::string pin;
  bool takes_pods = false;
  bool was_in_use = false;
  bool is_measured = false;
  std::uint32_t version = 0; ///< It differs after any change.
  amounts free{};
  plugins::cpu_and_memory load;
  plugins::cpu_and_memory allocatable;
  std::vector<pod_index> workloads; ///< By owner. Without those that come with the node, or are terminating.

  const std::string& name() const { return row->node->name; }
  /// The higher share of its cpu or memory.
  double load_share() const;
};

/// A move, or the placement of a pending pod.
struct plan_step {
  pod_index pod = 0;
  node_index to = no_node;
  plugins::goal goal = plugins::goal::defragment;
  std::string why;
  bool spares_soft_rules = false;
  std::optional<pod_index> room; ///< The first of the pending pods that it is for.
  bool lowers_skew = false;
  std::vector<const scheduling::pod_rule*> given_up; ///< The soft rules that it harms.

  // For taking it back.
  node_index from = no_node;
  model::pod_ptr before;
  std::size_t mark = 0;
};

/// A cluster while a plan is made: the table, the sums by which room is looked for, and the steps so far.
class working_cluster {
public:
  /// Both have to outlive it.
  working_cluster(scheduling::transaction& table, const plan_request& request);

  const plan_request& request() const { return request_; }
  bool pursues(plugins::goal which) const { return request_.settings.has(which); }
  scheduling::transaction& transaction() { return table_; }
  const plugins::node_table& table() const { return table_.nodes(); }
  const amount_scale& scale() const { return scale_; }
  const rule_catalog& rules() const { return rules_; }

  /// Those that are placed, then the pending ones, and last the wanted ones.
  std::span<const plan_pod> pods() const { return pods_; }
  const plan_pod& pod(pod_index index) const { return pods_[index]; }
  plan_pod& edit(pod_index index) { return pods_[index]; }
  std::span<const plan_node> nodes() const { return nodes_; }
  const plan_node& node(node_index index) const { return nodes_[index]; }
  node_index index_of(const plugins::node_info& row) const { return by_row_[row.row]; }

  /// Whether any node is measured.
  bool has_load() const { return has_load_; }
  /// By how much the node's load is above `gap` points below what is hot.
  plugins::cpu_and_memory load_above(const plan_node& host, std::int32_t gap) const {
    const auto& hot = request_.settings.hot;
    return {host.load.cpu - host.allocatable.cpu * (hot.cpu - gap) / 100,
            host.load.memory - host.allocatable.memory * (hot.memory - gap) / 100};
  }
  bool is_hot(const plan_node& host) const;
  /// How many ways of pursuing a goal are worth comparing on a cluster of this size.
  unsigned effort() const;
  unsigned first_variant = 0; ///< The number of the first of those.

  /// The pending pod that would come for this one.
  model::pod_ptr arriving(pod_index index) const;
  /// For a step that the table has had, since `done.mark`.
  void record(plan_step done, model::pod_ptr placed);
  const std::vector<plan_step>& steps() const { return steps_; }
  /// Leaves only so many steps.
  void take_back(std::size_t count);

private:
  void add_nodes();
  void add_placed_pods();
  void add_pod(const model::pod_ptr& pod, const model::pod& replacement, node_index home);
  void add_pins();
  void add_loads();
  void shift(pod_index index, node_index to);
  void refresh(plan_node& host);

  scheduling::transaction& table_;
  const plan_request& request_;
  plugins::pod_counts::pin keeps_counts_;
  amount_scale scale_;
  rule_catalog rules_;
  std::vector<plan_pod> pods_;
  std::vector<plan_node> nodes_;
  std::vector<node_index> by_row_;
  std::vector<plan_step> steps_;
  bool has_load_ = false;
};

} // namespace usher::explain
