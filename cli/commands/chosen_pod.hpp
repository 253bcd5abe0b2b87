#pragma once

#include "usher/cli/commands/tool_input.hpp"
#include "usher/explain/capacity/headroom.hpp"

namespace usher::cli {

/// A pod or a workload that the user has named. One of the two is set.
struct chosen_pod {
  std::optional<model::new_pod> pod; ///< It is `refused` if it could not be created.
  std::optional<model::workload_name> workload;
  bool is_new = false; ///< It is a pod that has been made for a workload.
};

/// No pod or workload has the name.
class unknown_pod : public model::input_error {
public:
  using input_error::input_error;
};

/// `typed` is `NAME`, `NAMESPACE/NAME`, `KIND/NAME` or `NAMESPACE/KIND/NAME`, with kubectl's names for the
/// kinds. If it is empty, it stands for the only thing that the manifests bring. Throws an input_error.
chosen_pod choose_pod(const tool_input& input, model::control_plane& plane, const std::string& typed);

/// Of a workload: its first new pod that is pending, or any that is, or the one that it is refused, or else
/// its next replica.
model::new_pod pod_of(const chosen_pod& named, model::control_plane& plane);

/// Further pods like it.
explain::replica_source replicas_of(const chosen_pod& named, model::control_plane& plane);

} // namespace usher::cli
