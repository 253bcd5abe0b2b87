#pragma once

#include "usher/explain/controllers/revisions.hpp"

namespace usher::model {

/// For a Deployment that is applied.
std::unique_ptr<controller> make_deployment_controller(pod_control& control, const workload_history& history);

} // namespace usher::model
