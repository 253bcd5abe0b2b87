#pragma once

#include "usher/actors/settings.hpp"
#include "usher/messages/internal/interfaces.hpp"
#include "usher/test/support/deterministic_runtime.hpp"
#include "usher/test/support/simulation/fleet.hpp"
#include "usher/test/support/simulation/protocol_checker.hpp"
#include "usher/test/support/simulation/simulation.hpp"

#include <deque>

namespace usher::test {

/// One scheduler's process, with a clock of its own. In place of the API client it has queues, which the
/// simulation empties as it pleases.
class replica {
public:
  using history = std::vector<model::object_update>;
  /// Nodes, pods and the rest, as in an object_update.
  static constexpr std::size_t watches = std::variant_size_v<model::object_update>;

  struct unsent_write {
    messages::ticketed_write each;
    messages::writer_actor writer;
  };

  /// `changes` has every change that the cluster has had, and grows.
  replica(actors::scheduler_settings settings, const history& changes, model::duration clock_offset,
          flaw planted, simulation_result& tally);
  ~replica();

  /// Delivers one message, and checks what can be checked. False if there is none.
  bool step(std::size_t position);
  /// Passes on up to `most` changes, if that watch may. False if it has nothing to pass on.
  bool watch(std::size_t which, std::size_t most);
  /// As an informer does, without which a kind is never stale.
  void report_current(model::resource kind);
  void answer(const unsent_write& write, model::write_result result);
  void answer(messages::lease_reply reply);
  void nudge(const std::string& holder);

  void pass(model::duration span) { runtime_.actors.advance_time(span); }
  model::instant now() const { return runtime_.actors.clock().now(); }
  fleet& workers() { return workers_; }
  void reconfigure(plugins::profiles_ptr profiles);
  void shut_down();
  void make_throw(std::size_t position);
  /// Runs until it has answered.
  model::readings measure();
  /// Likewise. It gives the placeholders of its reservations, each with its node.
  std::vector<std::pair<std::string, model::pod_ptr>> placeholders();

  bool may_write() const { return permit.allows(false, now()); }
  bool has_unsent_bind() const;
  /// How much of the history its watch of pods has passed on.
  std::size_t pods_seen() const { return watches_[1].passed; }
  bool has_ended() const { return has_ended_; }
  bool is_stopping() const { return is_stopping_; }
  /// It leads, has seen every change, and has nothing under way but timers.
  bool is_at_rest() const;

  std::deque<unsent_write> unsent;
  std::optional<messages::lease_request> lease_request;
  model::write_permit permit;
  protocol_checker checker;

private:
  struct watch_state {
    std::size_t passed = 0;
    std::optional<std::size_t> list_ends_at;
    bool is_awaiting = false;
  };

  void list_again();
  void accept(const messages::submit_writes& request);
  void observe(const caf::scheduled_actor& receiver, caf::type_erased_tuple& message);

  actors::scheduler_settings settings_;
  const history* history_;
  flaw planted_;
  deterministic_runtime runtime_;
  fleet workers_;
  messages::cluster_actor cluster_;
  messages::lease_actor lease_;
  messages::scheduler_actor scheduler_;
  messages::change_sink sink_;
  messages::lease_listener elector_;
  std::array<watch_state, watches> watches_;
  std::size_t binds_outstanding_ = 0;
  std::size_t reports_outstanding_ = 0;
  bool is_lease_outstanding_ = false;
  bool is_catching_up_ = false;
  bool is_stopping_ = false;
  bool has_ended_ = false;
};

} // namespace usher::test
