#pragma once

#include "usher/messages/binder.hpp"
#include "usher/messages/bytes.hpp"
#include "usher/messages/cluster.hpp"
#include "usher/messages/decisions.hpp"
#include "usher/messages/election.hpp"
#include "usher/messages/picture.hpp"
#include "usher/messages/queue.hpp"
#include "usher/messages/reporter.hpp"
#include "usher/messages/scheduler.hpp"

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/meta/load_callback.hpp>
#include <caf/replies_to.hpp>
#include <caf/sec.hpp>
#include <caf/typed_actor.hpp>

/// Who accepts which message. The messages are in the other headers of this folder, which do not need CAF.
///
/// Within a process no request has a time-out: the supervisor watches every actor, and either replaces one
/// that dies or ends them all.
namespace usher::messages {

/// From an actor to itself: a time that it was waiting for has come.
struct tick {};

/// Answered once there is nothing left to do until time passes or the cluster changes.
struct await_idle {};
struct idle {};

struct subscribe;
struct follow_decisions;
struct submit_writes;
struct connect_peers;
struct shard_replaced;
struct rules_changed;
struct submit_lease_request;
struct watch_lease;
struct oversee;
struct hire;
struct hired;
struct dialled;
struct worker_joined;

using change_sink = caf::typed_actor<caf::replies_to<cluster_changes>::with<changes_applied>>;
using decision_sink = caf::typed_actor<caf::replies_to<decisions>::with<decisions_taken>>;
using writer_actor = caf::typed_actor<caf::reacts_to<writes_finished>>;

using measurable = caf::typed_actor<caf::replies_to<measure>::with<model::readings>>;
using inspectable =
  measurable::extend<caf::replies_to<check_health>::with<health>, caf::replies_to<list_pods>::with<pod_list>>;

using pictured = caf::typed_actor<caf::replies_to<take_picture>::with<picture>>;

using informer_actor = caf::typed_actor<caf::reacts_to<catch_up>>;

/// An API server, or the in-memory cluster.
using cluster_actor = informer_actor::extend<caf::reacts_to<subscribe>, caf::reacts_to<submit_writes>,
                                             caf::reacts_to<model::write_permit>>;
using memory_cluster_actor =
  cluster_actor::extend<caf::reacts_to<edit_cluster>, caf::replies_to<take_stock>::with<cluster_stock>>;

using shard_actor = measurable::extend<caf::replies_to<shard_request>::with<shard_reply>>;

/// A worker, as a leader sees it, and as its own program does. It exits once it has been shut down.
using worker_door = caf::typed_actor<caf::replies_to<hire>::with<hired>>;
using worker_actor =
  worker_door::extend_with<inspectable>::extend<caf::reacts_to<shut_down>, caf::reacts_to<tick>>;

/// How a leader reaches its workers.
using network_actor =
  caf::typed_actor<caf::replies_to<look_up>::with<addresses_found>, caf::replies_to<dial>::with<dialled>>;
using recruiter_actor = measurable::extend<caf::reacts_to<worker_report>,
                                           caf::replies_to<call_roll>::with<roll_call>, caf::reacts_to<tick>>;
using liaison_actor = caf::typed_actor<caf::reacts_to<worker_leaving>, caf::reacts_to<dismiss>>;

/// Keeps one Lease.
using lease_actor = caf::typed_actor<caf::reacts_to<submit_lease_request>, caf::reacts_to<watch_lease>>;
using lease_listener = caf::typed_actor<caf::reacts_to<lease_reply>, caf::reacts_to<lease_changed>>;
using slow_writes_sink = caf::typed_actor<caf::reacts_to<slow_writes>>;
using elector_actor =
  lease_listener::extend_with<slow_writes_sink>::extend<caf::reacts_to<contend>, caf::reacts_to<vouch>,
                                                        caf::reacts_to<resign>, caf::reacts_to<tick>>;
using leadership_sink = caf::typed_actor<caf::reacts_to<leadership>>;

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

using coordinator_actor = change_sink::extend_with<inspectable, pictured>::extend<
  caf::reacts_to<connect_peers>, caf::reacts_to<shard_replaced>, caf::reacts_to<rules_changed>,
  caf::reacts_to<start_leading>, caf::replies_to<await_lists>::with<idle>, caf::reacts_to<pods_ready>,
  caf::reacts_to<binder_news>, caf::reacts_to<evictions_ended>, caf::reacts_to<plugins::wait_signal>,
  caf::reacts_to<worker_joined>, caf::reacts_to<retire_worker>, caf::reacts_to<tick>,
  caf::reacts_to<extender_answered>, caf::reacts_to<follow_decisions>, caf::reacts_to<stop_deciding>,
  caf::replies_to<await_idle>::with<idle>>;

/// A whole scheduler, as its supervisor presents it. It exits with an error if it cannot go on.
using scheduler_actor =
  inspectable::extend_with<pictured>::extend<caf::replies_to<await_idle>::with<idle>,
                                             caf::reacts_to<shut_down>, caf::reacts_to<plugins::wait_signal>,
                                             caf::reacts_to<reconfigure>, caf::reacts_to<follow_decisions>>;

using admin_actor = caf::typed_actor<caf::reacts_to<oversee>, caf::reacts_to<process_facts>>;

/// Send every object to `sink`, and then every change.
struct subscribe {
  change_sink sink;
};

/// Report every decision from now on to `sink`, for as long as that lives.
struct follow_decisions {
  decision_sink sink;
};

/// The sender bounds how many it has outstanding.
struct submit_writes {
  std::vector<ticketed_write> writes;
  writer_actor reply_to;
};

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
struct rules_changed {
  reconfigure rules;
  std::vector<shard_actor> shards;
};

struct submit_lease_request {
  lease_request request;
  lease_listener reply_to;
};

struct watch_lease {
  lease_listener listener;
  slow_writes_sink on_slow_writes; ///< May be null.
};

struct oversee {
  inspectable scheduler;
  pictured details; ///< Null for a worker.
};

struct dialled {
  worker_door worker;
  std::string problem;      ///< If there is no worker.
  bool was_refused = false; ///< Whether one side would not have the other.
};

struct hire {
  messages::greeting greeting;
  liaison_actor liaison;
};

struct hired {
  messages::admission admission;
  std::vector<shard_actor> shards;
};

/// The shards are empty, and serve until the liaison ends.
struct worker_joined {
  worker_facts worker;
  plugins::profiles_ptr profiles; ///< Those that it was greeted with.
  std::vector<shard_actor> shards;
  liaison_actor liaison;
};

// These let CAF carry messages between processes.

template <class Inspector, portable Message>
typename Inspector::result_type inspect(Inspector& f, Message& message) {
  auto bytes = Inspector::reads_state ? to_bytes(message) : std::string{};
  return f(bytes, caf::meta::load_callback([&]() -> caf::error {
             return from_bytes(bytes, message) ? caf::error{} : caf::sec::invalid_argument;
           }));
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, hire& message) {
  return f(message.greeting, message.liaison);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, hired& message) {
  return f(message.admission, message.shards);
}

} // namespace usher::messages

// These never leave the process.
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::tick)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::await_idle)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::idle)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::stop_deciding)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::shut_down)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::subscribe)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::submit_writes)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::connect_peers)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::shard_replaced)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::cluster_changes)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::changes_applied)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::writes_finished)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::edit_cluster)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::take_stock)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::cluster_stock)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::queue_request)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::queue_reply)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::pods_ready)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::binder_orders)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::binder_news)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::reports)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::reports_taken)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::evictions_ended)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::start_leading)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::reconfigure)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::rules_changed)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::wind_down)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::catch_up)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::submit_lease_request)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::watch_lease)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::lease_reply)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::lease_changed)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::leadership)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::contend)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::resign)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::slow_writes)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::vouch)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::await_lists)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::measure)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::check_health)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::health)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::list_pods)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::pod_list)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::take_picture)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::picture)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::oversee)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::process_facts)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::worker_joined)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::retire_worker)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::dismiss)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::worker_report)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::look_up)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::addresses_found)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::dial)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::dialled)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::call_roll)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::roll_call)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::model::readings)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::model::write_permit)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::plugins::wait_signal)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::task_finished)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::extender_answered)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::follow_decisions)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::decisions)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::messages::decisions_taken)
