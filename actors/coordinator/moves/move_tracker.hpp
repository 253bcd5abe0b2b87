#pragma once

#include "usher/actors/coordinator/clients/clients.hpp"
#include "usher/scheduling/moves/owner_health.hpp"
#include "usher/scheduling/moves/plan.hpp"

#include <list>

namespace usher::actors {

/// Sees each move through, and keeps the target's room from before the eviction until the replacement is
/// assumed.
///
///     marking ──> marked ──> evicting ──> replacing ──> starting
///
/// The pod is first marked with its target. Every replica that then sees it terminate follows the move too,
/// so the next leader takes it over. Nothing else is written, so a crash leaves nothing to undo.
///
/// Only `observe` and `receive` may be called while a cycle freezes the cache. The caller publishes the
/// changes.
class move_tracker {
public:
  enum class phase : std::uint8_t {
    marking,
    marked, ///< The caller is to `evict` it or to `cancel`, by its deadline.
    evicting,
    replacing, ///< The pod is leaving, and its replacement has no node yet.
    starting,  ///< That is on the target. The move ends once it is Ready and the pod is gone.
  };

  enum class result : std::uint8_t {
    moved,
    cancelled, ///< Nothing has been evicted, or nothing is to be replaced.
    refused,   ///< By the API server.
    failed,
  };

  struct move {
    scheduling::planned_move plan;
    move_tracker::phase phase = phase::marking;
    model::instant deadline = model::instant::max();
    bool is_adopted = false; ///< Another process has begun it.
    bool is_leaving = false;
    bool is_gone = false;
    bool is_held = false;       ///< The replacement is out of the queue until the pod is gone.
    std::int32_t replicas = 0;  ///< Of the owner, at the start.
    model::pod_ptr newcomer;    ///< The owner's latest new pod.
    model::pod_ptr replacement; ///< Its newest version.
    bool has_lost_replacement = false;
    std::optional<model::instant> available_at; ///< When that has been Ready for `minReadySeconds`.
    std::optional<model::write_result> answer;
    std::string reservation; ///< Its id. Empty if no room is kept.

    /// Such as `waits for the replacement`.
    std::string progress() const;
  };

  struct ended_move {
    scheduling::planned_move plan;
    move_tracker::result result = result::moved;
    std::string reason;
    model::pod_ptr replacement;
  };

  move_tracker(clients& peers, const scheduling::owner_health& owners, model::logger log)
    : peers_(peers), owners_(owners), log_(std::move(log)) {}

  model::duration timeout = std::chrono::minutes{5}; ///< For each step.

  /// Once the cache has the update. Returns whether there is something to `review`.
  bool observe(const model::update<model::pod>& update);
  void receive(const model::write& step, const model::write_result& answer);

  /// Keeps the room, and marks the pod.
  void begin(scheduling::planned_move planned);
  void evict(move& marked);
  void cancel(move& marked, std::string reason);
  /// Takes each move a step further. A standby writes nothing and keeps no room.
  void review(bool is_leading);
  std::vector<ended_move> take_ended() { return std::exchange(ended_, {}); }

  /// The replacements that have been seen on a node since the last call, whoever has moved them.
  std::vector<model::pod_uid> take_landed() { return std::exchange(landed_, {}); }

  /// For each pod whose cycle is to begin. A replacement comes back nominated to its target. If that does not
  /// take it while the older pod is there, and it `may_wait`, the result is null, and it is requeued later.
  model::pod_ptr steer(model::pod_ptr pod, bool may_wait);

  std::list<move>& all() { return moves_; }
  const std::list<move>& all() const { return moves_; }
  bool is_replacement(const model::pod_uid& uid) const;

private:
  bool follow(move& each, const model::update<model::pod>& update);
  void adopt_if_marked(const model::update<model::pod>& update);
  /// These return whether the move has ended.
  bool review(move& each);
  bool take_answer(move& each, const model::write_result& answer);
  bool await_replacement(move& each);
  bool await_readiness(move& each);
  bool end(move& each, result how, std::string reason);

  void note_leaving(move& each);
  bool is_still_wanted(const move& each) const;
  /// The replacement was bound before this process began to watch.
  bool is_replaced_unseen(const move& each) const;
  void keep_room(move& each);
  void release_replacement(move& each);
  void clear_mark(const model::pod_ptr& pod, std::string_view goal);

  clients& peers_;
  const scheduling::owner_health& owners_;
  model::logger log_;
  std::list<move> moves_;
  std::vector<ended_move> ended_;
  std::vector<model::pod_uid> landed_;
  std::map<model::pod_uid, model::pod_ptr> marked_; ///< They have a mark, and no move.
};

} // namespace usher::actors
