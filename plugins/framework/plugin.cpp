#include "usher/plugins/framework/plugin.hpp"

#include "usher/plugins/framework/obstacle.hpp"

namespace usher::plugins {

obstacles plugin::describe_refusal(const subject& /*who*/, const verdict& /*answer*/) const {
  return {};
}

} // namespace usher::plugins
