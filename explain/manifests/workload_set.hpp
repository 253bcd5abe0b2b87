#pragma once

#include "usher/explain/manifests/admission.hpp"

#include <unordered_map>

namespace usher::model {

pod_origin::owner owner_of(const field& object);

/// The workloads of a cluster that is being read, and which pods are theirs.
class workload_set {
public:
  /// What it needs of the cluster's builder.
  struct host {
    manifests& cluster; ///< A pod that is gone is null there, until `arrange_pods`.
    std::unordered_map<std::string, std::size_t>& pod_names;
    std::function<void(std::vector<object_ptr>)> put_if_new;
    std::function<void(std::string_view caveat, const document& example)> warn;
  };

  /// Its pods are to come before the one at `position`.
  void add(const document& source, role as, std::size_t position);
  void add_pod(const field& source, const pod& decoded, std::size_t position);

  /// Returns the pods that it has removed.
  std::vector<pod_ptr> expand(const host& into, const std::shared_ptr<const admission>& server);
  /// Each workload's pods take its place in the input, and the pods that are gone leave theirs.
  void arrange_pods(manifests& cluster) const;

private:
  struct entry {
    document source;
    role as = role::state;
    std::pair<std::size_t, std::size_t> place; ///< Among the pods, and then `added_`. No two are alike.
    std::optional<document> replaced;          ///< The version that it is applied over.
  };

  std::span<const std::size_t> pods_of(const document& workload) const;
  void leave_running(const entry& workload, const host& into,
                     const std::shared_ptr<const admission>& server) const;

  std::vector<entry> all_;
  std::size_t added_ = 0; ///< Unlike the size of `all_`, it also counts those that replace another.
  std::unordered_map<std::string, std::size_t> by_name_; ///< As in `Deployment default/web`.
  std::unordered_map<std::string, std::vector<std::size_t>> pods_by_owner_;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t>
    expanded_; ///< Among `manifests::workloads`, by place.
};

} // namespace usher::model
