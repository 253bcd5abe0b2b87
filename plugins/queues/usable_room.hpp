#pragma once

#include "usher/plugins/devices/device_counts.hpp"
#include "usher/plugins/queues/amounts.hpp"

#include <set>

namespace usher::plugins {

/// The room that queues share. A node counts with what the pods outside all queues leave of it. If it is
/// cordoned, or has a taint that no pod of a queue tolerates, it counts only with what queues use of it
/// already.
class usable_room {
public:
  void note_node(row_id row) { stale_rows_.insert(row); }
  void note_pod(row_id row, const model::pod& placed, int sign);
  /// For each pod of a queue, pending or placed, as it comes and goes.
  void note_tolerations(const model::pod& pod, int sign);
  void note_devices(const object_change& what);

  bool is_stale() const {
    return is_all_stale_ || has_other_tolerations_ || !stale_rows_.empty() || !stale_nodes_.empty();
  }
  /// Returns whether `total` has changed.
  bool refresh(const node_table& cluster, cel::dialect spoken, resource_numbers& numbers);

  /// What a pod counts as in a queue: its requests, and its devices under `deviceclass/`. A request for all
  /// devices counts as the most that a node has, until it is allocated. `is_provisional` says whether a
  /// change to a claim or a node may alter the result.
  amounts charge_of(const model::pod& pod, const node_table& cluster, resource_numbers& numbers,
                    bool* is_provisional = nullptr) const;
  /// Whether it is more of something than any node offers, although some offer that.
  bool exceeds_every_node(const model::resource_list& request, resource_numbers& numbers) const;

  const amounts& largest() const { return largest_; }
  const amounts& total() const { return total_; }
  /// All that the nodes offer which are not cordoned. A group with no pods yet may turn out to tolerate them.
  const amounts& offered() const { return offered_; }
  /// Whether a pod outside all queues is on a node, and is below this priority.
  bool has_outsider_below(std::int32_t priority) const {
    return !outsiders_.empty() && outsiders_.begin()->first < priority;
  }

private:
  struct node_share {
    bool is_usable = false;
    amounts total;
    amounts offered;
  };

  bool is_usable(const model::node& node) const;
  node_share measure(const node_info& row, const node_table& cluster, cel::dialect spoken,
                     resource_numbers& numbers);

  std::vector<node_share> rows_;
  std::set<row_id> stale_rows_;
  std::set<std::string> stale_nodes_;
  bool is_all_stale_ = false;
  /// Each list that some pod of a queue has, with how many do.
  std::vector<std::pair<model::interned_list<model::toleration>, std::size_t>> tolerations_;
  bool has_other_tolerations_ = false;
  std::map<std::int32_t, std::size_t> outsiders_; ///< By priority.
  selector_cache selectors_;
  amounts total_;
  amounts offered_;
  amounts largest_; ///< Of each resource, the most that one node offers.
};

} // namespace usher::plugins
