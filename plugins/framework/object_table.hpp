#pragma once

#include "usher/model/object.hpp"

#include <map>
#include <unordered_map>
#include <utility>

namespace usher::plugins {

/// Objects that are neither nodes nor pods, by kind and name.
class object_table {
public:
  using objects_by_key = std::unordered_map<model::object_key, model::object_ptr>;

  /// Null removes it. Returns what was there.
  model::object_ptr put(const model::object_key& key, model::object_ptr object) {
    auto& objects = is_built_in(key.kind) ? built_in_[static_cast<std::size_t>(key.kind)] : custom_[key.kind];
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

  const objects_by_key& of(model::resource kind) const {
    return is_built_in(kind) ? built_in_[static_cast<std::size_t>(kind)] : of_custom(kind);
  }

  /// Calls `visit(object)` for each one, kind by kind.
  template <class Visitor>
  void for_each(Visitor visit) const {
    for (const auto& objects : built_in_)
      for (const auto& [key, object] : objects)
        visit(object);
    for (const auto& [kind, objects] : custom_)
      for (const auto& [key, object] : objects)
        visit(object);
  }

private:
  const objects_by_key& of_custom(model::resource kind) const;

  std::array<objects_by_key, model::resource_count> built_in_;
  std::map<model::resource, objects_by_key> custom_;
};

} // namespace usher::plugins
