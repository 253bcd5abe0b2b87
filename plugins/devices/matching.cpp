#include "usher/plugins/devices/matching.hpp"

#include <utility>

namespace usher::plugins {
namespace {

/// A bipartite matching that grows by augmenting paths.
class matching {
public:
  matching(std::size_t devices, search_clock& clock) : owners_(devices), tried_in_(devices), clock_(clock) {}

  bool grow(const device_need& need) {
    ++round_;
    return find_device(need);
  }

private:
  /// It takes a free one, or one whose owner can move on.
  bool find_device(const device_need& need) {
    for (const bool may_displace : {false, true}) {
      for (const auto device : need.candidates) {
        clock_.step();
        if (owners_[device] == nullptr ||
            (may_displace && owners_[device] != &need && std::exchange(tried_in_[device], round_) != round_ &&
             find_device(*owners_[device]))) {
          owners_[device] = &need;
          return true;
        }
      }
    }
    return false;
  }

  std::vector<const device_need*> owners_;
  std::vector<std::size_t> tried_in_;
  std::size_t round_ = 0;
  search_clock& clock_;
};

} // namespace

bool can_meet_all(std::span<const device_need> needs, std::size_t devices, search_clock& clock) {
  matching pairs{devices, clock};
  for (const auto& need : needs)
    for (std::size_t i = 0; i < need.count; ++i)
      if (!pairs.grow(need))
        return false;
  return true;
}

} // namespace usher::plugins
