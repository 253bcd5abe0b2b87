#pragma once

#include "usher/actors/settings.hpp"
#include "usher/cli/commands/progress_bar.hpp"
#include "usher/cli/daemon/runtime.hpp"
#include "usher/explain/state/cluster_edit.hpp"
#include "usher/plugins/framework/object_table.hpp"

#include <map>

namespace usher::cli {

/// The scheduler's own actors on a cluster in memory, in which time stands still. A pod that names another
/// scheduler is placed by the default profile.
class simulated_cluster final : public model::scheduler_link {
public:
  simulated_cluster(actors::scheduler_settings settings, std::optional<actors::transport_settings> transport);

  /// Throws if an actor fails.
  model::scheduler_writes settle(model::cluster_edit edit) override;

  void wipe_progress() { progress_.wipe(); }

  /// Why a pod that is pending has no node.
  std::string message_of(const model::pod& pod) const;
  /// Which other schedulers the default profile has stood in for. Nothing if none.
  std::optional<std::string> note() const;

private:
  void stand_in_for_others(std::vector<model::pod_ptr>& pods);
  void restore_scheduler_names(std::vector<model::pod_ptr>& pods) const;
  const plugins::profile& default_profile() const;
  /// Returns whether devices have been given up, which may wake a pod after the scheduler has come to rest.
  bool take_writes(model::scheduler_writes& into);
  void await_idle();

  actors::scheduler_settings settings_;
  std::optional<actors::transport_settings> transport_;
  std::unique_ptr<runtime> stage_; ///< Its threads start with the first edit, once the pods have been made.
  messages::memory_cluster_actor cluster_;
  messages::scheduler_actor scheduler_; ///< Null until the first edit is in.
  std::uint64_t deallocations_ = 0;
  plugins::object_table queue_objects_;
  std::map<std::string, std::string> other_schedulers_; ///< By the pod's full name.
  progress_bar progress_;
  std::size_t waiting_ = 0; ///< How many pending pods have been sent.
};

} // namespace usher::cli
