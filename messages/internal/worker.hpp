#pragma once

#include "usher/messages/election.hpp"
#include "usher/scheduling/engine/worker_facts.hpp"

/// Between a leader and the workers that host its shards.
///
/// The leader's worker manager finds addresses, and starts a connection actor for each. That actor sends its
/// worker a `hello`, gets new, empty shards, and passes them to the coordinator. The shards last as long as
/// the connection actor does: each side watches the other, a broken or silent connection counts as a death,
/// and nothing is ever resumed.
///
/// So a shard has either had every change of its epoch, or is out of use for good.
namespace usher::messages {

// -- Between the processes ----------------------------------------------------------------------------------

struct hello {
  leader_term term;
  std::string leader;              ///< Of its process alone.
  std::string address;             ///< Where it found the worker.
  std::string serialized_profiles; ///< Of its profiles.
};

struct hello_reply {
  enum class result : std::uint8_t {
    welcome,
    repeated, ///< It already serves this leader, under another address.
    deposed,
    incompatible,
    unavailable,
  };

  hello_reply::result outcome = result::welcome;
  std::string reason; ///< Unless it is welcome.
  std::string worker; ///< Of its process alone.
};

/// Move the nodes elsewhere, and then let the worker go.
struct worker_leaving {};

// -- Within the leader --------------------------------------------------------------------------------------

struct retire_worker {
  scheduling::worker_id id = 0;
};

enum class worker_status : std::uint8_t { connecting, serving, unreachable, refused, duplicate, stuck, gone };

/// The coordinator has no more use for the worker.
struct detach {
  worker_status status = worker_status::gone;
  std::string reason; ///< Empty if it has handed its nodes over.
};

/// From a connection actor. Any status but `serving` is its last word.
struct worker_report {
  std::string address;
  worker_status status = worker_status::gone;
  std::string reason;
};

struct look_up {
  std::string name; ///< HOST:PORT
};

struct addresses_found {
  std::string name;
  std::vector<std::string> addresses; ///< Each is IP:PORT.
  std::string problem;                ///< If it is not known which addresses the name has.
};

struct dial {
  std::string address;
};

/// Answered once every name has a worker and each address has been tried, or after a few seconds.
struct await_workers {};

struct workers_found {
  std::string problem; ///< Why some name has no worker.
};

} // namespace usher::messages
