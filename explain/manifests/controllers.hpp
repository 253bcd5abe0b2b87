#pragma once

#include "usher/explain/manifests/admission.hpp"

/// What the controllers of workloads would do, once they have come to rest.
namespace usher::model {

inline constexpr std::size_t max_made_pods = 1'000'000;

bool is_workload_kind(std::string_view kind);

/// The cluster as a controller finds it. Its pods may be null.
struct controller_view {
  const manifests& cluster;
  std::span<const std::size_t> owned; ///< The positions of the pods that name the workload as their owner.
  std::optional<document> replaced;   ///< The workload as it was, if that is known.
  std::function<bool(const std::string& full_name)> has_pod;
  std::size_t room = 0; ///< How many more pods may be made.
};

struct reconciliation {
  workload_manifest workload;
  std::vector<std::size_t> removed; ///< Positions among the cluster's pods.
  std::vector<object_ptr> objects;  ///< To be added, unless they are there already.
};

/// Gives a workload the pods that it asks for. Those that it has are kept, unless its template has changed in
/// a way that scheduling can see.
reconciliation reconcile(const document& source, const controller_view& view,
                         const std::shared_ptr<const admission>& server);

} // namespace usher::model
