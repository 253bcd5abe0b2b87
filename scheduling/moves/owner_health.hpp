#pragma once

#include "usher/plugins/framework/node_table.hpp"

namespace usher::scheduling {

/// Such as `ReplicaSet shop/web-7d9c`. Empty for a pod with no controller.
std::string owner_name_of(const model::pod& pod);

/// Counts each controller's pods, and those of them that are bound or Ready.
class owner_health {
public:
  /// `step` is 1 for a version of a pod that comes, and -1 for one that goes.
  void count(const model::pod& pod, int step);

  /// Whether the pod's controller has all the pods that it wants, and each is Ready.
  bool is_whole(const model::pod& pod, const plugins::node_table& cluster) const;
  /// Whether it has as many on nodes as it wants. False if that is not known.
  bool has_all_placed(const model::pod& pod, const plugins::node_table& cluster) const;

private:
  struct counts {
    std::int32_t active = 0;
    std::int32_t bound = 0;
    std::int32_t ready = 0;
  };

  model::quick_map<std::string, counts> by_owner_;
};

} // namespace usher::scheduling
