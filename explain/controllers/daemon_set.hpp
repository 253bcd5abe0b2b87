#pragma once

#include "usher/explain/controllers/revisions.hpp"

namespace usher::model {

/// For a DaemonSet that is applied. It takes the nodes in the order of the input.
std::unique_ptr<controller> make_daemon_set_controller(pod_control& control, const workload_history& history);

} // namespace usher::model
