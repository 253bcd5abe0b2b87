#pragma once

#include "usher/model/base/readings.hpp"

namespace usher::actors {

/// This process's use of CPU, memory and file descriptors, from the kernel.
model::readings measure_process();

} // namespace usher::actors
