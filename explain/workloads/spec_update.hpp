#pragma once

#include "usher/explain/admission/refusal.hpp"
#include "usher/explain/workloads/workload_spec.hpp"

/// What the API server makes of a workload that is applied over another version.
namespace usher::model {

/// Nothing unless a field that cannot be changed has been. `former` has the same `id`.
std::optional<refusal> refusal_of_update(const workload_spec& former, const workload_spec& applied);

/// Whether the controllers would see no difference between two versions of an object.
bool is_unchanged(std::span<const spec_ptr> former, std::span<const spec_ptr> applied);

} // namespace usher::model
