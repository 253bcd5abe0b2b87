#pragma once

#include "usher/messages/internal/snapshot.hpp"

namespace usher::actors {

/// A few lines for people. The first has the counts.
std::vector<std::string> summary_of(const messages::shadow_tally& tally);

} // namespace usher::actors
