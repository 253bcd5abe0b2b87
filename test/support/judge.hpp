#pragma once

#include "usher/plugins/runtime/failure.hpp"
#include "usher/plugins/runtime/plain_loop.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"

namespace usher::test {

/// Asks the plain loop about pods, on a cluster that does not change.
class judge {
public:
  /// Each pod is bound or nominated.
  explicit judge(const std::vector<model::node_ptr>& nodes, const std::vector<model::pod_ptr>& pods = {},
                 plugins::profiles_ptr profiles = profile_of(),
                 const std::vector<model::object_ptr>& objects = {});
  /// Copies what the table holds, but none of its indexes, so that all counts are made afresh.
  /// `kept` are further placeholders, each with its node.
  judge(const plugins::node_table& original, plugins::profiles_ptr profiles,
        const std::vector<std::pair<std::string, model::pod_ptr>>& kept = {});

  const plugins::node_table& table() const { return table_; }

  plugins::ranking rank(const model::pod_ptr& pod) const;

  /// The chosen node, or the message for the user.
  std::string decide(const model::pod_ptr& pod) const;

  /// The names of the nodes that fit, with spaces between them.
  std::string fitting(const model::pod_ptr& pod) const;

  /// As `node: victim victim`, or "none". The pod must fit nowhere.
  std::string preemption(const model::pod_ptr& pod) const;
  plugins::failure failure_of(const model::pod_ptr& pod) const;

  /// What Reserve holds on the chosen node. The pod must fit.
  std::vector<model::amend_object> holds_for(const model::pod_ptr& pod) const;

  /// Why the first rejected node is, or "fits".
  std::string objection(const model::pod_ptr& pod) const;

  /// One plugin's normalised score for each node that fits, by name. Empty if the plugin skips the pod.
  std::vector<plugins::points> scores(const model::pod_ptr& pod, std::string_view plugin) const;

private:
  plugins::profiles_ptr profiles_;
  plugins::node_table table_;
};

} // namespace usher::test
