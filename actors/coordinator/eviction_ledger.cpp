#include "usher/actors/coordinator/eviction_ledger.hpp"

namespace usher::actors {

using messages::setback;

std::vector<model::pod_ptr> eviction_ledger::open(const model::pod_ptr& preemptor,
                                                  messages::returned_pod afterwards,
                                                  std::span<const model::pod_ptr> victims) {
  preemptors_[preemptor->uid] = {std::move(afterwards), victims.size()};
  std::vector<model::pod_ptr> fresh;
  for (const auto& victim : victims) {
    auto& waiting = victims_[victim->uid];
    if (waiting.empty())
      fresh.push_back(victim);
    waiting.push_back(preemptor);
  }
  return fresh;
}

model::pod_ptr eviction_ledger::preemptor_of(const model::pod_uid& victim) const {
  const auto found = victims_.find(victim);
  return found == victims_.end() ? nullptr : found->second.front();
}

std::vector<messages::returned_pod> eviction_ledger::settle(const model::pod_uid& victim, fate outcome) {
  std::vector<messages::returned_pod> released;
  const auto entry = victims_.extract(victim);
  if (!entry)
    return released;
  for (const auto& preemptor : entry.mapped()) {
    auto& [afterwards, victims] = preemptors_.at(preemptor->uid);
    // A victim that is still there needs time to stop, and one that was spared calls for a new search.
    if (outcome != fate::gone)
      afterwards.setback =
        std::max(afterwards.setback, outcome == fate::spared ? setback::error : setback::rejected_late);
    if (--victims == 0) {
      released.push_back(std::move(afterwards));
      preemptors_.erase(preemptor->uid);
    }
  }
  return released;
}

} // namespace usher::actors
