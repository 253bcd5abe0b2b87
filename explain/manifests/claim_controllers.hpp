#pragma once

#include "usher/model/object.hpp"
#include "usher/model/pod.hpp"

#include <span>

/// What Kubernetes' controllers do to the claims among a cluster's objects.
namespace usher::model {

/// For a new claim that does not wait for a pod: it and the volume that it names, or else the smallest that
/// suits it, as they are once bound. Empty if there is no such volume.
std::vector<object_ptr> bind_to_free_volume(const object& claim, std::span<const object_ptr> objects);

/// A claim whose last user is gone loses its devices.
void release_devices(std::span<const pod_ptr> gone, std::vector<object_ptr>& objects);

/// The successors of these pods get ephemeral volumes of their own.
void renew_ephemeral_volumes(std::span<const pod_ptr> gone, std::vector<object_ptr>& objects);

} // namespace usher::model
