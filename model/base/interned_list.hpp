#pragma once

#include "usher/model/base/hashed.hpp"

namespace usher::model {

/// A list that equal lists share, such as the tolerations of a workload's pods. It is read like a vector.
/// Each change copies it, so build a long one in a vector.
template <class T>
class interned_list {
public:
  using as_vector = std::vector<T>;
  using value_type = T;

  interned_list() = default;
  interned_list(as_vector items) {
    if (!items.empty())
      items_ = hashed<as_vector>::interned(std::move(items));
  }
  interned_list(std::initializer_list<T> items) : interned_list(as_vector(items)) {}

  const T* begin() const { return items_ ? items_->data() : nullptr; }
  const T* end() const { return items_ ? items_->data() + items_->size() : nullptr; }
  bool empty() const { return !items_; }
  std::size_t size() const { return items_ ? items_->size() : 0; }
  const T& operator[](std::size_t position) const { return (*items_)[position]; }
  const T& front() const { return items_->front(); }
  const T& back() const { return items_->back(); }
  as_vector copy() const { return as_vector(begin(), end()); }

  /// Calls `change` with a vector of the items.
  template <class Change>
  void edit(Change change) {
    auto items = copy();
    change(items);
    *this = std::move(items);
  }
  void push_back(T item) {
    edit([&](as_vector& items) { items.push_back(std::move(item)); });
  }
  void clear() { items_ = {}; }

  std::uint64_t hash() const { return items_.hash(); }
  bool operator==(const interned_list&) const = default;

private:
  hashed<as_vector> items_;
};

} // namespace usher::model
