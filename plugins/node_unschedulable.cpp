#include "usher/plugins/node_unschedulable.hpp"

#include "usher/model/taint_meaning.hpp"
#include "usher/plugins/framework/obstacle.hpp"

namespace usher::plugins {

obstacle cordon_of(const model::node& node) {
  if (is_going_away(node))
    return {"cordon for good", "is cordoned, and is going away"};
  auto lift = edit::to_node("uncordon " + node.name, node.name, [](model::node& changed) {
    changed.unschedulable = false;
    std::erase_if(changed.taints, [](const auto& mark) { return mark.key == cordon_taint; });
  });
  lift.cost = 1.25;
  return {"cordon", "is cordoned", {std::move(lift)}};
}

obstacles node_unschedulable::describe_rejection(const subject& /*who*/, const node_info& node,
                                                 const verdict& /*answer*/) const {
  return {cordon_of(*node.node)};
}

} // namespace usher::plugins
