#pragma once

#include "usher/model/write.hpp"

#include <unordered_map>

namespace usher::actors {

/// Sees to it that a pod's status ends up showing its last failure.
///
/// A status write names one version of the pod, so it is refused if the pod has changed meanwhile. But then
/// the watch brings that change, and the write is made again for the new version.
class condition_tracker {
public:
  /// These two return the write that is needed, if one is.
  std::optional<model::mark_unscheduled> want(const model::pod_ptr& pod, model::scheduling_failure failure,
                                              std::optional<std::string> nominated_node);
  std::optional<model::mark_unscheduled> observe(const model::pod_ptr& pod);

  void forget(const model::pod_uid& uid) { unconfirmed_.erase(uid); }

private:
  std::unordered_map<model::pod_uid, model::mark_unscheduled> unconfirmed_;
};

} // namespace usher::actors
