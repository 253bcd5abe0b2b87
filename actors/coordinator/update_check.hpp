#pragma once

#include "usher/model/objects/update.hpp"
#include "usher/plugins/framework/node_table.hpp"

#include <algorithm>

/// Finds the mistakes that a host's own cluster can make in an update.
namespace usher::actors {

/// Why the update cannot be applied, or null.
template <class Object>
const char* mistake_in(const model::update<Object>& update, const plugins::node_table& known) {
  if (!update.after && !update.before)
    return "it has neither `before` nor `after`";
  if constexpr (std::is_same_v<Object, model::pod>) {
    if (update.latest().uid.empty())
      return "the pod has no uid; give each pod one of its own";
  } else if constexpr (std::is_same_v<Object, model::node>) {
    if (update.latest().name.empty())
      return "the node has no name";
    if (!update.after && known.find(update.before->name) == nullptr)
      return "the node is deleted, but was never sent";
  }
  return nullptr;
}

/// Only a new object is checked, as a check of each later version would cost every cluster time.
template <class Object>
bool has_unsorted_labels(const model::update<Object>& update) {
  const auto is_sorted = [](const model::label_set& labels) {
    return std::ranges::is_sorted(labels, {}, &model::label::key);
  };
  return !update.before && !(is_sorted(update.after->labels) && is_sorted(update.after->annotations));
}

} // namespace usher::actors
