#pragma once

#include "usher/actors/settings.hpp"
#include "usher/cli/daemon/runtime.hpp"

namespace usher::cli {

/// The scheduler's own actors on a cluster in memory, in which time stands still.
class simulated_cluster {
public:
  simulated_cluster(actors::scheduler_settings settings, std::optional<actors::transport_settings> transport,
                    messages::edit_cluster objects);

  void edit(messages::edit_cluster edits);

  /// Waits until nothing more happens. Meanwhile it tells `on_progress`, if that is set, how many attempts
  /// have been made. Throws if an actor fails.
  messages::cluster_contents come_to_rest(const std::function<void(std::size_t)>& on_progress);

private:
  void await_idle(const std::function<void(std::size_t)>& on_progress);

  runtime stage_;
  messages::memory_cluster_actor cluster_;
  messages::scheduler_actor scheduler_;
  std::uint64_t deallocations_ = 0;
};

} // namespace usher::cli
