#pragma once

#include "usher/model/api_resource.hpp"
#include "usher/model/base/hash.hpp"

#include <string>

namespace usher::model {

/// Names an object of any kind but Node and Pod.
struct object_key {
  resource kind = resource::namespaces;
  std::string namespace_name; ///< Empty unless the kind `is_namespaced`.
  std::string name;

  std::string full_name() const { return namespace_name.empty() ? name : namespace_name + '/' + name; }
  /// Such as `ResourceClaim default/gpu`.
  std::string text() const { return std::string{names_of(kind).kind} + ' ' + full_name(); }
  std::uint64_t hash() const {
    return mix(hash_bytes(namespace_name) + static_cast<std::uint64_t>(kind), hash_bytes(name));
  }
  bool operator==(const object_key&) const = default;
};

} // namespace usher::model

template <>
struct std::hash<usher::model::object_key> {
  std::size_t operator()(const usher::model::object_key& key) const { return key.hash(); }
};
