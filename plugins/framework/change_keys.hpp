#pragma once

#include "usher/plugins/framework/change.hpp"

#include <boost/container/small_vector.hpp>

/// What a change or a pod is about, as hashes under which those that care can be filed. Whatever is found by
/// a key is only a candidate.
namespace usher::plugins {

using change_key = std::uint64_t;
using key_list = boost::container::small_vector<change_key, 8>;

namespace keys {

inline constexpr change_key any = 0;

// Of a placed pod.
inline constexpr change_key has_volumes = 1;
inline constexpr change_key has_ports = 2;
inline constexpr change_key has_affinity_terms = 3;
inline constexpr change_key is_nomination = 6; ///< Or a placeholder.
change_key of_label(std::string_view key, std::string_view value);
change_key of_namespace(std::string_view name);
/// Of a node too.
change_key of_node(std::string_view name);

// Of an object.
inline constexpr change_key free_volume = 4;   ///< A PersistentVolume that is for no claim.
inline constexpr change_key freed_devices = 5; ///< A ResourceClaim that is gone, or that was allocated.
change_key of_kind(model::resource kind);
/// A PersistentVolume also has that of its claim.
change_key of_object(model::resource kind, std::string_view namespace_name, std::string_view name);
inline change_key of_object(const model::object_key& key) {
  return of_object(key.kind, key.namespace_name, key.name);
}

} // namespace keys

/// `any`, and those of its namespace and its labels.
key_list keys_of(const model::pod& pod);
/// Those of both versions. One may be there twice.
key_list keys_of(const change& what);

/// The changes of these kinds that have this key.
struct interest {
  event_set events = 0;
  change_key key = keys::any;
};

using interest_list = std::vector<interest>;

} // namespace usher::plugins
