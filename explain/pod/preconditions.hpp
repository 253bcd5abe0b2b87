#pragma once

#include "usher/explain/causes/explanation.hpp"

namespace usher::explain {

/// What keeps a pod from ever reaching a profile: the API server does not create it, or no profile has its
/// `schedulerName`. The pod is judged as if that were mended, and the mending is then put before the rest.
class preconditions {
public:
  preconditions(const request& asked, const model::pod_ptr& pod, const plugins::profile_set& profiles);

  bool are_met() const { return obstacles_.empty(); }
  /// With the name of the profile that was likely meant, or else of the default one.
  const model::pod_ptr& pod() const { return pod_; }
  const plugins::obstacles& obstacles() const { return obstacles_; }

  /// For an explanation of `pod` that has these obstacles among the general ones.
  void put_first(explanation& judged) const;

private:
  model::pod_ptr pod_;
  plugins::obstacles obstacles_;
  std::vector<std::string> ways_to_create_; ///< Any one will do.
  std::string renaming_;                    ///< Empty if the `schedulerName` is right.
};

} // namespace usher::explain
