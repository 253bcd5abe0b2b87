#pragma once

#include "usher/actors/reporter/rewrite_queue.hpp"
#include "usher/model/write.hpp"

namespace usher::actors {

/// Folds the repeats of a pod's FailedScheduling Event into a series, on kube-scheduler's timetable: the
/// second occurrence is written soon, and later ones every 30 minutes or when the series has gone quiet.
/// A different note starts a new Event. All but a pod's first write are rewrites, of which only the newest
/// waits.
class event_series {
public:
  explicit event_series(bool has_budget) : rewrites_(has_budget) {}

  /// Returns the Event if it is to be written in any case.
  std::optional<model::record_event> observe(model::record_event event, model::instant now);
  void sweep(model::instant now);
  std::optional<model::instant> next_sweep() const;

  std::optional<model::record_event> take_rewrite(model::instant now);
  std::optional<model::instant> next_rewrite() const { return rewrites_.next_due(); }

private:
  struct series {
    model::record_event event;
    std::int32_t written = 0;
    model::instant written_at;
    model::instant seen_at;

    model::record_event write(model::instant now);
  };

  std::unordered_map<model::pod_uid, series> open_;
  rewrite_queue rewrites_;
  model::instant swept_at_;
};

} // namespace usher::actors
