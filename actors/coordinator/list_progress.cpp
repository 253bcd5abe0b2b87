#include "usher/actors/coordinator/list_progress.hpp"

#include "usher/model/base/metrics.hpp"

#include <fmt/format.h>

namespace usher::actors {

void list_progress::require(model::kind_table needed, model::instant now) {
  needed_ = std::move(needed);
  required_at_ = now;
  if (warning_due_at_)
    begin_waiting(now);
  compare_with_needs();
}

void list_progress::note_arrival(const messages::cluster_changes& batch) {
  if (batch.watch)
    watches_.note(*batch.watch);
}

list_progress::milestone list_progress::note_applied(const messages::cluster_changes& batch) {
  if (batch.begins_lag || batch.ends_lag)
    lag_ = batch.begins_lag;
  if (batch.listed.none())
    return milestone::none;
  const bool was_listed = has_first_lists_;
  const bool was_complete = is_complete_;
  listed_ |= batch.listed;
  if (batch.follows_catch_up)
    caught_up_ |= batch.listed;
  compare_with_needs();
  if (!was_listed && has_first_lists_)
    return milestone::listed;
  return !was_complete && is_complete_ ? milestone::caught_up : milestone::none;
}

void list_progress::begin_catch_up() {
  caught_up_ = {};
  compare_with_needs();
}

void list_progress::compare_with_needs() {
  const auto kinds = needed_.all();
  has_first_lists_ = std::ranges::all_of(kinds, [&](const auto& kind) { return listed_.contains(kind.id); });
  is_complete_ = std::ranges::none_of(kinds, [&](const auto& kind) { return lacks(kind.id); });
}

std::vector<std::string> list_progress::unlisted() const {
  std::vector<std::string> names;
  for (const auto& kind : needed_.all())
    if (lacks(kind.id))
      names.push_back(is_finished_member(kind.id) ? "finished pods" : kind.full_name());
  return names;
}

void list_progress::warn_if_due(const model::logger& log, model::instant now) {
  if (now < warning_due_at().value_or(model::instant::max()))
    return;
  log.warning("no pod is judged until the cluster has listed {}", fmt::join(unlisted(), ", "));
  begin_waiting(now);
}

void list_progress::add_to(messages::health& result, model::instant now) const {
  result.is_synced = is_complete_;
  result.unlisted = unlisted();
  for (const auto& kind : needed_.all()) {
    if (lacks(kind.id)) // The list of a kind that a reload has added begins with that reload.
      result.listed_at = std::max({result.listed_at, required_at_, watches_.current_at(kind.id)});
    if (watches_.is_stale(kind, now))
      result.stale.set(kind.id);
  }
}

void list_progress::add_to(model::readings& result, model::instant now) const {
  for (const auto& kind : needed_.all()) {
    if (!watches_.current_at(kind.id))
      continue;
    auto& series = result.of(model::metrics::watch_stale, {std::string{kind.names.plural}});
    series.value = watches_.is_stale(kind, now) ? 1 : series.value; // Two kinds may have one name.
  }
}

} // namespace usher::actors
