#include "usher/plugins/queues/queue_eviction_rules.hpp"

namespace usher::plugins {
namespace {

constexpr std::int32_t system_critical = 2'000'000'000;
// A queue's priority lies between these two.
constexpr std::int64_t rank_of_leaving = INT64_MIN;
constexpr std::int64_t rank_of_preempted = INT64_MAX;

/// For each more important job that waits in the taker's queue: what it lacks, beside the free room and that
/// of the jobs which it may preempt.
std::vector<amounts> gaps_of_jobs_above(const job& taker, queue_ledger& ledger) {
  if (taker.queue->priorities.rbegin()->first <= taker.priority)
    return {};
  std::map<std::int32_t, amounts> placed;
  std::vector<const job*> above;
  for (const auto& [key, each] : ledger.jobs()) {
    if (each.queue != taker.queue)
      continue;
    placed[each.priority].add(each.placed.sum);
    if (each.priority > taker.priority && each.waiting.pods > 0 && !each.is_hopeless &&
        (each.state != job::admission::refused || each.is_lone_pod()))
      above.push_back(&each);
  }
  std::vector<amounts> gaps;
  gaps.reserve(above.size());
  for (const auto* each : above) {
    auto room = ledger.total().beyond(ledger.tree().root().allocated);
    for (auto lower = placed.begin(); lower->first < each->priority; ++lower)
      room.add(lower->second);
    gaps.push_back(each->next_step(each->least_member.value_or(amounts{})).beyond(room));
  }
  return gaps;
}

} // namespace

queue_eviction_rules::queue_eviction_rules(const model::pod& preemptor, const job& taker,
                                           const amounts& request, const amounts& own_nomination,
                                           queue_ledger& ledger)
  : pod_priority_(preemptor.spec.priority), taker_(taker), step_(taker.next_step(request)),
    own_nomination_(own_nomination), ledger_(ledger),
    excesses_(excesses_of(taker, request, own_nomination, ledger)),
    gaps_above_(gaps_of_jobs_above(taker, ledger)) {}

const job_member* queue_eviction_rules::member_of(const model::pod& pod) const {
  const auto* found = pod.job() != nullptr ? ledger_.find(pod.uid) : nullptr;
  return found != nullptr && found->owner->queue != nullptr ? found : nullptr;
}

amounts queue_eviction_rules::freed_under(const queue_account& queue, std::initializer_list<pods> victims,
                                          bool with_leaving) const {
  std::vector<const job_member*> members;
  for (const auto some : victims)
    for (const auto& each : some)
      if (const auto* own = member_of(*each);
          own != nullptr && own->owner->queue->is_under(queue) && (with_leaving || !each->terminating))
        members.push_back(own);
  return claim_charges::freed_by(members, with_leaving);
}

bool queue_eviction_rules::may_take_from(const queue_account& giver) const {
  const auto [known, is_new] = givers_.try_emplace(&giver, true);
  if (!is_new)
    return known->second;
  for (const auto* own = taker_.queue; !giver.is_under(*own); own = own->parent)
    known->second = known->second && is_within_share(*own, taker_, step_, own_nomination_, ledger_);
  for (const auto* other = &giver; !taker_.queue->is_under(*other); other = other->parent)
    known->second = known->second && other->terms.is_reclaimable;
  return known->second;
}

bool queue_eviction_rules::borrows(const queue_account& queue, const queue_account& giver,
                                   const amounts& taken, const amounts& victims) const {
  const auto& tree = ledger_.tree();
  for (std::size_t resource = 0; resource < step_.size(); ++resource)
    if (step_[resource] > 0 && victims[resource] > 0 && ledger_.total()[resource] > 0 &&
        tree.counts_for(*taker_.queue, resource) && tree.counts_for(giver, resource) &&
        queue.exceeds_share(resource, queue.allocated[resource] - taken[resource]))
      return true;
  return false;
}

std::optional<eviction_rules::standing> queue_eviction_rules::standing_of(const model::pod& victim) const {
  const auto* own = member_of(victim);
  if (own != nullptr && own->owner == &taker_)
    return std::nullopt;
  const bool is_reclaim = own != nullptr && own->owner->queue != taker_.queue;
  const auto priority = own != nullptr ? own->owner->priority : victim.spec.priority;
  if (is_reclaim ? !may_take_from(*own->owner->queue)
                 : priority >= (own != nullptr ? taker_.priority : pod_priority_))
    return std::nullopt;
  if (victim.terminating)
    return standing{rank_of_leaving, priority};
  if (victim.job() != nullptr && !victim.job()->is_preemptable)
    return std::nullopt;
  if (!is_reclaim)
    return standing{rank_of_preempted, priority};
  const auto& giver = *own->owner->queue;
  if (victim.spec.priority >= system_critical || !borrows(giver, giver, {}, claim_charges::use_of(*own)))
    return std::nullopt;
  return standing{giver.terms.priority, priority, true};
}

bool queue_eviction_rules::would_go_to_a_job_above(pods taken, amounts victims) const {
  if (gaps_above_.empty())
    return false;
  victims.add(
    freed_under(ledger_.tree().root(), {taken}, false).beyond(freed_under(*taker_.queue, {taken}, false)));
  return std::ranges::any_of(gaps_above_, [&](const amounts& gap) { return gap.is_within(victims); });
}

bool queue_eviction_rules::allows(pods taken, pods more) const {
  const auto stays = [](const model::pod_ptr& each) { return !each->terminating; };
  const auto is_shielded = [&](const model::pod_ptr& each) {
    return stays(each) && each->job() != nullptr && !each->job()->is_preemptable;
  };
  if (std::ranges::any_of(more, is_shielded))
    return false;
  const auto* first = std::ranges::any_of(more, stays) ? member_of(*more.front()) : nullptr;
  if (first == nullptr)
    return true;
  const auto& giver = *first->owner->queue;
  auto victims = freed_under(giver, {more}, false);
  for (const auto& each : more) // A claim that they share with others may come free with later victims.
    if (const auto* own = member_of(*each); own != nullptr && own->claims)
      victims.raise_to(claim_charges::use_of(*own));
  if (&giver != taker_.queue && would_go_to_a_job_above(taken, victims))
    return false;
  for (const auto* queue = &giver; !taker_.queue->is_under(*queue); queue = queue->parent) {
    if (!borrows(*queue, giver, freed_under(*queue, {taken}, false), victims))
      return false;
    if (!queue->has_guarantee)
      continue;
    const auto freed = freed_under(*queue, {taken, more}, false);
    for (std::size_t resource = 0; resource < victims.size(); ++resource)
      if (victims[resource] > 0 && queue->allocated[resource] - freed[resource] < queue->guarantee[resource])
        return false;
  }
  return true;
}

bool queue_eviction_rules::is_within_limit(pods victims) const {
  return std::ranges::all_of(excesses_, [&](const excess& each) {
    return freed_under(*each.queue, {victims}, true)[each.resource] >= each.amount;
  });
}

bool queue_eviction_rules::helps_with_limit(pods victims, const model::pod& more) const {
  const auto* own = member_of(more);
  return own != nullptr && std::ranges::any_of(excesses_, [&](const excess& each) {
           return claim_charges::use_of(*own)[each.resource] > 0 &&
                  own->owner->queue->is_under(*each.queue) &&
                  freed_under(*each.queue, {victims}, true)[each.resource] < each.amount;
         });
}

std::vector<model::pod_ptr> queue_eviction_rules::pods_under_limit() const {
  std::vector<model::pod_ptr> found;
  ledger_.for_each_placed([&](const job_member& each) {
    if (helps_with_limit({}, *each.pod))
      found.push_back(each.pod);
  });
  return found;
}

} // namespace usher::plugins
