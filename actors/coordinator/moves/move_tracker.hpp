#pragma once

#include "usher/actors/coordinator/moves/move_store.hpp"
#include "usher/scheduling/moves/owner_health.hpp"
#include "usher/scheduling/moves/plan.hpp"

#include <list>

namespace usher::actors {

/// Sees each move through, and keeps the target's room from before the eviction until the replacement is
/// assumed.
///
///     storing ──> stored ──> evicting ──> replacing ──> starting
///
/// No pod is evicted until the `move_store` has its move, so the next leader can `adopt` that. Nothing else
/// is written, so a crash leaves nothing to undo.
///
/// Only `observe` and `receive` may be called while a cycle freezes the cache. The caller publishes the
/// changes.
class move_tracker {
public:
  enum class phase : std::uint8_t {
    storing,
    stored, ///< The caller is to `evict` it or to `cancel`, by its deadline.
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
    model::stored_move record;
    move_tracker::phase phase = phase::storing;
    model::instant deadline = model::instant::max();
    bool is_adopted = false; ///< Another process has begun it.
    bool is_leaving = false;
    bool is_gone = false;
    bool is_held = false;       ///< The replacement is out of the queue until the pod is gone.
    model::pod_ptr newcomer;    ///< The owner's latest new pod.
    model::pod_ptr replacement; ///< Its newest version.
    bool has_lost_replacement = false;
    std::optional<model::instant> available_at; ///< When that has been Ready for `minReadySeconds`.
    std::optional<model::write_result> answer;  ///< To the eviction.
    std::string reservation;                    ///< Its id. Empty if no room is kept.

    /// Such as `waits for the replacement`.
    std::string progress() const;
  };

  struct ended_move {
    scheduling::planned_move plan;
    move_tracker::result result = result::moved;
    std::string reason;
    model::pod_ptr replacement;
  };

  move_tracker(clients& peers, const scheduling::owner_health& owners, const move_store& store,
               model::logger log)
    : peers_(peers), owners_(owners), store_(store), log_(std::move(log)) {}

  model::duration timeout = std::chrono::minutes{5}; ///< For each step.

  /// Once the cache has the update. Returns whether there is something to `review`.
  bool observe(const model::update<model::pod>& update);
  void receive(const model::evict_pod& eviction, const model::write_result& answer);

  /// Keeps the room. The caller is to store its `record`.
  void begin(scheduling::planned_move planned);
  /// Takes over the moves of an earlier leader, at whatever step the cache shows each to be.
  void adopt(std::vector<model::stored_move> records);
  void evict(move& stored);
  void cancel(move& stored, std::string reason);
  /// Takes each move a step further.
  void review();
  std::vector<ended_move> take_ended() { return std::exchange(ended_, {}); }

  /// For each pod whose cycle is to begin. A replacement comes back nominated to its target. If that does not
  /// take it while the older pod is there, and it `may_wait`, the result is null, and it is requeued later.
  model::pod_ptr steer(model::pod_ptr pod, bool may_wait);

  std::list<move>& all() { return moves_; }
  const std::list<move>& all() const { return moves_; }
  bool is_replacement(const model::pod_uid& uid) const;

private:
  bool follow(move& each, const model::update<model::pod>& update);
  /// These return whether the move has ended.
  bool review(move& each);
  bool await_storage(move& each);
  bool take_answer(move& each, const model::write_result& answer);
  bool await_replacement(move& each);
  bool await_readiness(move& each);
  bool refuse(move& each, const model::write_result& answer, std::string_view reason,
              std::string_view remedy);
  bool end(move& each, result how, std::string reason);

  void note_leaving(move& each);
  bool is_still_wanted(const move& each) const;
  /// The replacement was bound before this process began to watch.
  bool is_replaced_unseen(const move& each) const;
  void keep_room(move& each);
  void release_replacement(move& each);

  clients& peers_;
  const scheduling::owner_health& owners_;
  const move_store& store_;
  model::logger log_;
  std::list<move> moves_;
  std::vector<ended_move> ended_;
};

} // namespace usher::actors
