#pragma once

#include "usher/explain/state/object_store.hpp"

/// What Kubernetes' controllers do to the claims among a cluster's objects.
namespace usher::model {

/// The persistent volume controller, and provisioners that never fail.
class volume_binder {
public:
  /// Unless the claim waits for a pod, it gets the volume that it names or that is set aside for it, or else
  /// the smallest free one that suits it, or else a new one if its class provisions.
  void bind(const object& claim, object_store& objects);
  /// After new volumes have been put.
  void look_again() { unbound_.reset(); }

private:
  struct volume_index {
    std::map<std::string, std::set<std::pair<std::int64_t, std::string>>> by_class; ///< Sizes and names.
    std::unordered_map<std::string, std::string> by_claim;
  };

  object_ptr find_volume(const object& claim, const object_store& objects, bool only_if_named);

  std::optional<volume_index> unbound_;
};

/// Takes a pod that is gone off its claims, of which one that loses its last user loses its devices. Returns
/// the claims that were the pod's own, which are deleted.
std::vector<object_ptr> release_claims(const pod& gone, object_store& objects);

/// One of those as the pod's successor gets it. An ephemeral volume of an unknown class stays as it was.
object_ptr renewed(const object_ptr& claim, const object_store& objects);

} // namespace usher::model
