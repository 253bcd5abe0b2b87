#pragma once

#include "usher/plugins/framework/change.hpp"

namespace usher::scheduling {

/// The cache numbers its changes in order, so that the queue can tell which of them an attempt has seen.
struct numbered_change {
  std::uint64_t number = 0;
  plugins::change change;
};

} // namespace usher::scheduling
