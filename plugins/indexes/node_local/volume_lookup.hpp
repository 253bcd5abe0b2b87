#pragma once

#include "usher/model/pod.hpp"
#include "usher/plugins/framework/object_table.hpp"

namespace usher::plugins {

inline model::object_key volume_claim_key(const model::pod& user, const model::claim_use& use) {
  return {model::resource::volume_claims, user.namespace_name, use.name};
}

/// Follows the references from pods to claims, volumes and classes.
class volume_lookup {
public:
  /// Each key that it looks up is added to `trail`, if there is one.
  explicit volume_lookup(const object_table& objects, std::vector<model::object_key>* trail = nullptr)
    : objects_(objects), trail_(trail) {}

  /// These are null if there is no such object.
  const model::object_ptr& claim(const model::pod& user, const model::claim_use& use) const;
  const model::persistent_volume* volume(const std::string& name) const;
  const model::storage_class* class_of(const model::volume_claim& claim) const;

  /// The volumes that a CSI driver attaches for the pod, each once. A claim that is missing has none.
  std::vector<model::volume_id> attached_for(const model::pod& user) const;

private:
  const model::object_ptr& find(model::object_key key) const;

  const object_table& objects_;
  std::vector<model::object_key>* trail_;
};

} // namespace usher::plugins
