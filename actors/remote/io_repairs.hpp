#pragma once

#include <caf/fwd.hpp>

namespace usher::actors {

/// Mends faults of CAF's I/O module, which has to be loaded too.
void load_io_repairs(caf::actor_system_config& config);

/// The actor that speaks CAF's protocol on every connection.
caf::actor broker_of(caf::actor_system& system);

} // namespace usher::actors
