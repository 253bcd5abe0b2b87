#pragma once

#include "usher/cli/commands/tool_input.hpp"

namespace usher::cli {

/// A pod or a workload that the user has named. One of the two is set.
struct chosen_pod {
  model::pod_ptr pod;
  const model::workload_manifest* workload = nullptr;
};

/// `typed` is `NAME`, `NAMESPACE/NAME`, `KIND/NAME` or `NAMESPACE/KIND/NAME`, with kubectl's names for the
/// kinds. If it is empty, it stands for the only thing that the manifests bring. Throws an input_error.
chosen_pod choose_pod(const tool_input& input, const std::string& typed);

} // namespace usher::cli
