#pragma once

#include "usher/model/pod.hpp"

#include <cstdint>

/// From a scheduler to those who follow its decisions. Each follower has one batch outstanding. A slow one
/// never holds scheduling up: it misses the oldest reports instead, and is told how many.
namespace usher::messages {

/// How one attempt has ended.
struct decision_report {
  enum class result : std::uint8_t { bound, unschedulable, error };

  model::pod_ptr pod;
  decision_report::result outcome = result::bound;
  std::string node;    ///< Where it is bound, or where its victims are.
  std::string message; ///< Why it is not bound.
  std::vector<model::pod_ptr> victims;
};

struct decisions {
  std::vector<decision_report> reports; ///< In order.
  std::uint64_t missed = 0;             ///< Just before these.
};

struct decisions_taken {};

} // namespace usher::messages
