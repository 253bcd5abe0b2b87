#pragma once

#include "usher/explain/plans/working_cluster.hpp"

#include <limits>

namespace usher::explain {

/// What a goal asks of a move.
struct move_order {
  static constexpr double never = std::numeric_limits<double>::infinity();

  plugins::goal goal = plugins::goal::defragment;
  std::string why;
  /// Nodes are tried from the lowest on. Those with the same whole part are as good as each other.
  std::function<double(node_index)> rank;
  /// So many that pass are compared: by what they do for spread constraints, by that whole part, and then by
  /// the profile's scores.
  std::size_t choices = 1;
  /// If not, a node where one is harmed is tried after the others with the same whole part.
  bool spares_soft_rules = false;
  std::optional<std::int32_t> load_gap; ///< If set, the node has to stay so many points below hot.
  std::optional<pod_index> room;
  std::span<const node_index> among; ///< Empty for all nodes.
};

/// Finds a node for one pod, proves the move by a whole decision, and makes it.
class mover {
public:
  explicit mover(working_cluster& cluster) : cluster_(cluster) {}

  /// A pending pod is placed. If there is no node, nothing changes.
  bool move(pod_index index, const move_order& order);
  /// Makes a step again, on the cluster as it now is.
  bool repeat(const plan_step& earlier);
  /// Why the last of those has failed: `no other node has room`, or a filter's reason.
  const std::string& refusal() const { return refusal_; }

  /// Whether the node is a good target, and the pod selects and tolerates it.
  bool admits(pod_index index, node_index host);

  // Ranks from 0 to 1.
  double tightest_first(pod_index index, node_index host) const {
    const double slack = cluster_.scale().slack(cluster_.pod(index).need, cluster_.node(host).free);
    return slack / (slack + 1);
  }
  /// The tightest first if nodes are to be emptied, and else the emptiest, as the scheduler would have it.
  double usual_rank(pod_index index, node_index host) const {
    return packs_ ? tightest_first(index, host) : 0.999 * (1 - tightest_first(index, host));
  }
  /// 1 for an empty node, if nodes are to be emptied.
  double cost_of_filling(node_index host) const {
    return packs_ && cluster_.node(host).workloads.empty() ? 1 : 0;
  }
  std::size_t usual_choices() const { return packs_ ? 1 : 8; }

private:
  enum class admission : std::uint8_t { unknown, admitted, refused };

  std::vector<admission>& admissions_of(pod_index index);
  bool admits(const model::pod& arriving, node_index host, admission& known) const;
  void list_candidates(pod_index index, const move_order& order);
  bool try_candidates(pod_index index, const move_order& order, plan_step& step,
                      const model::pod_ptr& arriving);

  working_cluster& cluster_;
  bool packs_ = cluster_.pursues(plugins::goal::consolidate);
  std::unordered_map<std::uint64_t, std::vector<admission>> admissions_; ///< By `plan_pod::node_choice`.
  std::vector<std::pair<double, node_index>> candidates_;
  std::string refusal_;
};

} // namespace usher::explain
