#pragma once

#include "usher/model/base/time.hpp"

#include <cstddef>

namespace usher::apiclient {

struct rate_limit {
  double qps = 0; ///< No limit unless above zero.
  int burst = 1;
};

/// What kube-scheduler allows itself unless it is told otherwise.
inline constexpr rate_limit default_rate{50, 100};

/// Allows `burst` requests at once, and `qps` a second in the long run.
class token_bucket {
public:
  explicit token_bucket(rate_limit limit);

  /// From when on a token is there.
  model::instant ready_at() const { return full_at_ - slack_; }
  void take(model::instant now) { full_at_ = std::max(full_at_, now) + interval_; }

private:
  model::duration interval_{};
  model::duration slack_{};
  model::instant full_at_;
};

/// How many requests to have in flight. It grows with each answer, and shrinks when the server refuses work.
/// How long an answer takes says nothing, as that time may be a webhook's.
class concurrency_limit {
public:
  static constexpr std::size_t initial = 8;
  static constexpr std::size_t highest = 64;

  std::size_t current() const { return static_cast<std::size_t>(limit_); }

  void answered();
  /// After a 429, a 503 or no answer at all.
  void overloaded(model::instant sent, model::instant now);

private:
  double limit_ = initial;
  std::optional<model::instant> shrunk_at_;
};

} // namespace usher::apiclient
