#include "usher/explain/remedies/edit_record.hpp"

#include <algorithm>

namespace usher::explain {

void edit_record::put(model::node_ptr node) {
  const auto* row = nodes().find(node->name);
  if (row != nullptr && std::ranges::count(changed_nodes, node->name, &model::node::name) == 0)
    changed_nodes.push_back(row->node);
  cluster_.put(std::move(node));
}

void edit_record::put(model::object_ptr object) {
  const auto* before = content_of<model::volume_claim>(nodes().objects()[object->key]);
  if (before != nullptr && before->is_bound &&
      before->volume_name != object->as<model::volume_claim>().volume_name)
    rebound_claims.push_back(object->key);
  cluster_.put(std::move(object));
}

void edit_record::place(model::pod_ptr pod, const std::string& node) {
  placed.emplace_back(pod, node);
  cluster_.place(std::move(pod), node);
}

void edit_record::remove(const model::pod_uid& pod, const std::string& node) {
  if (const auto* row = nodes().find(node)) {
    for (const auto& each : row->pods)
      if (each.pod->uid == pod)
        removed.emplace_back(each.pod, node);
    for (const auto& each : row->nominees)
      if (each->uid == pod)
        removed.emplace_back(each, node);
  }
  cluster_.remove(pod, node);
}

} // namespace usher::explain
