#pragma once

#include "usher/model/pod.hpp"

namespace usher::model {

/// A move under way, with all that another process needs to see it through once the pod is gone.
struct stored_move {
  pod_uid uid;
  std::string namespace_name;
  std::string name;
  std::string scheduler_name;
  std::string owner_kind;
  std::string owner_name;
  std::int32_t replicas = 0; ///< Of the owner, at the start. 0 if that is not known.
  std::int32_t priority = 0;
  resource_list request;
  std::string from;
  std::string to;
  std::string goal;
  std::string why;
  std::vector<pod_uid> neighbours; ///< The owner's pods that were on the target already.

  bool operator==(const stored_move&) const = default;
};

/// What rebalancing keeps in its ConfigMap, for the next leader.
struct stored_moves {
  std::vector<stored_move> under_way;
  std::vector<pod_uid> replacements; ///< Of lately. They are not to be moved yet.

  bool operator==(const stored_moves&) const = default;
};

/// One version of that ConfigMap.
struct moves_config_map {
  std::string resource_version;
  stored_moves moves;
  std::string problem; ///< Why its contents cannot be read. Then `moves` is empty.
};

struct config_map_name {
  std::string namespace_name;
  std::string name;
};

} // namespace usher::model
