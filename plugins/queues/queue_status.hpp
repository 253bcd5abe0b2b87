#pragma once

#include "usher/plugins/queues/queue_ledger.hpp"
#include "usher/plugins/runtime/policies.hpp"

/// What is told of the queues: to people, and in the Queues' own status.
namespace usher::plugins {

/// It has a line for each resource that the queue asks for or has terms on, and for each `of_interest`.
tenant_report report_of(const queue_account& queue, queue_ledger& ledger, const amounts& of_interest = {});

/// Writes a Queue's status whenever there is something new to say, and otherwise leaves it to Volcano's
/// controller.
class queue_status_writer final : public table_index {
public:
  std::vector<model::write> take_writes(queue_ledger& ledger, const node_table& cluster);

private:
  /// By name and uid. Until a Queue has a state it is by version, as that write fails if the Queue has
  /// changed.
  std::map<std::pair<std::string, std::string>, model::queue_status> written_;
};

} // namespace usher::plugins
