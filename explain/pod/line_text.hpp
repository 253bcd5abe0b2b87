#pragma once

#include "usher/explain/causes/explanation.hpp"

/// The sentences that say where a pod stands in line. Each is empty if there is nothing to say.
namespace usher::explain {

std::string line_text(const gang_explanation& story);
/// Of the resources that the pod requests.
std::string queue_text(const plugins::tenant_standing& standing);

} // namespace usher::explain
