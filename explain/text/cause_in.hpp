#pragma once

#include <string>
#include <string_view>

namespace usher::explain {

/// The reasons in a `PodScheduled` message without their counts, so that like pods have the same.
std::string cause_in(std::string_view message);

} // namespace usher::explain
