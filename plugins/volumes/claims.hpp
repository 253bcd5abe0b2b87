#pragma once

#include "usher/plugins/claim_messages.hpp"
#include "usher/plugins/framework/change_keys.hpp"
#include "usher/plugins/framework/node_table.hpp"
#include "usher/plugins/indexes/node_local/volume_lookup.hpp"

#include <algorithm>

/// What the volume plugins have in common.
namespace usher::plugins {

inline bool is_claim_of(const model::pod& user, const model::object_key& key) {
  return key.kind == model::resource::volume_claims && key.namespace_name == user.namespace_name &&
         std::ranges::find(user.spec.volume_claims, key.name, &model::claim_use::name) !=
           user.spec.volume_claims.end();
}

/// In the changes to the pod's own claims, and to any object of these kinds.
inline void add_interest_in_claims(const model::pod& user, std::initializer_list<model::resource> kinds,
                                   interest_list& into) {
  for (const auto& each : user.spec.volume_claims)
    into.push_back({event::object_changed,
                    keys::of_object(model::resource::volume_claims, user.namespace_name, each.name)});
  for (const auto kind : kinds)
    into.push_back({event::object_changed, keys::of_kind(kind)});
}

inline const node_storage& storage_of(const node_info& node) {
  static const node_storage none;
  return node.local_objects && node.local_objects->storage ? *node.local_objects->storage : none;
}

} // namespace usher::plugins
