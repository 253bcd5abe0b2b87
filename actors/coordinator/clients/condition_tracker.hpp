#pragma once

#include "usher/model/write.hpp"

#include <unordered_map>

namespace usher::actors {

/// Sees to it that a pod's status ends up showing its last failure and its nomination.
///
/// A status write names one version of the pod, so it is refused if the pod has changed meanwhile. But then
/// the watch brings that change, and the write is made again for the new version.
class condition_tracker {
public:
  /// These two return the write that is needed, if one is. What is absent stays as it is.
  std::optional<model::mark_unscheduled> want(const model::pod_ptr& pod,
                                              std::optional<model::scheduling_failure> failure,
                                              std::optional<std::string> nominated_node);
  std::optional<model::mark_unscheduled> observe(const model::pod_ptr& pod);

  /// Returns whether a write may still be waiting.
  bool forget(const model::pod_uid& uid) { return unconfirmed_.erase(uid) > 0; }

  /// Whether the pod's status has yet to show a nomination that was made or ended here.
  bool is_nomination_under_way(const model::pod_uid& uid) const;
  bool empty() const { return unconfirmed_.empty(); }

private:
  struct wish {
    std::optional<model::scheduling_failure> failure;
    std::optional<std::string> nominated_node;

    /// Nothing if the pod shows it.
    std::optional<model::mark_unscheduled> write_for(const model::pod_ptr& pod) const;
  };

  std::unordered_map<model::pod_uid, wish> unconfirmed_;
};

} // namespace usher::actors
