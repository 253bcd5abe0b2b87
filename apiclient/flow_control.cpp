#include "usher/apiclient/flow_control.hpp"

#include <algorithm>

namespace usher::apiclient {

token_bucket::token_bucket(rate_limit limit) {
  if (limit.qps <= 0)
    return;
  constexpr double longest = 1e18; // Keeps absurd settings from overflowing the clock.
  const double interval = std::min(1e9 / limit.qps, longest);
  interval_ = model::duration{static_cast<std::int64_t>(interval)};
  slack_ =
    model::duration{static_cast<std::int64_t>(std::min(interval * std::max(0, limit.burst - 1), longest))};
}

/// It doubles in each round trip until the first trouble, and then gains one in each.
void concurrency_limit::answered() {
  limit_ = std::min<double>(highest, limit_ + (shrunk_at_ ? 1 / limit_ : 1));
}

void concurrency_limit::overloaded(model::instant sent, model::instant now) {
  if (shrunk_at_ && sent < *shrunk_at_) // That request was part of the load that we have already cut.
    return;
  limit_ = std::max(1.0, limit_ / 2);
  shrunk_at_ = now;
}

} // namespace usher::apiclient
