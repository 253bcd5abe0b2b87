#include "usher/plugins/framework/state.hpp"

#include <boost/core/demangle.hpp>

namespace usher::plugins {

void state::refuse_type(const std::type_info& asked) {
  throw std::logic_error{"a plugin read a note or another state as " + boost::core::demangle(asked.name()) +
                         ", but had set it to another type"};
}

} // namespace usher::plugins
