#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include <cstdint>
#include <typeinfo>

/// Keeps equal values once. Each thread has a table of its own, so nothing is locked, and a value may exist
/// once for each thread. Values with the same address are equal; the others still have to be compared.
///
/// A table drops the values that nothing else uses each time that it has doubled.
namespace usher::model {

/// A value on the heap that several owners share, with its hash.
struct any_box : boost::intrusive_ref_counter<any_box> {
  virtual ~any_box() = default;

  std::uint32_t bytes = 0; ///< Roughly the memory that it holds. It is 0 unless it has been interned.
  std::uint64_t hash = 0;
};

template <class T>
struct box final : any_box {
  explicit box(T held, std::uint64_t its_hash = 0) : value(std::move(held)) { hash = its_hash; }
  T value;
};

template <class T>
using box_ptr = boost::intrusive_ptr<box<T>>;

/// The last value with this hash that this thread has interned. Null if there is none.
any_box* find_interned(std::uint64_t hash);
/// The box is not to be changed afterwards. It has to have an owner already.
void add_interned(any_box& added, std::size_t bytes);
/// The sum of `bytes` over this thread's table.
std::size_t interned_bytes();

template <class T>
box<T>* find_interned(std::uint64_t hash) {
  auto* found = find_interned(hash);
  return found != nullptr && typeid(*found) == typeid(box<T>) ? static_cast<box<T>*>(found) : nullptr;
}

template <class T>
box_ptr<T> add_interned(T value, std::uint64_t hash, std::size_t bytes) {
  box_ptr<T> added{new box<T>{std::move(value), hash}};
  add_interned(*added, sizeof(box<T>) + bytes);
  return added;
}

} // namespace usher::model
