#include "usher/actors/coordinator/group_status.hpp"

#include <utility>

namespace usher::actors {
namespace {

model::group_status condition_for(const model::pod_group& group, const group_tally& members) {
  if (group.status.state == "Scheduled")
    return group.status;
  if (members.counted() >= group.terms.minimum)
    return {"Scheduled"};
  return members.failure ? model::group_status{members.failure->reason, members.failure->message}
                         : group.status;
}

std::string phase_for(const model::pod_group& group, const group_tally& members) {
  const auto minimum = group.terms.minimum;
  const auto& shown = group.status.state;
  if (shown == "Finished" || shown == "Failed")
    return shown;
  if (members.succeeded >= minimum)
    return "Finished";
  if (members.failed > 0 && members.failed + members.running + members.succeeded >= minimum)
    return "Failed";
  if (members.running + members.succeeded >= minimum)
    return "Running";
  if (members.counted() >= minimum)
    return "Scheduling";
  if (members.bound > 0 && members.pending > 0 && members.failure)
    return "Unknown"; // The API's word for a gang that is placed in part, and whose rest cannot be.
  return "Pending";
}

} // namespace

model::group_status status_for(const model::object& group, const group_tally& members) {
  const auto& content = group.as<model::pod_group>();
  if (group.key.kind == model::resource::pod_groups)
    return condition_for(content, members);
  return {phase_for(content, members), "", members.running, members.succeeded, members.failed};
}

std::optional<model::group_status> status_tracker::next_write(const model::object& group,
                                                              const group_tally& members) {
  auto status = status_for(group, members);
  is_owed_ |= std::exchange(wanted_, status) != status;
  const bool may_be_under_way = written_for_ == group.version;
  is_owed_ &= may_be_under_way || status != group.as<model::pod_group>().status;
  // That write may have been given up, so a new state does not wait for it.
  if (!is_owed_ || (may_be_under_way && status.state == written_state_))
    return std::nullopt;
  written_for_ = group.version;
  written_state_ = status.state;
  return status;
}

} // namespace usher::actors
