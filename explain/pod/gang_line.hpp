#pragma once

#include "usher/explain/causes/explanation.hpp"
#include "usher/explain/pod/gang_turn.hpp"

#include <unordered_set>

namespace usher::explain {

/// The gangs that wait for room when the pod that is asked about has its turn. A gang counts if a scheduler
/// has turned it away, if it outranks the pod, or if it comes before the pod among the `others`.
class gang_line {
public:
  gang_line(const request& asked, plugins::profiles_ptr profiles, sandbox& cluster);

  /// Puts the reservations in the sandbox that a scheduler would have, but for those of lost members, which
  /// only it knows of.
  void reserve_room();
  /// Adds the gang's place, and the nodes that are kept for it.
  void add_to(gang_explanation& story, const model::object_key& group) const;

private:
  struct waiting_gang {
    scheduling::membership in;
    std::vector<model::pod_ptr> pending;
  };

  void find_waiting();
  void reserve_min_resources();
  /// Returns whether it waits.
  bool reserve_if_blocked(const waiting_gang& gang);
  void put(const std::map<std::string, model::pod_ptr>& placeholders);

  const request& asked_;
  plugins::profiles_ptr profiles_;
  sandbox& cluster_;
  std::vector<waiting_gang> line_;
  std::unordered_set<model::object_key> hopeless_;
};

} // namespace usher::explain
