#include "usher/plugins/queues/fair_order.hpp"

namespace usher::plugins {
namespace {

/// Only the resources count of which it gets less than it claims. If there is none, no other queue is in its
/// way. A tie goes to the one with fewer pods, as its jobs may ask for nothing only until they are tried
/// again.
const queue_turn& turn_of(const queue_account& queue, queue_ledger& ledger) {
  if (queue.turn)
    return *queue.turn;
  double used = 0;
  for (std::size_t resource = 0; resource < queue.claim.size(); ++resource) {
    if (ledger.total()[resource] == 0 || !ledger.tree().counts_for(queue, resource) ||
        !queue.exceeds_share(resource, queue.claim[resource]))
      continue;
    const auto own = static_cast<double>(narrowed(queue.allocated[resource] + queue.nominated[resource]));
    const auto share = queue.share_of(resource);
    used = std::max(used, share > 0 ? own / share : 1 + own);
  }
  return queue.turn.emplace(used >= 1 - 1e-9, -std::int64_t{queue.terms.priority}, used,
                            queue.allocated[resource_numbers::pods]);
}

/// Compares the two at the level where their branches part.
bool goes_before(const queue_account& a, const queue_account& b, queue_ledger& ledger) {
  if (a.parent == b.parent)
    return turn_of(a, ledger) < turn_of(b, ledger);
  const auto* own = &a;
  while (own->parent != nullptr && !b.is_under(*own->parent))
    own = own->parent;
  const auto* other = &b;
  while (other->parent != nullptr && other->parent != own->parent)
    other = other->parent;
  return turn_of(*own, ledger) < turn_of(*other, ledger);
}

} // namespace

job_turn turn_of(const job& waiting, const queue_ledger& ledger) {
  double dominant = 0;
  for (std::size_t resource = resource_numbers::pods + 1; resource < waiting.placed.sum.size(); ++resource)
    if (const auto total = ledger.total()[resource]; total > 0)
      dominant = std::max(dominant, static_cast<double>(narrowed(waiting.placed.sum[resource])) /
                                      static_cast<double>(narrowed(total)));
  // A gang that has lost a member goes before those that have yet to start.
  const bool grows = waiting.is_whole();
  return {-std::int64_t{waiting.priority}, grows, grows ? dominant : -dominant, waiting.age()};
}

bool fair_order::add(const model::pod& pod, ordered_pod& place, const node_table& cluster) {
  auto& ledger = ledger_of_(cluster);
  const auto* member = ledger.find(pod.uid);
  if (member == nullptr || member->owner->queue == nullptr)
    return false;
  const auto& owner = *member->owner;
  const auto [entry, is_new] = jobs_.try_emplace(owner.key);
  auto& own = entry->second;
  if (is_new) {
    own = {owner.key, owner.queue_name, turn_of(owner, ledger)};
    queues_[own.queue].jobs[own.turn] = &own;
  }
  own.pods.push_back(place);
  place.list = &own;
  return true;
}

void fair_order::remove(ordered_pod& place) {
  auto* own = static_cast<ready_job*>(place.list);
  own->pods.erase(own->pods.iterator_to(place));
  if (!own->pods.empty())
    return;
  const auto queue = queues_.find(own->queue);
  queue->second.jobs.erase(own->turn);
  if (queue->second.jobs.empty())
    queues_.erase(queue);
  jobs_.erase(model::object_key{own->key});
}

fair_order::ready_queue& fair_order::next_queue(queue_ledger& ledger) {
  const bool is_outdated = std::exchange(terms_edition_, ledger.terms_edition()) != ledger.terms_edition();
  if (is_outdated)
    for (auto& [name, each] : queues_)
      each.account = nullptr;
  ready_queue* best = nullptr;
  for (auto& [name, each] : queues_) {
    if (each.account == nullptr)
      each.account = ledger.tree().find(name);
    if (each.account == nullptr) // It is gone, and its pods are to be told so.
      return each;
    if (best == nullptr || goes_before(*each.account, *best->account, ledger))
      best = &each;
  }
  return *best;
}

ordered_pod& fair_order::next(const node_table& cluster) {
  auto& ledger = ledger_of_(cluster);
  auto& ready = next_queue(ledger).jobs;
  while (true) {
    auto& first = *ready.begin()->second;
    const auto* owner = ledger.find(first.key);
    const auto turn = owner != nullptr ? turn_of(*owner, ledger) : first.turn;
    if (turn == first.turn)
      return first.pods.front();
    ready.erase(ready.begin());
    ready[first.turn = turn] = &first;
  }
}

} // namespace usher::plugins
