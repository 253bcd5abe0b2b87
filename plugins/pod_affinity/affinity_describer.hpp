#pragma once

#include "usher/plugins/framework/obstacle.hpp"

namespace usher::plugins {

/// InterPodAffinity's numbers for `explain`. It looks at each placed pod once, for all nodes.
describer affinity_describer(const subject& who);

} // namespace usher::plugins
