#pragma once

#include "usher/explain/controllers/revisions.hpp"

namespace usher::model {

/// For a StatefulSet whose spec is known, and for other pods that are numbered. It replaces one pod at a
/// time.
std::unique_ptr<controller> make_stateful_set_controller(pod_control& control,
                                                         const workload_history& history);

} // namespace usher::model
