#pragma once

#include "usher/messages/interfaces.hpp"
#include "usher/messages/internal/binder.hpp"
#include "usher/messages/internal/bytes.hpp"
#include "usher/messages/internal/control.hpp"
#include "usher/messages/internal/planner.hpp"
#include "usher/messages/internal/queue.hpp"
#include "usher/messages/internal/reporter.hpp"
#include "usher/messages/internal/snapshot.hpp"

#include <caf/meta/load_callback.hpp>
#include <caf/sec.hpp>

/// A scheduler's own actors, and which messages each accepts. No host sends these.
namespace usher::messages {

struct connect_peers;
struct shard_replaced;
struct config_changed;
struct oversee;
struct attach;
struct attached;
struct worker_joined;

using shard_actor =
  measurable::extend<caf::replies_to<scheduling::shard_request>::with<scheduling::shard_reply>>;

/// A worker, as a leader sees it, and as its own program does. It exits once it has been shut down.
using worker_endpoint = caf::typed_actor<caf::replies_to<attach>::with<attached>>;
using worker_actor =
  worker_endpoint::extend_with<inspectable>::extend<caf::reacts_to<shut_down>, caf::reacts_to<tick>>;

using worker_manager_actor =
  measurable::extend<caf::reacts_to<worker_report>, caf::replies_to<await_workers>::with<workers_found>,
                     caf::reacts_to<tick>>;
using worker_connection_actor = caf::typed_actor<caf::reacts_to<worker_leaving>, caf::reacts_to<detach>>;

using queue_actor =
  measurable::extend<caf::replies_to<queue_request>::with<queue_reply>, caf::reacts_to<tick>>;

using binder_actor =
  writer_actor::extend_with<measurable>::extend<caf::reacts_to<binder_orders>, caf::reacts_to<task_finished>,
                                                caf::reacts_to<model::write_permit>,
                                                caf::replies_to<wind_down>::with<idle>, caf::reacts_to<tick>>;

using reporter_actor =
  writer_actor::extend_with<measurable>::extend<caf::replies_to<reports>::with<reports_taken>,
                                                caf::replies_to<await_idle>::with<idle>,
                                                caf::reacts_to<tick>>;

using coordinator_actor = change_sink::extend_with<inspectable, snapshot_source, kinds_source>::extend<
  caf::reacts_to<connect_peers>, caf::reacts_to<shard_replaced>, caf::reacts_to<config_changed>,
  caf::reacts_to<start_leading>, caf::replies_to<await_lists>::with<idle>, caf::reacts_to<pods_ready>,
  caf::reacts_to<binder_news>, caf::reacts_to<evictions_ended>, caf::reacts_to<plugins::wait_signal>,
  caf::reacts_to<worker_joined>, caf::reacts_to<retire_worker>, caf::reacts_to<tick>,
  caf::reacts_to<extender_answered>, caf::reacts_to<follow_decisions>, caf::reacts_to<stop_deciding>,
  caf::replies_to<prepare_handover>::with<resign>, caf::reacts_to<plugins::activation>,
  caf::replies_to<await_idle>::with<idle>, caf::reacts_to<plan_made>>;

using admin_actor = caf::typed_actor<caf::reacts_to<oversee>, caf::reacts_to<process_facts>>;

/// The coordinator's first message.
struct connect_peers {
  queue_actor queue;
  binder_actor binder;
  reporter_actor reporter;
  std::vector<shard_actor> shards;
};

/// The new shard is empty, and has to be rebuilt.
struct shard_replaced {
  std::size_t index = 0;
  shard_actor shard;
};

/// The shards are new and empty, and have the new profiles.
struct config_changed {
  reconfigure config;
  std::vector<shard_actor> shards;
};

struct oversee {
  inspectable scheduler;
  snapshot_source details; ///< Null for a worker.
};

struct dialled {
  worker_endpoint worker;
  std::string problem;      ///< If there is no worker.
  bool was_refused = false; ///< Whether one side would not have the other.
};

struct attach {
  messages::hello hello;
  worker_connection_actor connection;
};

struct attached {
  messages::hello_reply hello_reply;
  std::vector<shard_actor> shards;
};

/// The shards are empty, and serve until the connection actor ends.
struct worker_joined {
  scheduling::worker_facts worker;
  plugins::profiles_ptr profiles; ///< Those that its hello named.
  std::vector<shard_actor> shards;
  worker_connection_actor connection;
};

// These let CAF carry messages between processes.

template <class Inspector, portable Message>
typename Inspector::result_type inspect(Inspector& f, Message& message) {
  auto bytes = Inspector::reads_state ? messages::to_bytes(message) : std::string{};
  return f(bytes, caf::meta::load_callback([&]() -> caf::error {
             return from_bytes(bytes, message) ? caf::error{} : caf::sec::invalid_argument;
           }));
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, attach& message) {
  return f(message.hello, message.connection);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, attached& message) {
  return f(message.hello_reply, message.shards);
}

} // namespace usher::messages

namespace usher::scheduling {

using messages::inspect; // CAF looks for it beside the shards' requests and replies.

} // namespace usher::scheduling

// These never leave the process.
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::stop_deciding)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::prepare_handover)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::connect_peers)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::shard_replaced)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::queue_request)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::queue_reply)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::pods_ready)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::binder_orders)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::binder_news)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::reports)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::reports_taken)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::evictions_ended)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::start_leading)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::config_changed)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::wind_down)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::await_lists)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::take_snapshot)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::snapshot)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::oversee)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::process_facts)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::worker_joined)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::retire_worker)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::detach)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::worker_report)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::look_up)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::addresses_found)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::dial)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::dialled)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::await_workers)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::workers_found)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::plan_made)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::task_finished)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::extender_answered)
