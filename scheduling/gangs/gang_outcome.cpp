#include "usher/scheduling/gangs/gang_outcome.hpp"

#include "usher/plugins/extenders/extender_plugin.hpp"

namespace usher::scheduling {

bool gang_outcome::lacks_room(const plugins::profile& profile) const {
  auto others = profile.queueing.plugin != nullptr ? plugins::just(profile.queueing.id) : 0;
  if (const auto* extenders = plugins::extender_plugin::of(profile))
    others |= plugins::just(extenders->id());
  const auto is_by_others = [&](const unassigned_member& each) {
    return (each.why.rejected_by.plugins & others) != 0;
  };
  return how == ending::unplaced && error.empty() && !members.was_refused_a_node &&
         (members.others.empty() || !is_by_others(members.others.front()));
}

} // namespace usher::scheduling
