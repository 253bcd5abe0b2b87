#pragma once

#include "usher/messages/internal/interfaces.hpp"
#include "usher/test/support/deterministic_runtime.hpp"
#include "usher/test/support/dice.hpp"
#include "usher/test/support/simulation/simulation.hpp"

namespace usher::test {

/// The workers of one replica, in that replica's actor system, and a stand-in for the network between them.
class fleet {
public:
  static constexpr std::string_view name = "workers:1";

  fleet(deterministic_runtime& runtime, simulation_result& tally);
  ~fleet();

  const messages::network_actor& network() const { return network_; }

  /// Now and then a worker is listed, unlisted, started, stopped, killed, frozen or cut off.
  void afflict(dice& roll);
  /// Thaws what is frozen.
  void calm_down();

  /// For each message, before it is delivered.
  void observe(const caf::scheduled_actor& receiver, caf::mailbox_element& mail);
  bool hosts(const caf::scheduled_actor& shard) const { return owners_.contains(shard.id()); }
  bool is_frozen(const caf::scheduled_actor& actor) const;

private:
  struct member {
    messages::worker_actor process;
    messages::worker_connection_actor connection; ///< The latest that has joined.
    bool is_listed = false;
    std::optional<model::instant> frozen_at;
  };

  void start(member& each, dice& roll);
  /// The leader gives it up. What it has been asked it may still answer.
  void cut_off(member& each);

  deterministic_runtime* runtime_;
  simulation_result* tally_;
  messages::network_actor network_;
  std::array<member, 4> members_; ///< Their addresses are their positions.
  /// Of the shards that have joined: the position of the worker, and its connection actor.
  std::map<caf::actor_id, std::pair<std::size_t, caf::actor_id>> owners_;
  std::set<caf::actor_id> mourned_; ///< The actors whose death the coordinator has heard of.
  int processes_ = 0;
};

} // namespace usher::test
