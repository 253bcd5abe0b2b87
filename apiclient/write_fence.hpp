#pragma once

#include "usher/apiclient/job.hpp"

namespace usher::apiclient {

/// What the write permit means for each request. `messages/election.hpp` has the argument.
class write_fence {
public:
  void set_permit(model::write_permit permit, model::instant now) {
    permit_ = permit;
    is_released_ &= !is_revoked();
    if (permit.until > now && permit.until != model::instant::max())
      patience_ = (permit.until - now) / 3;
  }

  /// A permit under the Lease allows only Events from now on, even one that is still on its way. That ends
  /// with a revocation, which is how the next scheduler on this client begins.
  void release_lease() { is_released_ = true; }

  bool allows(const job& work, model::instant now) const {
    const bool is_event = work.lane == lane::events;
    return work.lane == lane::express ||
           ((is_event || !is_released_ || !has_lease()) && permit_.allows(is_event, now));
  }

  /// Whether the permit has run out and has not been revoked. The next one may only be late, as it comes by
  /// way of the scheduler's thread. So writes wait for it, or for the revocation.
  bool has_lapsed(model::instant now) const { return permit_.until <= now && !is_revoked(); }

  /// After how long the server has to abandon the request, if it is one that a hold or the Lease relies on.
  std::optional<model::duration> time_for(const job& work, model::instant now) const {
    if (work.lane == lane::express || work.lane == lane::events)
      return std::nullopt;
    return std::clamp<model::duration>(permit_.lease_ends - now, std::chrono::milliseconds{1}, work.limit);
  }

  /// A write that was sent by then is in danger of outlasting a Lease of the usual length. Trying it again
  /// now costs it a third more time at most.
  model::instant endangered_if_sent_by(model::instant now) const { return now - patience_; }
  bool has_lease() const { return permit_.lease_ends != model::instant::max() && !is_revoked(); }
  bool gives_full_time(model::instant now) const { return permit_.lease_ends >= now + full_write_time; }

private:
  bool is_revoked() const { return permit_.until == model::write_permit::none().until; }

  model::write_permit permit_;
  model::duration patience_{};
  bool is_released_ = false;
};

} // namespace usher::apiclient
