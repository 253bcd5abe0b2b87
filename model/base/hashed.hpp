#pragma once

#include "usher/model/base/hash.hpp"
#include "usher/model/base/intern.hpp"

namespace usher::model {

/// An immutable value with its hash. Copies share the value, so copying, hashing and comparing them take the
/// same time whatever its size. The default has no value.
template <class T>
class hashed {
public:
  hashed() = default;
  template <class From>
  requires(!std::is_same_v<std::remove_cvref_t<From>, hashed> && std::is_convertible_v<From, T>)
    hashed(From&& value) // NOLINT(bugprone-forwarding-reference-overload): the constraint sees to that.
    : box_(new box<T>(std::forward<From>(value))) {
    box_->hash = hash_of(box_->value);
  }

  /// It also shares the value with the equal ones that were made in this way.
  static hashed interned(T value) {
    hashed result;
    const auto hash = hash_of(value);
    if (auto* known = find_interned<T>(hash); known != nullptr && known->value == value) {
      result.box_ = known;
    } else {
      const auto bytes = wire::encode(value).size();
      result.box_ = add_interned(std::move(value), hash, bytes);
    }
    return result;
  }

  explicit operator bool() const { return box_ != nullptr; }
  const T& operator*() const { return box_->value; }
  const T* operator->() const { return &box_->value; }
  /// Null if it has no value.
  const T* get() const { return box_ ? &box_->value : nullptr; }
  std::uint64_t hash() const { return box_ ? box_->hash : 0; }

  friend bool operator==(const hashed& a, const hashed& b) {
    return a.box_ == b.box_ || (a.box_ && b.box_ && a.hash() == b.hash() && *a == *b);
  }

  std::string to_bytes() const { return box_ ? wire::encode(box_->value) : std::string{}; }
  static hashed from_bytes(const std::string& bytes) {
    return bytes.empty() ? hashed{} : hashed{wire::decode<T>(bytes)};
  }

private:
  box_ptr<T> box_;
};

} // namespace usher::model
