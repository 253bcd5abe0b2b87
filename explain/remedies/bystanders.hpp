#pragma once

#include "usher/explain/remedies/edit_record.hpp"
#include "usher/plugins/runtime/profile.hpp"

namespace usher::explain {

/// Finds out whether a remedy leaves some other pod where its own rules would not let it be.
class bystanders {
public:
  /// A filter that rejects a pod on the node that it is on, or is nominated to.
  struct breach {
    model::pod_ptr pod;
    std::string node;
    std::string reason;
    bool operator==(const breach&) const = default;
  };

  /// `fallback` judges the pods of other schedulers. Both have to outlive it.
  bystanders(const plugins::profile_set& profiles, const plugins::profile& fallback,
             const plugins::node_table& cluster);

  /// Among the pods that the changes may concern, on the cluster as it is after them. `subject` is among
  /// those that are `placed`. Unless it `minds_spread`, no spread constraint is a reason to look at a pod.
  std::vector<breach> breaches_after(const edit_record& changes, const model::pod& subject, bool minds_spread,
                                     const plugins::node_table& cluster) const;
  /// Whether this cluster has all of them too.
  bool has_all(std::span<const breach> found, const plugins::node_table& cluster) const;

private:
  std::vector<breach> breaches_of(const model::pod_ptr& pod, const std::string& node,
                                  const plugins::node_table& cluster) const;

  const plugins::profile_set& profiles_;
  const plugins::profile& fallback_;
  plugins::pod_places related_; ///< The placed pods with a hard rule about other pods.
};

/// Whether the changes take the last node that it selects from one of the `pending`, or move the volume of a
/// claim that another pod is using.
bool takes_from_others(const edit_record& changes, const model::pod& subject,
                       std::span<const model::pod_ptr> pending, const plugins::node_table& cluster);

} // namespace usher::explain
