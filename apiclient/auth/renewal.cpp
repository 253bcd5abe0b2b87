#include "usher/apiclient/auth/renewal.hpp"

#include <algorithm>
#include <utility>

namespace usher::apiclient {

using namespace std::chrono_literals;

void renewal::wanted(model::instant now) {
  if (good_until_ == model::instant::min() && failures_ == 0)
    next_run_ = now;
}

void renewal::obtained(std::optional<std::chrono::seconds> lifetime, model::instant now) {
  is_running_ = is_refused_ = false;
  failures_ = 0;
  obtained_at_ = now;
  good_until_ = next_run_ = model::instant::max();
  if (!lifetime || *lifetime > std::chrono::years{10})
    return;
  // If it has expired already, our clock may be wrong, so the server is left to judge it.
  const model::duration span = *lifetime > 0s ? *lifetime : 20s;
  good_until_ = now + span;
  // By halves, since a plugin with a cache of its own gives the same credential until that is nearly spent.
  next_run_ = std::max(good_until_ - std::min<model::duration>(span / 2, 1min), now + 1s);
}

void renewal::failed(model::instant now) {
  is_running_ = false;
  next_run_ = now + model::back_off(1s, 30s, ++failures_);
}

void renewal::refused() {
  if (!std::exchange(is_refused_, true) && failures_ == 0)
    next_run_ = std::min(next_run_, obtained_at_ + model::back_off(1s, 30s, ++refusals_));
}

void renewal::accepted() {
  is_refused_ = false;
  refusals_ = 0;
}

} // namespace usher::apiclient
