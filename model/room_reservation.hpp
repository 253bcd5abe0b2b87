#pragma once

#include "usher/model/object_key.hpp"

#include <optional>

namespace usher::model {

/// Room that is kept for members of a pod group, or for one pod. On each of its nodes it is a *placeholder*:
/// a pod that exists only in the scheduler, requests what is kept there, and counts as a nominee does.
struct room_reservation {
  enum class purpose : std::uint8_t {
    waiting_gang,  ///< The gang does not fit yet, and other pods may still be using the room.
    lost_member,   ///< For the replacement of a member without which the gang is below its minimum.
    min_resources, ///< What its `minResources` exceed its placed members by.
    moved_pod,     ///< For the replacement of a pod that is evicted to be moved.
    cleared_room,  ///< Pods are being moved away, so that a pending pod or gang fits.
    emptied_node,  ///< It keeps nothing, and marks a node whose pods are being moved away.
  };

  object_key group; ///< Or the pod, or for an `emptied_node` the node.
  purpose why = purpose::waiting_gang;
  /// When the pods that a waiting gang waits for will have ended, if they all have deadlines. In seconds
  /// since 1970.
  std::optional<std::int64_t> starts_by;
  bool keeps_devices = false; ///< If so, no pod that makes way for it gets a DRA device on its nodes.

  /// The uid of its placeholders. No pod has it.
  std::string id() const;
  /// As metrics have it.
  std::string_view purpose_label() const;
  /// What the holder does, such as `waits for room to start`.
  std::string_view purpose_text() const;
  bool is_for_gang() const { return is_pod_group(group.kind); }
  bool operator==(const room_reservation&) const = default;
};

} // namespace usher::model
