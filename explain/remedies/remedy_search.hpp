#pragma once

#include "usher/explain/remedies/container_requests.hpp"
#include "usher/explain/remedies/remedy_prover.hpp"

namespace usher::explain {

struct priced_remedy {
  explain::remedy remedy;
  double cost = 0;
  std::multiset<std::string> verbs; ///< They say what sort of changes it has.
};

/// Looks for remedies that start with some given edits. On the closest node of each group it tries to remove
/// what is in the way, once by changing the pod and once by changing the cluster. If that would do harm, it
/// goes on with other pods to move, and then with the group's other nodes. A large cluster gets fewer of
/// those further tries, as each takes longer there.
class remedy_search {
public:
  /// `pending` and `containers` are about the pod with the `given` edits made. All but those have to outlive
  /// it.
  remedy_search(const explanation& pending, const container_requests& containers,
                std::vector<plugins::edit> given, remedy_prover& prover, const plugins::node_table& cluster);

  /// With only the given edits, or some of them.
  std::optional<priced_remedy> as_given();
  /// With a new node of the first shape that will do.
  std::optional<priced_remedy> with_new_node();
  /// Adds the cheapest until there are `most`, but none that is like an earlier one, or is that and more.
  void add_cheapest(std::vector<priced_remedy>& found, std::size_t most);
  /// The same with a new node and changes to the pod.
  void add_with_new_node(std::vector<priced_remedy>& found, std::size_t most);

private:
  enum class preference : std::uint8_t { change_pod, change_cluster };

  /// One line of the search, with the proposal that it has come to.
  struct branch {
    const cause* group = nullptr;
    preference prefers = preference::change_pod;
    std::size_t position = 0;        ///< 0 for the closest node, and then 1 for the first runner-up.
    std::set<model::pod_uid> spared; ///< These are not moved to make room.
    proposal proposed;
    std::size_t failures = 0;
  };

  std::vector<const cause*> nearest_groups() const;
  void open(branch next);
  void open_after(branch failed, const model::pod_ptr& homeless);
  bool propose(branch& on);
  std::optional<proposal> complete(proposal tried, plugins::obstacles in_the_way, const branch& on);
  bool add_edits(proposal& tried, const plugins::obstacles& in_the_way, const branch& on);
  const plugins::edit* choose_way(const plugins::obstacle& about, const proposal& tried, preference prefers);
  proposal without_needless_edits(proposal working);
  bool take_step();

  const explanation& pending_;
  const container_requests& containers_;
  std::vector<plugins::edit> given_;
  remedy_prover& prover_;
  const plugins::node_table& cluster_;
  std::size_t steps_left_; ///< For the tries after the first of each branch.
  std::multimap<double, branch> open_;
  std::set<std::string> refuted_;
  std::set<std::tuple<std::string, preference, std::set<model::pod_uid>>> visited_;
};

} // namespace usher::explain
