#pragma once

#include "usher/scheduling/engine/inline_engine.hpp"

namespace usher::actors {

/// Says where a node stands among those that fit a pod. It keeps an engine of its own, as the plain loop
/// would fall behind kube-scheduler on a large cluster.
class ranker {
public:
  struct position {
    std::uint64_t rank = 1; ///< One more than the number of nodes that score higher.
    std::uint64_t feasible = 0;
    std::int64_t points_behind = 0;
    std::string best;
  };

  /// It has to `follow` each later change to `cluster`, which has to outlive it.
  ranker(plugins::profiles_ptr profiles, const plugins::node_table& cluster)
    : profiles_(std::move(profiles)), cluster_(&cluster), engine_(profiles_, cluster) {}

  void follow(const plugins::change& what) { engine_.follow(what); }
  /// Nothing if the node does not fit, or a plugin fails.
  std::optional<position> rank(const model::pod_ptr& pod, const std::string& node);

private:
  plugins::profiles_ptr profiles_;
  const plugins::node_table* cluster_;
  scheduling::inline_engine engine_;
};

} // namespace usher::actors
