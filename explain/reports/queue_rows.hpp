#pragma once

#include "usher/explain/text/markup.hpp"
#include "usher/plugins/runtime/policies.hpp"

/// The queues as a table, which `simulate`, its report and the status page show.
namespace usher::explain {

/// Queue, waiting jobs, resource, use, share, demand and capability. A queue has a row for each resource, and
/// only the first has its name, with those of the queues above it.
std::vector<std::array<std::string, 7>> queue_rows(std::span<const plugins::tenant_report> queues);

markup queue_table(std::span<const plugins::tenant_report> queues);

} // namespace usher::explain
