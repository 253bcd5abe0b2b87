#pragma once

#include "usher/plugins/devices/device_counts.hpp"
#include "usher/plugins/queues/resource_numbers.hpp"

#include <set>

namespace usher::plugins {

/// The room that queues share. A node counts with what the pods outside all queues leave of it. If it is
/// cordoned, or has a taint that no pod of a queue tolerates, it counts only with what queues use of it
/// already.
class usable_room {
public:
  /// What a `refresh` has found changed.
  struct news {
    bool total = false;
    bool largest = false;      ///< The most that one node offers of some resource.
    std::vector<row_id> nodes; ///< Those whose Node or devices have. Sorted.
  };

  void note_node(row_id row) { mark_stale(row).has_new_node = true; }
  void note_pod(row_id row, const model::pod& placed, int sign);
  /// For each shape of pod in a queue, pending or placed, as it comes and goes.
  void note_tolerations(const model::pod& pod, int sign);
  void note_devices(const object_change& what);

  bool is_stale() const {
    return is_all_stale_ || has_other_tolerations_ || !stale_rows_.empty() || !stale_nodes_.empty();
  }
  news refresh(const node_table& cluster, cel::dialect spoken, resource_numbers& numbers);

  /// What one choice in a claim counts as. A request for all devices counts as the most that a node has,
  /// until it is allocated.
  amounts devices_for(const model::device_demand& demand, const model::resource_claim& claim,
                      resource_numbers& numbers) const;
  /// Whether the node offers so much, of all that some node offers. A cordoned one offers nothing.
  bool is_large_enough(row_id row, const amounts& request) const;
  /// Whether it is more of something than any node offers. A class of devices that no node has is left out,
  /// as those may be attached over a network.
  bool exceeds_every_node(const amounts& request, const resource_numbers& numbers) const;

  const amounts& total() const { return total_; }
  /// All that the nodes offer which are not cordoned. A group with no pods yet may turn out to tolerate them.
  const amounts& offered() const { return offered_; }
  /// Whether a pod outside all queues is on a node, and is below this priority.
  bool has_outsider_below(std::int32_t priority) const {
    return !outsiders_.empty() && outsiders_.begin()->first < priority;
  }

private:
  struct node_share {
    amounts total;
    amounts offered;
  };

  /// Apart from the sums, as each placement reads one.
  struct row_state {
    bool is_usable = false;
    bool is_stale = false;
    bool has_new_node = false;
  };

  row_state& mark_stale(row_id row);
  amounts use_on(const node_info& row, bool of_queues, const node_table& cluster,
                 resource_numbers& numbers) const;
  bool is_usable(const model::node& node) const;
  node_share measure(const node_info& row, const node_table& cluster, cel::dialect spoken,
                     resource_numbers& numbers);

  std::vector<node_share> rows_;
  std::vector<row_state> states_;
  std::vector<row_id> stale_rows_;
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
