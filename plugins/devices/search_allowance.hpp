#pragma once

#include "usher/model/base/time.hpp"

#include <algorithm>

namespace usher::plugins {

/// Shares out the time that one attempt spends on devices in one shard, since nothing else runs there
/// meanwhile.
///
/// A node may use half of what is left, so that one hard node does not shut out the others. Its first moment
/// is free, so that easy nodes are judged however many there are. A slow step may overrun that moment, until
/// such overruns have come to half the allowance.
///
/// A node that earlier attempts have not finished gets four times as long as its longest search. That may be
/// more than is left, but only while half of the allowance is. So an attempt takes at most the allowance and
/// one node's time-out.
class search_allowance {
public:
  static constexpr model::duration whole = std::chrono::seconds{2};
  static constexpr model::duration free_time = std::chrono::microseconds{200};
  /// So that a shard answers well before it counts as stuck.
  static constexpr model::duration longest_timeout = std::chrono::seconds{15};

  /// For a node whose turn it is not.
  model::duration least() const { return overruns_ > whole / 2 ? model::duration{-1} : free_time; }

  model::duration limit_after(model::duration spent) const {
    const auto wanted = std::max(4 * spent, left_ / 2);
    return wanted <= left_ || left_ >= whole / 2 ? free_time + wanted : least();
  }

  /// Returns what it has taken from the allowance.
  model::duration charge(model::duration limit, model::duration used) {
    const auto beyond = std::max(used - free_time, model::duration{});
    if (limit <= free_time) {
      overruns_ += beyond;
      return {};
    }
    left_ -= beyond;
    return beyond;
  }

  model::duration used() const { return whole - left_ + overruns_; }

private:
  model::duration left_ = whole;
  model::duration overruns_{};
};

} // namespace usher::plugins
