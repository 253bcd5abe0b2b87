#pragma once

#include "usher/explain/controllers/pod_control.hpp"

namespace usher::model {

/// A workload's pods that have come from one template.
struct revision {
  std::string hash;
  std::vector<pod_id> pods;
  spec_ptr made_by;         ///< Null if that is not known.
  std::size_t replicas = 0; ///< That its ReplicaSet asks for.
  bool is_current = false;  ///< The template that is applied would make the same pods.
};

/// What a controller starts from.
struct workload_history {
  spec_ptr spec;   ///< Null if only its pods are known.
  spec_ptr former; ///< What `spec` is applied over, if that is known.
  /// False if it is not applied. It then only replaces the pods that it loses, and begins no rollout.
  bool is_applied = false;
  std::vector<revision> revisions; ///< The oldest first. Pods that are gone have yet to be replaced.

  /// Sorts the pods into revisions.
  workload_history(const pod_control& control, const spec_ptr& applied, spec_ptr before,
                   std::span<const pod_id> pods);

  std::size_t pod_count() const;
  /// Its `replicas`, or else as many as it had.
  std::size_t replicas() const;
  /// Makes pods of that revision, or else of the current one. It expects a webhook that the old pods show.
  pod_template template_of(const pod_control& control, const revision* older = nullptr) const;
  /// Whether they show one.
  bool has_injected_containers(const pod_control& control) const;
};

} // namespace usher::model
