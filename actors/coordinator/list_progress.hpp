#pragma once

#include "usher/actors/informer/watch_ages.hpp"
#include "usher/messages/scheduler.hpp"

namespace usher::actors {

/// Which of the cluster's lists the coordinator has applied. Nothing is scheduled until it has them all.
class list_progress {
public:
  enum class milestone : std::uint8_t { none, listed, caught_up };

  /// For each batch as it arrives.
  void note_arrival(const messages::cluster_changes& batch);
  /// For each batch once it has been applied. Says what that batch has completed.
  milestone note_applied(const messages::cluster_changes& batch);
  /// From now on it also waits for lists that follow a `catch_up`.
  void begin_catch_up() { caught_up_.reset(); }

  bool has_first_lists() const { return listed_.all(); }
  bool is_complete() const { return listed_.all() && caught_up_.all(); }

  void add_to(messages::health& result, model::instant now) const;
  void add_to(model::readings& result, model::instant now) const { watches_.add_to(result, now); }

private:
  std::bitset<model::resource_count> listed_;
  std::bitset<model::resource_count> caught_up_ = ~decltype(listed_){};
  watch_ages watches_;
};

} // namespace usher::actors
