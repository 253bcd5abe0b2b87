#include "usher/actors/coordinator/clients/binding_tracker.hpp"

#include <algorithm>
#include <utility>

namespace usher::actors {

void binding_tracker::start(record&& begun) {
  const auto& binding = unsent_.start.emplace_back(begun.binding);
  holding_back_ += begun.holds_others_back ? 1 : 0;
  records_.insert_or_assign(binding->pod().uid, std::move(begun));
  ++in_window_;
}

binding_tracker::record& binding_tracker::leave_window(const model::pod_uid& pod) {
  auto& found = records_.at(pod);
  in_window_ -= std::exchange(found.is_in_window, false) ? 1 : 0;
  return found;
}

binding_tracker::record binding_tracker::end(const model::pod_uid& pod) {
  const auto found = records_.find(pod);
  auto ended = std::move(found->second);
  records_.erase(found);
  in_window_ -= ended.is_in_window ? 1 : 0;
  reviews_.end(pod);
  holding_back_ -= ended.holds_others_back ? 1 : 0;
  return ended;
}

const binding_tracker::record* binding_tracker::find(const model::pod_uid& pod) const {
  const auto found = records_.find(pod);
  return found != records_.end() ? &found->second : nullptr;
}

void binding_tracker::signal(std::vector<plugins::wait_signal>&& signals) {
  std::ranges::move(signals, std::back_inserter(unsent_.signals));
}

binding_tracker::record& binding_tracker::tell_displaced(messages::displaced_pod pod) {
  auto& found = records_.at(pod.uid);
  found.recall = recall::asked;
  unsent_.displaced.push_back(std::move(pod));
  return found;
}

const binding_tracker::record* binding_tracker::note_too_late(const model::pod_uid& pod) {
  const auto found = records_.find(pod);
  if (found == records_.end())
    return nullptr;
  found->second.recall = recall::too_late;
  return &found->second;
}

messages::binder_orders binding_tracker::next_orders(bool more_will_follow, model::duration work) {
  work_since_orders_ += work;
  if (more_will_follow && unsent_.start.size() < bindings_a_message && !unsent_.is_pressing() &&
      work_since_orders_ < longest_between_orders)
    return {};
  work_since_orders_ = {};
  return std::exchange(unsent_, {});
}

} // namespace usher::actors
