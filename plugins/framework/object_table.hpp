#pragma once

#include "usher/model/object.hpp"

#include <unordered_map>
#include <utility>

namespace usher::plugins {

/// Objects that are neither nodes nor pods, by kind and name.
class object_table {
public:
  /// Null removes it. Returns what was there.
  model::object_ptr put(const model::object_key& key, model::object_ptr object) {
    auto& objects = by_kind_[static_cast<std::size_t>(key.kind)];
    if (object)
      return std::exchange(objects[key], std::move(object));
    auto gone = objects.extract(key);
    return gone ? std::move(gone.mapped()) : nullptr;
  }

  /// Null if there is none.
  const model::object_ptr& operator[](const model::object_key& key) const {
    static const model::object_ptr none;
    const auto found = of(key.kind).find(key);
    return found == of(key.kind).end() ? none : found->second;
  }

  const std::unordered_map<model::object_key, model::object_ptr>& of(model::resource kind) const {
    return by_kind_[static_cast<std::size_t>(kind)];
  }

private:
  std::array<std::unordered_map<model::object_key, model::object_ptr>, model::resource_count> by_kind_;
};

} // namespace usher::plugins
