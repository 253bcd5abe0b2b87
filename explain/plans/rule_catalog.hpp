#pragma once

#include "usher/plugins/runtime/profile.hpp"
#include "usher/scheduling/moves/pod_rule.hpp"

#include <deque>

namespace usher::explain {

using pod_index = std::uint32_t;

/// The distinct rules about other pods that placed pods and their templates carry, and whom each concerns.
/// The default spread constraints count only if the profile has its own.
class rule_catalog {
public:
  /// What replicas have in common.
  struct pod_rules {
    std::vector<scheduling::rule_ptr> carried;
    std::vector<scheduling::rule_ptr> all; ///< Those, and the ones that count the pod or its replacement.
    std::vector<pod_index> pods;

    bool carries(const scheduling::pod_rule& rule) const;
  };

  struct entry {
    scheduling::rule_ptr rule;
    std::vector<const pod_rules*> concerned;
  };

  /// Both have to outlive it.
  rule_catalog(const plugins::profile_set& profiles, const plugins::node_table& cluster)
    : profiles_(profiles), cluster_(cluster) {}

  /// The result is whole after `finish`.
  const pod_rules* add(pod_index index, const model::pod_ptr& pod, const model::pod& replacement);
  void finish();

  const std::deque<entry>& entries() const { return entries_; }

private:
  struct sort_of_pod {
    pod_rules rules;
    model::pod_ptr example;
    model::pod_ptr relabelled; ///< Its replacement, if that has other labels.
  };

  void add_constraints(const model::pod& pod, pod_rules& into);
  void add_terms(const model::pod& pod, pod_rules& into);
  void add_rule(scheduling::pod_rule rule, pod_rules& into);

  const plugins::profile_set& profiles_;
  const plugins::node_table& cluster_;
  std::deque<sort_of_pod> sorts_;
  boost::unordered_flat_map<std::uint64_t, sort_of_pod*> sorts_by_hash_;
  std::deque<entry> entries_;
  boost::unordered_flat_map<std::uint64_t, entry*> entries_by_hash_;
};

} // namespace usher::explain
