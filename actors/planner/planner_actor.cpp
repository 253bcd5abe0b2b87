#include "usher/actors/planner/planner_actor.hpp"

#include "usher/actors/shell.hpp"
#include "usher/explain/plans/planner.hpp"
#include "usher/explain/sandbox/sandbox.hpp"

#include <caf/event_based_actor.hpp>

#include <sys/resource.h>
#include <unistd.h>

namespace usher::actors {
namespace {

messages::plan_made plan_for(messages::plan_order order, std::stop_token stop) {
  try {
    explain::sandbox box{order.cluster};
    box.set_time(order.time);
    for (const auto& row : order.cluster.nodes)
      if (row.load)
        order.limits.loads[row.name] = *row.load;
    auto moves = box.begin_transaction();
    return {explain::make_plan(moves, {order.cluster.profiles,
                                       order.settings,
                                       std::move(order.cluster.pending),
                                       {},
                                       std::move(order.limits),
                                       std::move(stop)})};
  } catch (const std::exception& error) { // No plan is worth the scheduler's life.
    return {.problem = error.what()};
  }
}

} // namespace

void spawn_planner(caf::actor_system& system, messages::plan_order order, const caf::actor_addr& coordinator,
                   std::stop_token stop, bool has_own_thread) {
  const auto work = [held = std::make_shared<messages::plan_order>(std::move(order)), stop = std::move(stop),
                     reply = mail_slot<messages::coordinator_actor>{coordinator}](bool is_detached) {
    constexpr int lowest_priority = 19;
    if (is_detached)
      setpriority(PRIO_PROCESS, gettid(), lowest_priority);
    reply(plan_for(std::move(*held), stop));
  };
  has_own_thread ? system.spawn<caf::detached>(work, true) : system.spawn(work, false);
}

} // namespace usher::actors
