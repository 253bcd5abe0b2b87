#pragma once

#include "usher/actors/run_policy.hpp"
#include "usher/config/profiles.hpp"
#include "usher/messages/scheduler.hpp"
#include "usher/model/base/logger.hpp"
#include "usher/scheduling/engine/engine_settings.hpp"

namespace usher::actors {

using namespace std::chrono_literals;

using scheduling::engine_settings;

struct shard_settings {
  plugins::profiles_ptr profiles;
  engine_settings engine;
  std::size_t index = 0; ///< Its name in the metrics.
  bool has_own_thread = false;
  model::logger log;
};

struct worker_settings {
  std::string identity; ///< Of this process alone.
  config::registry_source plugins;
  std::size_t shards = 1; ///< For each leader.
  bool has_shard_threads = false;
  engine_settings engine;
  model::logger log;
};

using messages::queue_settings;

struct election_settings {
  std::string identity; ///< Of this process alone.
  config::leader_election times;
  bool delays_cache = false; ///< Whether a standby leaves the cluster unread.
  /// For the elector, so that a slow handler on the actor system's threads does not cost the Lease.
  bool has_own_thread = false;

  std::string full_name() const { return times.resource_namespace + '/' + times.resource_name; }
};

struct scheduler_settings {
  plugins::profiles_ptr profiles;
  std::size_t shards = 1;
  /// If set, `shards` is only the limit, and the coordinator uses as many as the work is worth.
  bool adapts_shards = false;
  /// Whether each shard but the first runs on a thread of its own, rather than on the actor system's.
  bool has_shard_threads = false;
  engine_settings engine;
  queue_settings queue;
  /// How many bindings may be ready or in flight. No pod is decided while the window is full.
  std::size_t bind_window = 128;
  run_policy policy;
  /// Without it, the scheduler leads from the start.
  std::optional<election_settings> election;
  /// Where to look for workers, each as HOST:PORT. While there is one, it has the nodes in place of `shards`.
  std::vector<std::string> workers;
  std::string identity; ///< Of this process alone, for the workers.
  model::logger log;
  /// Whether each plan of moves is made on a thread of its own. If not, scheduling may wait for it.
  bool has_planner_thread = true;
  /// Where the moves under way are kept for the next leader, if a profile has Rebalancing.
  model::config_map_name move_store;
};

/// What a configuration says of the profiles, the extenders and the queue, with one shard and no election.
/// `more_plugins` join the built-in ones. Throws an input_error.
scheduler_settings settings_for(const config::configuration& config,
                                const plugins::registry& more_plugins = {},
                                const plugins::features& enabled = {}, const model::logger& log = {});

/// Throws an input_error if `next` reads a part of objects that is not being kept for `running`.
void check_decoding(const model::decode_options& running, const plugins::profile_set& next);

} // namespace usher::actors
