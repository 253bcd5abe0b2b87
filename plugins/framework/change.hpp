#pragma once

#include "usher/model/node.hpp"
#include "usher/model/pod.hpp"
#include "usher/plugins/framework/node_local_objects.hpp"
#include "usher/plugins/framework/state.hpp"

namespace usher::plugins {

/// In each change `before` is null for something new, and `after` for something that is gone.
struct node_change {
  model::node_ptr before;
  model::node_ptr after;
  std::uint64_t last_chosen = 0; ///< Set only when a shard is rebuilt.

  const std::string& name() const { return (after ? after : before)->name; }
};

/// What a Reserve plugin holds for a pod. It has a name, as pods of every profile share the nodes.
struct reservation {
  std::string plugin;
  state value;
};

/// A pod that takes room on a node: it is bound there, assumed there, or nominated to it.
struct placement_change {
  std::string node;
  model::pod_ptr before;
  model::pod_ptr after;
  std::uint64_t chosen_at = 0; ///< For a pod that is being assumed, the number of this change.
  std::vector<reservation> reservations;
  /// A nominated pod takes its room only from pods of its own priority or lower. Placing it on the same node
  /// ends its nomination, with no change of its own. It is set for a placeholder too.
  bool is_nomination = false;
  /// Set if no rule can tell the two versions apart, as when the watch shows an assumed pod bound.
  bool is_cosmetic = false;
  /// Set if this takes back a tentative placement: when the node had been chosen before that.
  std::optional<std::uint64_t> chosen_before;

  const model::pod& pod() const { return after ? *after : *before; }
};

/// A pod that waits for this scheduler.
struct pending_change {
  model::pod_ptr before;
  model::pod_ptr after;
};

struct object_change {
  model::object_ptr before;
  model::object_ptr after;

  const model::object_key& key() const { return (after ? after : before)->key; }
};

/// It follows from changes of the other kinds, or from the time.
struct local_objects_change {
  std::string node;
  local_objects_ptr after;
  bool load_fell = false; ///< From above some profile's limit to below it. Only then does this wake pods.
};

using change =
  std::variant<node_change, placement_change, pending_change, object_change, local_objects_change>;

/// The change that takes this one back. It is not for local objects, which follow by themselves.
change inverse_of(change what);

/// The kinds of change, as bits.
using event_set = std::uint16_t;

namespace event {
inline constexpr event_set node_added = 1 << 0;
inline constexpr event_set node_updated = 1 << 1;
inline constexpr event_set node_removed = 1 << 2;
inline constexpr event_set placed_pod_added = 1 << 3;
inline constexpr event_set placed_pod_updated = 1 << 4;
inline constexpr event_set placed_pod_removed = 1 << 5;
inline constexpr event_set pending_pod_added = 1 << 6;
inline constexpr event_set object_changed = 1 << 7;
inline constexpr event_set load_fell = 1 << 8; ///< It is not among `any`.
inline constexpr std::size_t kinds = 9;

inline constexpr event_set any_node = node_added | node_updated | node_removed;
inline constexpr event_set any_placed_pod = placed_pod_added | placed_pod_updated | placed_pod_removed;
inline constexpr event_set any = any_node | any_placed_pod | pending_pod_added | object_changed;
} // namespace event

/// One bit, or none for a change that cannot help any other pod.
inline event_set event_of(const change& what) {
  if (const auto* node = std::get_if<node_change>(&what))
    return !node->before ? event::node_added : node->after ? event::node_updated : event::node_removed;
  if (const auto* placed = std::get_if<placement_change>(&what)) {
    if (placed->before && placed->after)
      return !placed->is_cosmetic && differ_for_plugins(*placed->before, *placed->after)
               ? event::placed_pod_updated
               : 0;
    return placed->after ? event::placed_pod_added : event::placed_pod_removed;
  }
  if (const auto* pending = std::get_if<pending_change>(&what))
    return pending->before ? 0 : event::pending_pod_added;
  if (const auto* local = std::get_if<local_objects_change>(&what))
    return local->load_fell ? event::load_fell : 0;
  return event::object_changed;
}

} // namespace usher::plugins
