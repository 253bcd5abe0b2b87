#pragma once

#include "usher/scheduling/gangs/gang_trial.hpp"

namespace usher::scheduling {

/// The members again and again, each time without one more of the first entries of each `firstAvailable`.
/// Empty if they have no such choices.
std::vector<std::vector<model::pod_ptr>> with_later_choices(std::span<const model::pod_ptr> members,
                                                            const plugins::node_table& cluster);

/// The orders in which a gang's members are tried in one domain, each only if those before have fallen short.
/// Members that are all alike have just one. If they all do, `pack_members` searches for a packing.
///
/// 1. The gang's own, with the nominated members first.
/// 2. Only those, if they are enough. Room has been made for them, and another member may have taken it.
/// 3. From the largest, and then from the smallest.
/// 4. With later entries of `firstAvailable`, as a member's first choice may leave the others too little.
/// 5. Those first that did not fit in the best trial so far, as they may have fewer nodes to choose from.
class member_orders {
public:
  using order = std::vector<model::pod_ptr>;

  member_orders(const plugins::gang& who, const plugins::node_table& cluster);

  /// Empty beyond the last. `best` is absent for number 0 alone.
  order operator()(std::size_t number, const std::optional<gang_assignment>& best) const;
  bool are_all_alike() const { return are_all_alike_; }

private:
  void add(order members);

  std::vector<order> fixed_;
  bool are_all_alike_;
};

} // namespace usher::scheduling
