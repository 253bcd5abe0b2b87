#include "usher/plugins/queues/fair_queues.hpp"

#include "usher/plugins/queues/fair_order.hpp"
#include "usher/plugins/queues/job_admission.hpp"
#include "usher/plugins/queues/queue_eviction_rules.hpp"
#include "usher/plugins/queues/queue_review.hpp"
#include "usher/plugins/queues/queue_status.hpp"

namespace usher::plugins {
namespace {

void admit_if_stale(const job& waiting, queue_ledger& ledger) {
  if (waiting.queue != nullptr && ledger.waiting_in(*waiting.queue).is_stale)
    admit_jobs(*waiting.queue, ledger);
}

bool waits_for_a_turn(const job& any) {
  return any.waiting.pods > 0 || (any.group && any.state != job::admission::admitted && !any.has_ended());
}

} // namespace

/// A pod whose turn it is.
struct fair_queues::asker {
  queue_ledger& ledger;
  job& owner;
  amounts request;
  amounts own_nomination;

  bool is_within_share() const {
    return plugins::is_within_share(*owner.queue, owner, owner.next_step(request), own_nomination, ledger);
  }

  bool may_evict(const model::pod& pod) const {
    const auto& queue = *owner.queue;
    return queue.priorities.begin()->first < owner.priority ||
           ledger.room().has_outsider_below(pod.spec.priority) ||
           ((ledger.has_borrowers() || ledger.tree().root().leaving[resource_numbers::pods] > 0) &&
            is_within_share());
  }
};

fair_queues::fair_queues(const features& enabled) : dialect_(dialect_of(enabled.devices)) {}

bool fair_queues::is_in_use(const node_table& cluster) const {
  return !cluster.objects_of(model::resource::volcano_groups).empty();
}

queue_ledger& fair_queues::ledger_of(const node_table& cluster) const {
  auto& ledger = cluster.index<queue_ledger>();
  ledger.refresh(cluster, dialect_);
  return ledger;
}

std::optional<fair_queues::asker> fair_queues::asker_of(const model::pod& pod,
                                                        const node_table& cluster) const {
  if (pod.job() == nullptr || !is_in_use(cluster))
    return std::nullopt;
  auto& ledger = ledger_of(cluster);
  const auto* member = ledger.find(pod.uid);
  if (member == nullptr)
    return std::nullopt;
  // `explain` asks about edited copies.
  const bool is_same = member->pod.get() == &pod || member->pod->spec.uses == pod.spec.uses;
  asker found{ledger, *member->owner,
              is_same ? member->charge : ledger.room().charge_of(pod, cluster, ledger.numbers())};
  if (member->counts_as_used())
    found.own_nomination = member->charge;
  return found;
}

pre_filter_result fair_queues::pre_filter(const model::pod& pod, const node_table& cluster) const {
  const auto who = asker_of(pod, cluster);
  if (!who || who->ledger.find(pod.uid)->is_placed())
    return {verdict::skip()};
  auto& [ledger, owner, request, own_nomination] = *who;
  if (owner.is_lone_pod())
    if (auto message = why_held_back(pod, cluster); !message.empty())
      return {verdict::unresolvable(std::move(message))};
  const auto over =
    owner.queue != nullptr ? excesses_of(owner, request, own_nomination, ledger) : std::vector<excess>{};
  if (over.empty())
    return {verdict::skip()};
  cluster.index<queue_review>().note_over_ceiling(owner, request);
  const bool is_curable = over.front().why != excess::cause::promises && who->may_evict(pod);
  return {
    {is_curable ? code::unschedulable : code::unresolvable, {excess_text(over.front(), owner, ledger)}}};
}

// -- The queue policy ---------------------------------------------------------------------------------------

std::unique_ptr<pod_order> fair_queues::make_order() const {
  return std::make_unique<fair_order>([this](const node_table& cluster) -> auto& {
    return ledger_of(cluster);
  });
}

std::string fair_queues::why_held_back(const model::pod& member, const node_table& cluster) const {
  const auto who = asker_of(member, cluster);
  if (!who)
    return {};
  admit_if_stale(who->owner, who->ledger);
  auto message = plugins::why_held_back(who->owner, ledger_of(cluster));
  if (!message.empty())
    cluster.index<queue_review>().note_held_back(who->owner, message);
  return message;
}

std::pair<bool, std::int32_t> fair_queues::importance_of(const model::pod& member,
                                                         const node_table& cluster) const {
  const auto who = asker_of(member, cluster);
  if (!who || who->owner.queue == nullptr)
    return {true, member.spec.priority};
  // A queue that has the cluster to itself takes nothing from another, whatever its share.
  const auto& queue = *who->owner.queue;
  return {who->is_within_share() || who->ledger.tree().root().demand == queue.demand, who->owner.priority};
}

void fair_queues::note_hopeless(const model::object_key& group, bool is_hopeless,
                                const node_table& cluster) const {
  auto* own = group.kind == model::resource::volcano_groups ? ledger_of(cluster).find(group) : nullptr;
  if (own == nullptr || std::exchange(own->is_hopeless, is_hopeless) == is_hopeless)
    return;
  if (own->placed.pods == 0)
    own->state = job::admission::on_trial;
  ledger_of(cluster).rebook(*own);
}

group_admission fair_queues::admission_of(const model::object_key& group, const node_table& cluster) const {
  auto& ledger = ledger_of(cluster);
  const auto* own = ledger.find(group);
  if (own == nullptr)
    return {};
  admit_if_stale(*own, ledger);
  return {own->was_admitted, own->has_ended(),
          own->queue == nullptr                    ? why_closed(*own, ledger)
          : own->state == job::admission::admitted ? ""
                                                   : own->refusal};
}

bool fair_queues::has_news(const node_table& cluster) const {
  return cluster.index<queue_review>().is_due(ledger_of(cluster));
}

policy_news fair_queues::take_news(const node_table& cluster) const {
  return cluster.index<queue_review>().run(ledger_of(cluster), [&] { ledger_of(cluster); });
}

std::vector<model::write> fair_queues::take_status_writes(const node_table& cluster) const {
  return cluster.index<queue_status_writer>().take_writes(ledger_of(cluster), cluster);
}

std::vector<tenant_report> fair_queues::report(const node_table& cluster) const {
  auto& ledger = ledger_of(cluster);
  std::unordered_map<const queue_account*, std::size_t> waiting;
  for (const auto& [key, each] : ledger.jobs())
    waiting[each.queue] += waits_for_a_turn(each) ? 1 : 0;
  std::vector<tenant_report> all;
  for (const auto& [own_name, queue] : ledger.tree().all())
    if (own_name != model::root_queue &&
        (waiting.contains(&queue) || cluster.find({model::resource::queues, "", own_name}) != nullptr))
      all.emplace_back(report_of(queue, ledger)).waiting_jobs = waiting[&queue];
  return all;
}

std::optional<tenant_standing> fair_queues::standing_of(const model::pod& pod,
                                                        const node_table& cluster) const {
  const auto who = asker_of(pod, cluster);
  if (!who || who->owner.queue == nullptr)
    return std::nullopt;
  tenant_standing result{report_of(*who->owner.queue, who->ledger)};
  const auto own = turn_of(who->owner, who->ledger);
  for (const auto& [key, each] : who->ledger.jobs()) {
    if (each.queue == who->owner.queue && waits_for_a_turn(each)) {
      ++result.tenant.waiting_jobs;
      result.place += waits_for_a_turn(who->owner) && turn_of(each, who->ledger) <= own ? 1 : 0;
    }
  }
  return result;
}

// -- The preemption policy ----------------------------------------------------------------------------------

std::optional<bool> fair_queues::may_evict(const model::pod& preemptor, const node_table& cluster) const {
  const auto who = asker_of(preemptor, cluster);
  return who && who->owner.queue != nullptr ? std::optional{who->may_evict(preemptor)} : std::nullopt;
}

std::unique_ptr<eviction_rules> fair_queues::rules_for(const model::pod& preemptor,
                                                       const node_table& cluster) const {
  const auto who = asker_of(preemptor, cluster).value();
  return std::make_unique<queue_eviction_rules>(preemptor, who.owner, who.request, who.own_nomination,
                                                who.ledger);
}

std::optional<std::strong_ordering> fair_queues::precedence(const model::pod& pod, const model::pod& waiting,
                                                            const node_table& cluster) const {
  const auto who = asker_of(pod, cluster);
  const auto* kept = waiting.reservation();
  const auto* other = who ? who->ledger.find(kept != nullptr ? kept->group : job::key_for(waiting)) : nullptr;
  if (other == nullptr || other->queue == nullptr || who->owner.queue == nullptr)
    return std::nullopt;
  if (other->queue == who->owner.queue) {
    const auto order = who->owner.priority <=> other->priority;
    return std::is_lt(order) && !pod.job()->is_preemptable ? std::strong_ordering::equal : order;
  }
  // Room that is kept for a gang which is to borrow it would only be reclaimed.
  const bool is_to_borrow =
    kept != nullptr && kept->why == model::room_reservation::purpose::waiting_gang &&
    !is_within_share(*other->queue, *other, other->next_step({}), other->nominated.sum, who->ledger);
  return is_to_borrow && who->is_within_share() ? std::strong_ordering::greater : std::strong_ordering::equal;
}

} // namespace usher::plugins
