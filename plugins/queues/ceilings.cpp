#include "usher/plugins/queues/ceilings.hpp"

#include "usher/model/formats/field.hpp"
#include "usher/model/words.hpp"

#include <fmt/core.h>

namespace usher::plugins {
namespace {

amounts::value used_by(const queue_account& queue, std::size_t resource) {
  return queue.allocated[resource] + queue.leaving[resource] + queue.nominated[resource];
}

/// What is guaranteed to the queue or to those below it, and is not in use.
amounts::value idle_guarantee_of(const queue_account& queue, std::size_t resource) {
  if (queue.guarantee[resource] == 0)
    return 0;
  amounts::value below = 0;
  for (const auto* child : queue.children)
    below += idle_guarantee_of(*child, resource);
  return std::max(below, queue.guarantee[resource] - used_by(queue, resource));
}

std::optional<amounts::value> capability_of(const queue_account& queue, std::size_t resource) {
  for (const auto& [own, amount] : queue.capability)
    if (own == resource)
      return amount;
  return std::nullopt;
}

void check_ceilings(const job& taker, std::size_t resource, amounts::value more, amounts::value total,
                    std::vector<excess>& into) {
  amounts::value kept = 0;
  const queue_account* below = nullptr;
  for (const auto* queue = taker.queue; queue != nullptr; below = std::exchange(queue, queue->parent)) {
    const bool is_guaranteed =
      below != nullptr && used_by(*below, resource) + more + kept <= below->guarantee[resource];
    if (below != nullptr && queue->has_guarantee && !is_guaranteed)
      for (const auto* other : queue->children)
        kept += other == below ? 0 : idle_guarantee_of(*other, resource);
    const auto wanted = used_by(*queue, resource) + more;
    auto limit = capability_of(*queue, resource);
    if (limit && wanted > *limit) {
      into.push_back({queue, resource, wanted + kept - *limit, excess::cause::capability});
      continue;
    }
    if (queue->parent == nullptr && !is_guaranteed)
      limit = std::min(total, limit.value_or(total));
    if (limit && kept > 0 && wanted + kept > *limit)
      into.push_back({queue, resource, wanted + kept - *limit, excess::cause::guarantees});
  }
}

/// For what a job takes beyond its own minimum.
void check_promises(const job& taker, const amounts& more, queue_ledger& ledger, std::vector<excess>& into) {
  if (const auto& first = ledger.waiting_in(*taker.queue).first; first && first->first == taker.priority)
    for (std::size_t resource = 0; resource < more.size(); ++resource)
      if (more[resource] > 0 && first->second[resource] > 0)
        into.push_back({taker.queue, resource, more[resource], excess::cause::promises});
  for (const auto* queue = taker.queue; queue != nullptr; queue = queue->parent) {
    if (queue->capability.empty())
      continue;
    const auto promised =
      queue->sum_from(taker.priority, &queue_account::by_priority::promised).beyond(taker.booked->promised);
    for (const auto& [resource, limit] : queue->capability)
      if (const auto over = used_by(*queue, resource) + more[resource] + promised[resource] - limit;
          more[resource] > 0 && promised[resource] > 0 && over > 0)
        into.push_back({queue, resource, over, excess::cause::promises});
  }
}

} // namespace

std::vector<excess> excesses_of(const job& taker, const amounts& more, const amounts& own_nomination,
                                queue_ledger& ledger) {
  std::vector<excess> found;
  for (std::size_t resource = 0; resource < more.size(); ++resource)
    if (more[resource] > 0)
      check_ceilings(taker, resource, more[resource] - own_nomination[resource], ledger.total()[resource],
                     found);
  const bool grows =
    taker.is_lone_pod() || (taker.is_whole() && !more.beyond(taker.booked->promised).is_within(amounts{}));
  if (found.empty() && grows && own_nomination.is_within({}))
    check_promises(taker, taker.is_lone_pod() ? more : more.beyond(taker.booked->promised), ledger, found);
  return found;
}

std::string excess_text(const excess& over, const job& taker, queue_ledger& ledger) {
  const auto& resource = ledger.numbers().name_of(over.resource);
  const auto name = model::quoted(over.queue->name);
  if (over.why == excess::cause::capability)
    return fmt::format(
      "the queue {} would exceed its capability of {}", name,
      model::with_unit(resource, narrowed(capability_of(*over.queue, over.resource).value_or(0))));
  if (over.why == excess::cause::guarantees)
    return fmt::format("the queue {} may not use the {} that is guaranteed to other queues",
                       model::quoted(taker.queue->name), resource);
  return fmt::format("the queue {} keeps the rest of its {} for pod groups that have yet to start", name,
                     resource);
}

bool is_within_share(const queue_account& queue, const job& taker, const amounts& more,
                     const amounts& own_nomination, queue_ledger& ledger) {
  bool asks_for_any = false;
  for (std::size_t resource = 0; resource < more.size(); ++resource) {
    if (more[resource] == 0 || ledger.total()[resource] == 0 ||
        !ledger.tree().counts_for(*taker.queue, resource))
      continue;
    asks_for_any = true;
    if (queue.exceeds_share(resource, queue.allocated[resource] + queue.nominated[resource] -
                                        own_nomination[resource] + more[resource]))
      return false;
  }
  return asks_for_any;
}

} // namespace usher::plugins
