#pragma once

#include "usher/plugins/devices/allocator.hpp"

#include <list>

namespace usher::plugins {

/// The end of a search, by positions, so that it holds for any order and inventory that are alike.
class search_result {
public:
  search_result(const device_solution& found, inventory& amounts);

  const plugins::verdict& verdict() const { return verdict_; }
  device_solution solution_for(const device_order& order, inventory& amounts) const;

private:
  struct met {
    std::size_t choice = 0;
    std::vector<std::pair<std::size_t, std::size_t>> devices; ///< The choice that each is for, and its offer.
  };

  plugins::verdict verdict_;
  std::vector<met> requests_;
};

/// How far the slow searches for one kind of demand have come, over the attempts of all pods that make it.
///
/// A *place* is a node, or all nodes that take one search between them. A *state* is a hash of all that the
/// search reads there. A result holds for its state.
///
/// Places take turns in rounds, so none that keeps changing, and none that is hopeless, holds up the others.
/// Each turn is some times as long as the one before, so a place that has had a long one sits out the early
/// rounds.
class search_progress {
public:
  struct effort {
    model::duration spent{}; ///< What its next search is known to need at least.
    std::uint64_t round = 0; ///< The one in which it has its next turn.
    std::uint64_t state = 0; ///< These two are of the last search.
    std::uint64_t attempt = 0;
  };

  /// It forgets everything if it has many more entries than `nodes` can account for.
  void begin_attempt(std::uint64_t attempt, std::size_t nodes);

  /// Null for a place that has had no slow search.
  const effort* effort_on(const std::string& place) const;
  const search_result* result_for(std::uint64_t state) const;
  bool is_due(const effort& place) const { return place.round <= due_up_to_; }
  bool is_finished() const { return !first_unfinished_; }

  /// A search that has been charged nothing was no turn.
  const effort& note_search(const std::string& place, std::uint64_t state, model::duration charged);
  void note_result(std::uint64_t state, search_result result);
  void note_unfinished(const effort& place);

  std::size_t size() const { return efforts_.size() + results_.size(); }

private:
  std::unordered_map<std::string, effort> efforts_;
  std::unordered_map<std::uint64_t, search_result> results_;
  std::uint64_t attempt_ = 0;
  std::uint64_t round_ = 0; ///< The latest that has been reached.
  std::uint64_t due_up_to_ = UINT64_MAX;
  std::optional<std::uint64_t> first_unfinished_; ///< The earliest round that this attempt has left open.
};

/// The progress of the demands that have lately been slow.
class search_memory {
public:
  static constexpr std::size_t most_demands = 64;
  /// Less than a pod stays parked, so that a time-out on a busy machine does not hold for good.
  static constexpr model::duration longest_unused = std::chrono::minutes{4};

  bool empty() const { return entries_.empty(); }
  std::size_t size() const;

  /// What these two return stays valid until the next call of either. Null if there is none.
  search_progress* find(const std::string& demand, model::instant now);
  /// If there is no room it displaces one that is finished, or else the newest. The older ones then come to
  /// an end, however many pods take turns.
  search_progress& add(std::string demand, model::instant now);

private:
  struct entry {
    std::string demand;
    model::instant used_at;
    search_progress progress;
  };

  std::list<entry> entries_; ///< The oldest is first.
};

} // namespace usher::plugins
