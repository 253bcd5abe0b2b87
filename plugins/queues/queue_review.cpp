#include "usher/plugins/queues/queue_review.hpp"

#include "usher/model/formats/field.hpp"
#include "usher/plugins/queues/ceilings.hpp"
#include "usher/plugins/queues/job_admission.hpp"

#include <fmt/core.h>

namespace usher::plugins {

std::string why_held_back(const job& waiting, queue_ledger& ledger) {
  if (waiting.is_lone_pod())
    return why_closed(waiting, ledger);
  // A queue that closes lets the jobs finish that it has started.
  if (!waiting.group || (waiting.queue != nullptr && waiting.state != job::admission::refused))
    return {};
  return fmt::format("pod group is not admitted ({}): {}", model::quoted(waiting.key.name),
                     waiting.queue != nullptr ? waiting.refusal : why_closed(waiting, ledger));
}

void queue_review::note_over_ceiling(const job& waiting, const amounts& more) {
  constexpr std::size_t most_sizes = 16;
  auto total = waiting.placed.sum;
  total.add(more);
  auto& known = seen_[waiting.key].over_ceiling;
  if (std::ranges::any_of(known, [&](const amounts& each) { return each.is_within(total); }))
    return;
  std::erase_if(known, [&](const amounts& each) { return total.is_within(each); });
  if (known.size() < most_sizes)
    known.push_back(std::move(total));
}

bool queue_review::is_under_ceiling(const job& waiting, last_seen& seen, queue_ledger& ledger) {
  const auto fits = [&](const amounts& total) {
    return waiting.queue == nullptr ||
           excesses_of(waiting, total.beyond(waiting.placed.sum), waiting.nominated.sum, ledger).empty();
  };
  if (std::ranges::none_of(seen.over_ceiling, fits))
    return false;
  seen.over_ceiling.clear();
  return true;
}

policy_news queue_review::run(queue_ledger& ledger, const std::function<void()>& refresh) {
  const bool has_new_terms = std::exchange(terms_edition_, ledger.terms_edition()) != ledger.terms_edition();
  if (std::exchange(offered_, ledger.room().offered()) != ledger.room().offered() || has_new_terms)
    for (auto& [key, each] : ledger.jobs())
      review_admission(each, ledger);
  for (const auto& [name, queue] : ledger.tree().all())
    admit_jobs(queue, ledger);
  refresh();

  std::set<std::string> borrowers;
  for (const auto* each : ledger.borrowers())
    borrowers.insert(each->name);
  const bool has_new_victims = has_new_terms || !std::ranges::includes(borrowers_, borrowers);
  borrowers_ = std::move(borrowers);

  std::unordered_map<const queue_account*, std::map<std::int32_t, std::size_t>> waiting;
  for (const auto& [key, each] : ledger.jobs())
    if (each.waiting.pods > 0 && !each.is_hopeless)
      ++waiting[each.queue][each.priority];

  policy_news news;
  std::vector<const job*> helped;
  std::erase_if(seen_, [&](const auto& each) { return ledger.find(each.first) == nullptr; });
  for (const auto& [key, each] : ledger.jobs()) {
    auto& seen = seen_[key];
    if (auto now = std::tuple{each.was_admitted, each.has_ended(), each.refusal};
        each.group && now != seen.admission) {
      seen.admission = std::move(now);
      news.groups.push_back(key);
    }
    if (each.waiting.pods == 0)
      continue;
    const bool can_reclaim =
      each.queue != nullptr && ledger.has_borrowers() &&
      (!each.undecided.is_within({}) ||
       is_within_share(*each.queue, each, each.next_step(each.least_member.value_or(amounts{})),
                       each.nominated.sum, ledger));
    std::size_t above = 0;
    for (const auto& [priority, count] : waiting[each.queue])
      above += priority > each.priority ? count : 0;
    const bool has_fewer_above = std::exchange(seen.jobs_above, above) > above;
    bool is_helped = can_reclaim && (!seen.could_reclaim || has_new_victims || has_fewer_above);
    seen.could_reclaim = can_reclaim;
    if (seen.held_back && *seen.held_back != why_held_back(each, ledger)) {
      seen.held_back.reset();
      is_helped = true;
    }
    if (is_under_ceiling(each, seen, ledger) || (is_helped && !seen.held_back))
      helped.push_back(&each);
  }
  std::ranges::sort(helped, {}, &job::ticket);
  for (const auto* each : helped)
    for (const auto& member : each->pending)
      news.due.push_back(member.pod->uid);
  edition_ = ledger.edition();
  return news;
}

} // namespace usher::plugins
