#include "usher/actors/coordinator/eviction_tracker.hpp"

namespace usher::actors {
namespace {

using messages::requeue_reason;
using fate = eviction_tracker::fate;

requeue_reason reason_after(fate worst) {
  return worst == fate::off_the_node  ? requeue_reason::none
         : worst == fate::terminating ? requeue_reason::awaits_victims
                                      : requeue_reason::error;
}

} // namespace

std::vector<model::pod_ptr> eviction_tracker::open(const model::pod_ptr& preemptor,
                                                   messages::returned_pod afterwards,
                                                   std::span<const model::pod_ptr> victims) {
  auto& opened = preemptors_[preemptor->uid] = {std::move(afterwards)};
  std::vector<model::pod_ptr> fresh;
  for (const auto& victim : victims) {
    auto& waiting = victims_[opened.victims.emplace_back(victim->uid)];
    if (waiting.empty())
      fresh.push_back(victim);
    waiting.push_back(preemptor);
  }
  return fresh;
}

model::pod_ptr eviction_tracker::preemptor_of(const model::pod_uid& victim) const {
  const auto found = victims_.find(victim);
  return found == victims_.end() ? nullptr : found->second.front();
}

std::vector<messages::returned_pod> eviction_tracker::settle(const model::pod_uid& victim, fate outcome) {
  std::vector<messages::returned_pod> released;
  const auto entry = victims_.extract(victim);
  if (!entry)
    return released;
  for (const auto& preemptor : entry.mapped()) {
    auto& [afterwards, victims, worst] = preemptors_.at(preemptor->uid);
    std::erase(victims, victim);
    worst = std::max(worst, outcome);
    if (victims.empty()) {
      released.emplace_back(std::move(afterwards)).reason = reason_after(worst);
      preemptors_.erase(preemptor->uid);
    }
  }
  return released;
}

void eviction_tracker::close(const model::pod_uid& preemptor) {
  const auto entry =
    preemptors_.empty() ? decltype(preemptors_)::node_type{} : preemptors_.extract(preemptor);
  if (!entry)
    return;
  for (const auto& victim : entry.mapped().victims) {
    auto& waiting = victims_.at(victim);
    std::erase_if(waiting, [&](const model::pod_ptr& each) { return each->uid == preemptor; });
    if (waiting.empty())
      victims_.erase(victim);
  }
}

} // namespace usher::actors
