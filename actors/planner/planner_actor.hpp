#pragma once

#include "usher/messages/internal/interfaces.hpp"

#include <stop_token>

namespace usher::actors {

/// Makes one plan, sends it to the coordinator, and ends. After `stop` it soon ends with no plan. A thread of
/// its own has the lowest priority.
void spawn_planner(caf::actor_system& system, messages::plan_order order, const caf::actor_addr& coordinator,
                   std::stop_token stop, bool has_own_thread);

} // namespace usher::actors
