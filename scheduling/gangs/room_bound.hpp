#pragma once

#include "usher/plugins/node_resources/fit.hpp"
#include "usher/scheduling/gangs/gang_trial.hpp"

/// What can be said of a gang's domains without a trial. The table has none of the pending members.
namespace usher::scheduling {

/// The most members that any trial could assign in a domain, going by their requests and by the filters that
/// read only a pod and a Node. With `evicts`, the pods that the gang outranks count as gone, and all pods
/// if a preemption policy governs it.
class room_bound {
public:
  room_bound(const gang_setting& setting, const plugins::node_table& cluster);

  std::size_t in(const plugins::domain& where, bool evicts) const;
  /// Those that filter by requests.
  plugins::plugin_set resource_plugins() const { return resource_plugins_; }

private:
  bool admits(const plugins::node_info& node) const;

  const gang_setting* setting_;
  const plugins::node_table* cluster_;
  std::vector<const plugins::filter_plugin*> common_rules_; ///< Those that read the same of every member.
  const plugins::node_resources_fit* fit_ = nullptr;        ///< Null if the profile does not filter by it.
  model::resource_list least_;                              ///< No member requests less of anything.
  plugins::state fit_note_;
  plugins::plugin_set resource_plugins_ = 0;
  std::int32_t rank_;
};

/// The weighted sum of the normalised scores for each. Throws a plugin_fault.
std::vector<std::int64_t> score_proposals(const plugins::profile& profile,
                                          std::span<const plugins::proposal> all,
                                          const plugins::node_table& cluster);

} // namespace usher::scheduling
