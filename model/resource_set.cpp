#include "usher/model/resource_set.hpp"

namespace usher::model {

resource_set::resource_set(std::initializer_list<resource> kinds) {
  for (const auto kind : kinds)
    set(kind);
}

resource_set& resource_set::set() {
  built_in_.set();
  has_all_custom_ = true;
  return *this;
}

resource_set& resource_set::set(resource kind) {
  if (is_built_in(kind))
    built_in_.set(static_cast<std::size_t>(kind));
  else if (!contains(kind))
    custom_.push_back(kind);
  return *this;
}

resource_set& resource_set::operator|=(const resource_set& more) {
  built_in_ |= more.built_in_;
  has_all_custom_ |= more.has_all_custom_;
  for (const auto kind : more.custom_)
    set(kind);
  return *this;
}

} // namespace usher::model
