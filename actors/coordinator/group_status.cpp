#include "usher/actors/coordinator/group_status.hpp"

#include <fmt/core.h>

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
  if (shown == "Finished" || members.succeeded >= minimum)
    return "Finished";
  if (members.running + members.succeeded >= minimum)
    return "Running";
  if (members.counted() >= minimum)
    return "Scheduling";
  // The API's word for a gang that is placed in part, and whose rest cannot be.
  if (members.bound > 0 && members.pending > 0 && (members.failure || members.is_broken))
    return "Unknown";
  if (members.pending == 0 &&
      (shown == "Failed" ||
       (members.failed > 0 && members.failed + members.running + members.succeeded >= minimum)))
    return "Failed";
  return members.is_broken ? "Unknown" : "Pending";
}

model::group_status volcano_status_for(const model::pod_group& group, const group_tally& members) {
  model::group_status status{"", "", members.running, members.succeeded, members.failed};
  const auto say = [&](std::string_view phase, std::string_view reason = "", std::string message = "") {
    status.state = phase;
    status.reason = reason;
    status.message = std::move(message);
    return status;
  };
  const auto& [is_admitted, has_ended, refusal] = members.admission;
  const auto minimum = group.terms.minimum;
  if (members.pending + members.bound == 0 && (has_ended || members.succeeded + members.failed >= minimum))
    return say("Completed", model::volcano_scheduled_reason);
  const bool is_stuck = members.is_broken || (members.pending > 0 && members.failure);
  if (members.counted() >= minimum || (members.bound > 0 && group.status.state == "Running" && !is_stuck))
    return say("Running", model::volcano_scheduled_reason);
  const auto* phase = members.bound > 0 && is_stuck ? "Unknown" : is_admitted ? "Inqueue" : "Pending";
  const bool has_failed = members.pending > 0 && members.failure;
  if (!refusal.empty())
    return say(phase, "NotEnoughResources", refusal);
  if (members.counted() + members.pending - members.gated < minimum && (has_failed || members.is_broken))
    return say(phase, "NotEnoughTasks", fmt::format("fewer pods exist than the {} that it needs", minimum));
  return has_failed ? say(phase, "NotEnoughResources", members.failure->message) : say(phase);
}

} // namespace

model::group_status status_for(const model::object& group, const group_tally& members) {
  const auto& content = group.as<model::pod_group>();
  if (group.key.kind == model::resource::pod_groups)
    return condition_for(content, members);
  if (group.key.kind == model::resource::volcano_groups)
    return volcano_status_for(content, members);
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
