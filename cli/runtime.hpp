#pragma once

#include <caf/actor_system_config.hpp>

namespace usher::cli {

/// Sets CAF up for a scheduler whose shards, but for the first, have threads of their own.
class runtime_config : public caf::actor_system_config {
public:
  runtime_config();
};

} // namespace usher::cli
