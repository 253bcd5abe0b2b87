#pragma once

#include "usher/model/node.hpp"
#include "usher/model/object.hpp"
#include "usher/model/pod.hpp"

#include <variant>

namespace usher::model {

/// One object's step from one version to the next. `before` is null for a new object and `after` for a
/// deleted one. A pod that returns under the same name with another uid is two updates.
template <class Object>
struct update {
  std::shared_ptr<const Object> before;
  std::shared_ptr<const Object> after;

  const Object& latest() const { return after ? *after : *before; }
};

using object_update = std::variant<update<node>, update<pod>, update<object>>;

} // namespace usher::model
