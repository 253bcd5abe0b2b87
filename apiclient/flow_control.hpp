#pragma once

#include "usher/model/time.hpp"

#include <cstddef>

namespace usher::apiclient {

struct rate_limit {
  double qps = 0; ///< No limit unless above zero.
  int burst = 1;
};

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

/// How many requests to have in flight. It grows while answers are prompt, and shrinks when the server
/// refuses work or when answers take much longer than its best, which means that requests queue there.
class concurrency_limit {
public:
  static constexpr std::size_t initial = 8;
  static constexpr std::size_t highest = 64;

  std::size_t current() const { return static_cast<std::size_t>(limit_); }

  void answered(model::instant sent, model::instant now);
  /// After a 429, a 503 or a time-out.
  void overloaded(model::instant sent, model::instant now);

private:
  void shrink(double factor, model::instant sent, model::instant now);

  double limit_ = initial;
  std::optional<model::instant> shrunk_at_;
  std::optional<model::duration> best_latency_;
};

} // namespace usher::apiclient
