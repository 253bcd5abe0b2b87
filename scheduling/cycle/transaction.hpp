#pragma once

#include "usher/plugins/runtime/binding.hpp"
#include "usher/scheduling/cycle/undo_log.hpp"

namespace usher::scheduling {

/// Tentative changes to a table, all of which can be taken back. The table must have no other change
/// meanwhile.
class transaction {
public:
  /// No node of the table has been chosen later than `last_change`.
  transaction(plugins::node_table& table, std::uint64_t last_change)
    : table_(&table), last_change_(last_change) {}
  transaction(transaction&&) = default;
  transaction& operator=(transaction&&) = delete;
  /// Takes back what is left.
  ~transaction(); // NOLINT(bugprone-exception-escape): it throws only if memory has run out.

  const plugins::node_table& nodes() const { return *table_; }

  /// The pod takes its room, its volumes and its devices.
  void assume(const plugins::binding& chosen);
  /// It counts against the pod's disruption budgets, and frees the devices that no other pod has. False if
  /// the pod is not there.
  bool evict(const model::pod_uid& pod, const plugins::node_info& from);
  /// As the claim's controller is about to.
  void deallocate(const model::object_ptr& claim);
  /// Does nothing if it has none.
  void end_nomination(const model::pod& nominee);

  /// For changes on top of its own, which are all taken back before it has another.
  transaction begin_nested() { return {*table_, last_change_}; }

  std::size_t mark() const { return undo_.mark(); }
  /// Back to how it was at that mark, down to the nodes' turns in a tie.
  void take_back(std::size_t mark = 0);

  /// What has been done to the table since the last call, for those that keep a copy of it.
  std::vector<plugins::change> take_changes() { return std::exchange(untold_, {}); }

private:
  friend class cache; // It may commit the changes.

  void apply(plugins::change what);
  void apply(plugins::change what, plugins::change undoing);
  void charge_budgets(const model::pod& victim);
  /// Takes the consumers off the claim for which `leaves` is true.
  void release(const model::object_ptr& claim,
               const std::function<bool(const model::claim_consumer&)>& leaves);
  void update_nodes();

  plugins::node_table* table_;
  std::uint64_t last_change_;
  undo_log undo_;
  std::vector<plugins::change> untold_;
};

} // namespace usher::scheduling
