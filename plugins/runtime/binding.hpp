#pragma once

#include "usher/plugins/runtime/failure.hpp"

namespace usher::plugins {

struct plugin_wait {
  plugin_id plugin = 0;
  model::duration limit{};
  std::string timeout_error;
  plugins::task task; ///< Null once it has been started.

  /// Nothing if the step does not wait.
  static std::optional<plugin_wait> of(plugin_id plugin, step& answer, model::duration longest);
};

struct plugin_holds {
  plugin_id plugin = 0;
  std::vector<model::amend_object> amendments;
};

/// A pod on its way to the node that was chosen for it.
struct binding {
  attempt_ptr attempt;
  std::string node;
  plugin_states choices;
  plugin_states reserved;
  std::vector<plugin_wait> waits; ///< Those that Permit began.
  /// The binding ends under this one, even if the configuration changes.
  std::shared_ptr<const plugins::profile> profile;
  std::vector<plugin_holds> holds; ///< None is empty.

  const model::pod& pod() const { return *attempt->pod; }
  placement seen_by(plugin_id plugin) const;
  /// Whether the pod's `nominatedNodeName` is to name the node meanwhile, as Permit or PreBind will take
  /// time.
  bool needs_nomination() const;
  /// What stays with the pod on its node.
  std::vector<reservation> reservations() const;
};

/// Runs Reserve and then Permit, and adds what they ask for to `asked`. After a failure, call `unreserve`.
std::optional<failure> reserve_and_permit(binding& chosen, const node_table& cluster, effects& asked,
                                          stopwatch& timer);

effects unreserve(const binding& chosen);

} // namespace usher::plugins
