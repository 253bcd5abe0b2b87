#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

bool filter_plugin::node_came_to_pass(const rejection& earlier, const change& what) const {
  const node_table unread;
  const auto passes = [&](const model::node_ptr& node) {
    return node && filter({earlier.pod, earlier.note, unread}, {.node = node}).passed();
  };
  const auto* node = std::get_if<node_change>(&what);
  return node != nullptr && passes(node->after) && !passes(node->before);
}

} // namespace usher::plugins
