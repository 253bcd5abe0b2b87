#pragma once

#include "usher/messages/scheduler.hpp"

namespace usher::actors {

/// Judges from a leader's health whether another replica might do better.
///
/// Only the watch of pods counts. Without it a leader is of no use, so nothing is lost if there is no
/// standby. Without any other, kube-scheduler goes on with what it has, and a restart might never get that
/// again.
class lead_review {
public:
  static constexpr model::duration period = std::chrono::seconds{2};
  /// A server gives up on one page after a minute.
  static constexpr model::duration longest_without_progress = std::chrono::seconds{90};
  /// In a row. Counting them gives the informer time to recover after a slow handler has held it up.
  static constexpr unsigned most_stale_reviews = 8;

  explicit lead_review(model::instant began_at) : progress_at_(began_at) {}

  /// Why it should give up the lead, or null.
  const char* judge(const messages::health& found, model::instant now) {
    progress_at_ = std::max(progress_at_, found.listed_at.value_or(progress_at_));
    if (!found.is_synced)
      return now - progress_at_ >= longest_without_progress ? "the cluster cannot be listed" : nullptr;
    stale_reviews_ = found.stale[static_cast<std::size_t>(model::resource::pods)] ? stale_reviews_ + 1 : 0;
    return stale_reviews_ >= most_stale_reviews ? "the watch of pods cannot be shown to be current" : nullptr;
  }

private:
  model::instant progress_at_;
  unsigned stale_reviews_ = 0;
};

} // namespace usher::actors
