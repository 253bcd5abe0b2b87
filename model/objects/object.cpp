#include "usher/model/object.hpp"

namespace usher::model {

// Not inline, as comparing every kind of content takes long to compile.
bool object::operator==(const object&) const = default;

} // namespace usher::model
