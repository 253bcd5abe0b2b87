#include "usher/plugins/queues/job_admission.hpp"

#include "usher/model/formats/field.hpp"
#include "usher/model/words.hpp"
#include "usher/plugins/queues/ceilings.hpp"

#include <fmt/core.h>

namespace usher::plugins {
namespace {

/// The most of one resource that the jobs under one queue may be charged.
struct ceiling {
  const queue_account* queue = nullptr;
  std::size_t resource = 0;
  amounts::value limit = 0;
  bool is_cluster = false;     ///< It is what the nodes offer, and not a capability.
  bool has_guarantees = false; ///< Those of other queues have been taken off it.

  /// Then the filters say as much, and a group with pods is better off reserving nodes.
  bool is_only_size() const { return is_cluster && !has_guarantees; }
};

std::vector<ceiling> ceilings_over(const queue_account& leaf, queue_ledger& ledger) {
  std::vector<ceiling> all;
  amounts others;
  for (const auto* queue = &leaf; queue != nullptr; queue = queue->parent) {
    for (const auto& [resource, limit] : queue->capability) {
      all.push_back({&leaf, resource, std::max(limit - others[resource], leaf.guarantee[resource]), false,
                     others[resource] > 0});
      if (queue != &leaf)
        all.push_back({queue, resource, limit});
    }
    if (queue->parent != nullptr && queue->parent->has_guarantee)
      for (const auto* other : queue->parent->children)
        others.add(other == queue ? amounts{} : other->guarantee);
  }
  const auto& offered = ledger.room().offered();
  for (std::size_t resource = 0; resource < offered.size(); ++resource)
    if (offered[resource] > 0)
      all.push_back({&leaf, resource,
                     std::max(offered[resource] - others[resource], leaf.guarantee[resource]), true,
                     others[resource] > 0});
  return all;
}

std::string ceiling_text(const ceiling& over, queue_ledger& ledger) {
  const auto amount = model::with_unit(ledger.numbers().name_of(over.resource), narrowed(over.limit));
  return fmt::format("{}, {}{}", amount,
                     over.is_cluster ? "which is all that the nodes offer" : "by its capability",
                     over.has_guarantees ? ", less what other queues are guaranteed" : "");
}

class admission_pass {
public:
  admission_pass(const queue_account& leaf, queue_ledger& ledger)
    : leaf_(leaf), ledger_(ledger), list_(ledger.waiting_in(leaf)), ceilings_(ceilings_over(leaf, ledger)) {}

  void run() {
    std::vector<job*> waiting(list_.jobs.begin(), list_.jobs.end());
    std::ranges::sort(waiting, [](const job* a, const job* b) {
      return a->priority != b->priority ? a->priority > b->priority : a->age() < b->age();
    });
    list_.first.reset();
    for (auto* each : waiting) {
      const auto need = each->need();
      const auto before = std::pair{each->state, each->exceeds_cluster};
      each->state = judge(*each, need);
      each->exceeds_cluster = too_low_for(need) != nullptr;
      if (each->state != before.first || !need.is_within(each->admitted_need))
        each->admitted_need = need;
      each->was_admitted |= each->state == job::admission::admitted;
      if (before != std::pair{each->state, each->exceeds_cluster})
        ledger_.rebook(*each);
    }
    list_.is_stale = false;
  }

  /// Null if the job would fit under all of them with the queue to itself.
  const ceiling* too_low_for(const amounts& need) const {
    const auto found =
      std::ranges::find_if(ceilings_, [&](const ceiling& each) { return need[each.resource] > each.limit; });
    return found == ceilings_.end() ? nullptr : &*found;
  }

private:
  job::admission judge(job& waiting, const amounts& need) {
    using enum job::admission;
    if (waiting.refusal = why_closed(waiting, ledger_); !waiting.refusal.empty())
      return refused;
    const bool has_pods = waiting.waiting.pods + waiting.placed.pods + waiting.succeeded >= waiting.minimum();
    if (const auto* low = too_low_for(need)) {
      waiting.refusal =
        fmt::format("it needs {}, and the queue {} may never use more than {}",
                    model::with_unit(ledger_.numbers().name_of(low->resource), narrowed(need[low->resource])),
                    model::quoted(low->queue->name), ceiling_text(*low, ledger_));
      return has_pods && low->is_only_size() ? on_trial : refused;
    }
    if (waiting.is_hopeless)
      return on_trial;
    if (const auto& first = list_.first; first && first->first == waiting.priority) {
      for (std::size_t resource = 0; resource < need.size(); ++resource) {
        if (need[resource] > 0 && first->second[resource] > 0) {
          waiting.refusal = fmt::format("an earlier pod group of the queue {} waits for {}",
                                        model::quoted(leaf_.name), ledger_.numbers().name_of(resource));
          return refused;
        }
      }
    }

    amounts lacking;
    const auto* full = full_for(waiting, need, lacking);
    if (full == nullptr)
      return admitted;
    waiting.refusal = fmt::format("beside the jobs that it has admitted, the queue {} would exceed {}",
                                  model::quoted(full->queue->name), ceiling_text(*full, ledger_));
    if (has_pods && full->is_only_size())
      return on_trial;
    if (!list_.first)
      list_.first = {waiting.priority, std::move(lacking)};
    return refused;
  }

  /// The first ceiling that the job would pass. `lacking` gets the resources of all of them.
  const ceiling* full_for(const job& waiting, const amounts& need, amounts& lacking) {
    const ceiling* first = nullptr;
    for (const auto& each : ceilings_) {
      const auto resource = each.resource;
      const auto charged =
        each.queue->sum_from(waiting.priority, &queue_account::by_priority::charged)[resource] -
        waiting.booked->charged[resource];
      if (need[resource] == 0 || charged + need[resource] <= each.limit ||
          (each.queue != &leaf_ && may_reclaim(waiting, each, need)))
        continue;
      lacking.at(resource) = 1;
      first = first == nullptr || (first->is_only_size() && !each.is_only_size()) ? &each : first;
    }
    return first;
  }

  /// Under a parent's capability the siblings may have borrowed its part. The job counts for no share yet, so
  /// this goes by the least that its queue gets once it does.
  bool may_reclaim(const job& waiting, const ceiling& shared, const amounts& need) const {
    const auto resource = shared.resource;
    auto part = static_cast<double>(shared.limit);
    for (const auto* queue = &leaf_; queue != shared.queue; queue = queue->parent) {
      double weights = 0;
      for (const auto* each : queue->parent->children)
        weights += each == queue || each->claim[resource] > 0 ? each->terms.weight : 0;
      part *= queue->terms.weight / weights;
    }
    const auto wanted =
      leaf_.sum_from(waiting.priority, &queue_account::by_priority::charged)[resource] + need[resource];
    return wanted <= std::max(leaf_.deserved[resource], leaf_.guarantee[resource]) ||
           static_cast<double>(wanted) <= part;
  }

  const queue_account& leaf_;
  queue_ledger& ledger_;
  queue_ledger::waiting_list& list_;
  std::vector<ceiling> ceilings_;
};

} // namespace

void admit_jobs(const queue_account& queue, queue_ledger& ledger) {
  if (auto& list = ledger.waiting_in(queue); list.jobs.empty())
    list = {.is_stale = false};
  else
    admission_pass{queue, ledger}.run();
}

std::string why_closed(const job& waiting, queue_ledger& ledger) {
  if (const auto* group = content_of<model::pod_group>(waiting.group)) {
    if (!group->terms.unreadable.empty())
      return "usher cannot read it: " + group->terms.unreadable;
    if (!group->terms.unsupported.empty())
      return "usher does not support " + group->terms.unsupported;
  }
  if (const auto& problem = ledger.tree().why_unknown(); !problem.empty())
    return problem;
  const auto* queue = waiting.queue;
  const auto problem = queue == nullptr ? "does not exist"
                       : queue->problem.empty() && !queue->children.empty()
                         ? "has queues below it, and only those take jobs"
                         : queue->problem;
  return problem.empty() ? "" : fmt::format("the queue {} {}", model::quoted(waiting.queue_name), problem);
}

void review_admission(job& admitted, queue_ledger& ledger) {
  if (admitted.state != job::admission::admitted || admitted.placed.pods > 0 || admitted.queue == nullptr)
    return;
  if (why_closed(admitted, ledger).empty() &&
      admission_pass{*admitted.queue, ledger}.too_low_for(admitted.need()) == nullptr)
    return;
  admitted.state = job::admission::refused;
  ledger.rebook(admitted);
}

} // namespace usher::plugins
