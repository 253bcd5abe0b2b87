#pragma once

#include "usher/model/base/quantity.hpp"
#include "usher/model/groups/queue.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>

namespace usher::plugins {

/// Amounts by the number that `resource_numbers` gives each resource. They are wide enough that no sum
/// saturates, so what is added can be taken away again.
class amounts {
public:
  using value = model::int128;

  /// Zero beyond its `size`.
  value operator[](std::size_t resource) const { return resource < size() ? values_[resource] : 0; }
  std::size_t size() const { return values_.size(); }
  value& at(std::size_t resource) {
    if (resource >= size())
      values_.resize(resource + 1);
    return values_[resource];
  }

  void add(const amounts& other, int sign = 1) {
    if (other.size() > size())
      values_.resize(other.size());
    for (auto own = values_.begin(); const auto each : other.values_)
      *own++ += sign > 0 ? each : -each;
  }
  void raise_to(const amounts& other) {
    for (auto resource = other.size(); resource-- > 0;)
      at(resource) = std::max((*this)[resource], other[resource]);
  }
  void lower_to(const amounts& other) {
    for (std::size_t resource = 0; resource < size(); ++resource)
      values_[resource] = std::min(values_[resource], other[resource]);
  }
  /// What is left without `other`, and at least zero.
  amounts beyond(const amounts& other) const {
    auto rest = *this;
    for (std::size_t resource = 0; resource < size(); ++resource)
      rest.values_[resource] = std::max<value>(0, values_[resource] - other[resource]);
    return rest;
  }
  amounts scaled(value times, value divisor = 1) const {
    auto result = *this;
    for (auto& each : result.values_)
      each = each * times / divisor;
    return result;
  }

  /// Whether it has no more of anything.
  bool is_within(const amounts& other) const {
    for (std::size_t resource = 0; resource < size(); ++resource)
      if (values_[resource] > other[resource])
        return false;
    return true;
  }
  bool operator==(const amounts& other) const { return is_within(other) && other.is_within(*this); }

private:
  boost::container::small_vector<value, 5> values_;
};

inline std::int64_t narrowed(amounts::value amount) {
  return static_cast<std::int64_t>(std::clamp<amounts::value>(amount, 0, model::boundless));
}

} // namespace usher::plugins
