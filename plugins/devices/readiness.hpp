#pragma once

#include "usher/model/base/time.hpp"
#include "usher/model/object.hpp"

/// Binding conditions: a pod is bound only once the drivers of its devices have prepared them.
namespace usher::plugins {

bool has_binding_conditions(const model::allocation& given);

struct readiness {
  bool is_ready = true;
  std::string failure; ///< Set if a driver has given up.
};

/// Of a claim that is allocated.
readiness readiness_of(const model::object& claim);

/// How much longer the drivers may take. One that does not say when it was made has all of the `limit`.
model::duration time_left(const model::allocation& given, model::duration limit, model::timestamp now);

} // namespace usher::plugins
