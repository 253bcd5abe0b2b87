#include "usher/plugins/indexes/pods/sparse_counts.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

/// The list gives way once it is longer than this, and has more than this share of the indices.
constexpr std::size_t short_list = 16;
constexpr std::size_t one_in = 16;

} // namespace

std::int32_t sparse_counts::operator[](std::uint32_t index) const {
  if (index < array_.size())
    return array_[index];
  const auto found = std::ranges::lower_bound(list_, index, {}, &entry::index);
  return found != list_.end() && found->index == index ? found->count : 0;
}

std::int32_t sparse_counts::add(std::uint32_t index, std::int32_t step) {
  if (!array_.empty() && index >= array_.size())
    array_.resize(index + 1);
  const auto count = array_.empty() ? add_to_list(index, step) : array_[index] += step;
  size_ = size_ + (count != 0 ? 1 : 0) - (count != step ? 1 : 0);
  return count;
}

std::int32_t sparse_counts::add_to_list(std::uint32_t index, std::int32_t step) {
  auto at = std::ranges::lower_bound(list_, index, {}, &entry::index);
  if (at == list_.end() || at->index != index)
    at = list_.insert(at, {index, 0});
  const auto count = at->count += step;
  if (count == 0) {
    list_.erase(at);
  } else if (list_.size() > short_list && list_.size() * one_in > list_.back().index) {
    std::vector<std::int32_t> all(list_.back().index + 1);
    copy_to(all);
    array_ = std::move(all);
    list_ = std::vector<entry>{};
  }
  return count;
}

void sparse_counts::copy_to(std::span<std::int32_t> out, std::uint32_t first) const {
  const auto from = std::span{array_}.subspan(std::min<std::size_t>(first, array_.size()));
  std::fill(std::copy_n(from.begin(), std::min(from.size(), out.size()), out.begin()), out.end(), 0);
  for (auto at = std::ranges::lower_bound(list_, first, {}, &entry::index);
       at != list_.end() && at->index - first < out.size(); ++at)
    out[at->index - first] = at->count;
}

} // namespace usher::plugins
