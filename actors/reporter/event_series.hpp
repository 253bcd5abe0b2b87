#pragma once

#include "usher/model/write.hpp"

#include <unordered_map>

namespace usher::actors {

/// Folds the repeats of a pod's FailedScheduling Event into a series, on kube-scheduler's timetable: the
/// second occurrence is written at once, and later ones every 30 minutes or when the series has gone quiet.
/// A different note starts a new Event.
class event_series {
public:
  /// Appends what has to be written now to `due`.
  void observe(model::record_event event, model::instant now, std::vector<model::record_event>& due);
  void sweep(model::instant now, std::vector<model::record_event>& due);
  std::optional<model::instant> next_sweep() const;

private:
  struct series {
    model::record_event event;
    std::int32_t written = 0;
    model::instant written_at;
    model::instant seen_at;

    void write(model::instant now, std::vector<model::record_event>& due);
  };

  std::unordered_map<model::pod_uid, series> open_;
  model::instant swept_at_;
};

} // namespace usher::actors
