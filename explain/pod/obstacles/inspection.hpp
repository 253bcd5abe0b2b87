#pragma once

#include "usher/explain/pod/obstacles/obstacle.hpp"

#include <map>

namespace usher::explain {

/// Why a pending pod gets no attempt, or nothing if it does get one.
std::optional<std::string> why_not_queued(const plugins::profile_set& profiles, const model::pod& pod,
                                          const plugins::object_table& objects);

/// Asks every rule about a pod, where the scheduler stops at the first that says no. The cluster must not
/// change while it lives.
class inspection {
public:
  inspection(const plugins::profile& profile, model::pod_ptr pod, const plugins::node_table& cluster);

  /// What keeps the pod off every node, at PreEnqueue and PreFilter.
  const obstacles& general() const { return general_; }
  /// What else keeps it off this one.
  obstacles on(const plugins::node_info& node);

private:
  void add_refusal(plugins::plugin_id plugin, const plugins::verdict& answer);
  obstacles describe(plugins::plugin_id plugin, const plugins::node_info& node,
                     const plugins::verdict& answer);
  void add(obstacles found, plugins::plugin_id plugin, const plugins::verdict& answer, obstacles& into) const;

  const plugins::profile& profile_;
  const plugins::node_table& cluster_;
  plugins::attempt attempt_;
  std::vector<plugins::active_plugin> filters_;
  std::map<plugins::plugin_id, std::vector<std::string>> only_nodes_; ///< Each is sorted.
  std::map<plugins::plugin_id, describer> describers_;
  obstacles general_;
};

} // namespace usher::explain
