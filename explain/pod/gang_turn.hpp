#pragma once

#include "usher/explain/sandbox/sandbox.hpp"
#include "usher/scheduling/gangs/gang_cycle.hpp"

namespace usher::explain {

/// One turn of a gang on a sandbox, as the scheduler would run it. It leaves the sandbox as it was.
struct gang_turn {
  struct options {
    bool calls_extenders = false;
    bool uses_engine = false; ///< See `request::uses_engine`.
    bool runs_cycle = true;   ///< Otherwise it goes only as far as the `setting` and the `domains`.
    model::logger log;
  };

  /// `member` has a profile, and is among the gang's `pending` pods.
  static gang_turn of(const model::pod& member, const std::vector<model::pod_ptr>& pending,
                      scheduling::membership in, const plugins::profiles_ptr& profiles, sandbox& cluster,
                      const options& how);

  scheduling::course course;
  /// These three are set if the course is to go together.
  std::optional<scheduling::gang_setting> setting;
  std::vector<plugins::domain> domains;
  scheduling::gang_outcome outcome;
};

} // namespace usher::explain
