#pragma once

#include "usher/plugins/runtime/profile.hpp"

namespace usher::scheduling {

/// What a cache held at one moment. It shares the objects, so it is cheap to take, and any thread may read
/// it.
struct cache_snapshot {
  struct node_row {
    std::string name;
    model::node_ptr node; ///< Null if it is gone, and its pods are not yet.
    std::uint64_t last_chosen = 0;
    std::vector<plugins::placed_pod> pods;       ///< With those for which room is held.
    std::vector<model::pod_ptr> nominees;        ///< And placeholders.
    std::optional<plugins::cpu_and_memory> load; ///< If it is measured.
  };

  plugins::profiles_ptr profiles; ///< Null until the cluster has been listed.
  std::vector<node_row> nodes;
  std::vector<model::object_ptr> objects;
  std::vector<model::pod_ptr> pending; ///< With those of other schedulers.
};

} // namespace usher::scheduling
