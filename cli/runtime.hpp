#pragma once

#include <caf/actor_system_config.hpp>

namespace usher::cli {

/// Sets CAF up for a scheduler with this many shards.
class runtime_config : public caf::actor_system_config {
public:
  explicit runtime_config(std::size_t shards);
};

} // namespace usher::cli
