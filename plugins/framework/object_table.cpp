#include "usher/plugins/framework/object_table.hpp"

namespace usher::plugins {

const object_table::objects_by_key& object_table::of_custom(model::resource kind) const {
  static const objects_by_key none;
  const auto found = custom_.find(kind);
  return found == custom_.end() ? none : found->second;
}

} // namespace usher::plugins
