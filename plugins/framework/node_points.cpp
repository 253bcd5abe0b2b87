#include "usher/plugins/framework/node_points.hpp"

#include "usher/plugins/framework/obstacle.hpp"

namespace usher::plugins {

bool filter_plugin::node_came_to_pass(const rejection& earlier, const change& what) const {
  const node_table unread;
  const auto passes = [&](const model::node_ptr& node) {
    return node && filter({earlier.pod, earlier.note, unread}, {.node = node}).passed();
  };
  const auto* node = std::get_if<node_change>(&what);
  return node != nullptr && passes(node->after) && !passes(node->before);
}

obstacles filter_plugin::describe_rejection(const subject& /*who*/, const node_info& /*node*/,
                                            const verdict& /*answer*/) const {
  return {};
}

describer filter_plugin::describer_for(const subject& who) const {
  return [this, who](const node_info& node, const verdict& answer) {
    return describe_rejection(who, node, answer);
  };
}

} // namespace usher::plugins
