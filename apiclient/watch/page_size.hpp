#pragma once

#include "usher/model/base/time.hpp"

#include <algorithm>
#include <utility>

namespace usher::apiclient {

/// How many objects to ask for in the next page of a list. Each page costs etcd a count of all the keys that
/// are left, so pages grow while they are quick. One that outlasts the server's time-out is asked for again
/// in smaller parts.
class page_size {
public:
  /// As in client-go.
  static constexpr std::size_t initial = 500;
  static constexpr std::size_t largest = 8000;

  std::size_t current() const { return size_; }

  /// After a page that was not the last.
  void arrived(std::size_t bytes, model::duration taken) {
    const double room = std::min({4.0, aim_in_bytes / static_cast<double>(bytes + 1),
                                  std::chrono::duration<double>{aim_in_time} / (taken + model::duration{1})});
    ceiling_ = std::min(largest, ceiling_ + ceiling_ / 4 + 1); // The failure may have had another cause.
    size_ = std::clamp<std::size_t>(static_cast<std::size_t>(static_cast<double>(size_) * room), 1, ceiling_);
  }

  /// False if it could be no smaller.
  bool shrink() {
    ceiling_ = std::max<std::size_t>(1, size_ / 4);
    return std::exchange(size_, ceiling_) > 1;
  }

private:
  static constexpr double aim_in_bytes = 16 << 20;
  static constexpr std::chrono::seconds aim_in_time{5};

  std::size_t size_ = initial;
  std::size_t ceiling_ = largest;
};

} // namespace usher::apiclient
