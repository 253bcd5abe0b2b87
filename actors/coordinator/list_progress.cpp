#include "usher/actors/coordinator/list_progress.hpp"

namespace usher::actors {

void list_progress::note_arrival(const messages::cluster_changes& batch) {
  if (batch.watch)
    watches_.note(*batch.watch);
}

list_progress::milestone list_progress::note_applied(const messages::cluster_changes& batch) {
  const bool was_listed = listed_.all();
  const bool was_caught_up = caught_up_.all();
  listed_ |= batch.listed;
  if (batch.follows_catch_up)
    caught_up_ |= batch.listed;
  if (!was_listed && listed_.all())
    return milestone::listed;
  return !was_caught_up && caught_up_.all() ? milestone::caught_up : milestone::none;
}

void list_progress::add_to(messages::health& result, model::instant now) const {
  result.is_synced = is_complete();
  result.listed_at = watches_.latest_among(~(listed_ & caught_up_));
  result.stale = watches_.stale(now);
}

} // namespace usher::actors
