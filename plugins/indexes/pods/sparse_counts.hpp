#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace usher::plugins {

/// A count for each row or domain. It is a short list while most counts are zero, and then an array. So its
/// size follows what is counted, and copying it out costs about the same however much that is.
class sparse_counts {
public:
  std::int32_t operator[](std::uint32_t index) const;
  /// Returns the new count.
  std::int32_t add(std::uint32_t index, std::int32_t step);
  /// How many counts are not zero.
  std::size_t size() const { return size_; }

  /// The counts of the indices from `first` on.
  void copy_to(std::span<std::int32_t> out, std::uint32_t first = 0) const;

  /// Calls `visit(index, count)` for each count that is not zero.
  template <class Visitor>
  void for_each(Visitor visit) const {
    for (const auto [index, count] : list_)
      visit(index, count);
    for (std::uint32_t index = 0; index < array_.size(); ++index)
      if (array_[index] != 0)
        visit(index, array_[index]);
  }

private:
  struct entry {
    std::uint32_t index;
    std::int32_t count;
  };

  std::int32_t add_to_list(std::uint32_t index, std::int32_t step);

  std::vector<entry> list_; ///< Sorted. At most one of these two is in use.
  std::vector<std::int32_t> array_;
  std::size_t size_ = 0;
};

} // namespace usher::plugins
