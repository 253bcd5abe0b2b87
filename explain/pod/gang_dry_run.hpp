#pragma once

#include "usher/explain/causes/explanation.hpp"
#include "usher/explain/pod/gang_turn.hpp"

namespace usher::explain {

/// Runs the cycle of a pod's gang on a sandbox, as the scheduler would.
class gang_dry_run {
public:
  /// `pod` is the pending version of the one that is asked about. All of these have to outlive it.
  gang_dry_run(const request& asked, model::pod_ptr pod, plugins::profiles_ptr profiles,
               scheduling::membership in, sandbox& cluster, const model::logger& log);

  const gang_explanation& story() const { return story_; }
  /// Set if the gang keeps the pod from being placed.
  const std::optional<plugins::failure>& failure() const { return failure_; }

  /// Puts the members that were decided before the story's `subject` on their nodes.
  void set_scene(scheduling::transaction& cluster) const;

  /// Changes with which the whole minimum has fitted. `models` are nodes that more could be like.
  std::vector<remedy> find_remedies(std::span<const std::string> models);

private:
  gang_turn perform(bool calls_extenders);
  void tell(gang_turn shown);
  bool is_placed();

  const request& asked_;
  model::pod_ptr pod_;
  plugins::profiles_ptr profiles_;
  scheduling::membership in_;
  sandbox& cluster_;
  const model::logger& log_;
  std::vector<model::pod_ptr> pending_;
  std::vector<plugins::binding> earlier_;
  gang_explanation story_;
  std::optional<plugins::failure> failure_;
};

} // namespace usher::explain
