#pragma once

#include "usher/model/node.hpp"

/// Which taints and labels belong to a node's pool, and which only say how the node is doing.
namespace usher::model {

enum class taint_meaning : std::uint8_t {
  lasting,     ///< Every node of the pool registers with it. So it is for any key that is not known.
  cordon,      ///< It follows `spec.unschedulable`.
  bad_state,   ///< It follows a condition, and would be put back if it were removed.
  starting,    ///< A CNI, a CSI driver or a provider removes it once the node is set up.
  may_go_away, ///< The node is a candidate for removal or for a reboot.
  going_away,  ///< The node is being drained, shut down or taken back.
};

taint_meaning meaning_of(const taint& mark);

/// Whether a controller has put the label on the node for a while only.
bool is_temporary(const label& mark, const node& on);

/// By a taint or a label. A node that may go away and has been cordoned counts too.
bool is_going_away(const node& candidate);

} // namespace usher::model
