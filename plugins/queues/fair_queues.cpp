#include "usher/plugins/queues/fair_queues.hpp"

#include "usher/plugins/queues/device_choices.hpp"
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

/// What was found at the attempt of a gang's first member, and holds for the rest of its minimum as long as
/// nothing else changes. So the ledger is refreshed once for a gang, and not for each member.
class gang_clearance final : public table_index {
public:
  /// All its pending pods together stay under the ceilings.
  void grant(const job& gang, const queue_ledger& ledger, bool may_evict_jobs) {
    gang_ = &gang;
    edition_ = ledger.edition();
    members_ = gang.minimum() - gang.placed.pods - gang.succeeded;
    may_evict_jobs_ = may_evict_jobs;
  }

  /// Null unless it holds for this pod.
  static const gang_clearance* of(const model::pod& pod, const node_table& cluster) {
    const auto* own = cluster.index_if_built<gang_clearance>();
    const auto* ledger = cluster.index_if_built<queue_ledger>();
    if (own == nullptr || ledger == nullptr || own->edition_ != ledger->edition() || own->gang_ == nullptr)
      return nullptr;
    const auto placed = ledger->placements_of(*own->gang_);
    const auto* member = placed > 0 && placed < own->members_ ? ledger->find(pod.uid) : nullptr;
    return member != nullptr && member->pod.get() == &pod && member->owner == own->gang_ && !member->claims
             ? own
             : nullptr;
  }

  /// The gang's placements can only make this false, and a needless true only costs a search.
  bool may_evict_jobs() const { return may_evict_jobs_; }

private:
  const job* gang_ = nullptr; ///< It exists while the ledger has this `edition_`.
  std::uint64_t edition_ = 0;
  std::size_t members_ = 0;
  bool may_evict_jobs_ = false;
};

} // namespace

/// A pod whose turn it is.
struct fair_queues::asker {
  queue_ledger& ledger;
  const job_member& member;
  job& owner;
  amounts request;
  amounts own_nomination;
  refused_choices::list refused; ///< These two are as in `device_choices`.
  std::vector<amounts> awaited;

  bool is_within_share() const {
    return plugins::is_within_share(*owner.queue, owner, owner.next_step(request), own_nomination, ledger);
  }

  bool may_evict_jobs() const {
    return owner.queue->priorities.begin()->first < owner.priority ||
           ((ledger.has_borrowers() || ledger.tree().root().leaving[resource_numbers::pods] > 0) &&
            is_within_share());
  }

  bool may_evict(const model::pod& pod) const {
    return ledger.room().has_outsider_below(pod.spec.priority) || may_evict_jobs();
  }

  /// Whether further members are to follow, and they all stay under the ceilings.
  bool clears_gang() const {
    return owner.queue != nullptr && owner.placed.pods + owner.succeeded + 1 < owner.minimum() &&
           owner.nominated.pods == 0 && !member.claims &&
           excesses_of(owner, owner.waiting.sum, {}, ledger).empty();
  }

  bool has_choices() const { return member.claims && owner.queue != nullptr && !member.booked.is_placed; }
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
  asker found{ledger, *member, *member->owner, claim_charges::request_of(*member)};
  if (member->pod.get() != &pod &&
      member->pod->spec.uses != pod.spec.uses) { // `explain` asks about edited copies.
    found.request.add(member->shape->request, -1);
    found.request.add(ledger.numbers().of(pod.spec.uses.request));
  }
  if (member->counts_as_used())
    found.own_nomination = member->charge();
  if (found.has_choices()) {
    auto choices = choose_devices(pod, *member, found.request, found.own_nomination, ledger, cluster);
    found.request = std::move(choices.request);
    found.refused = std::move(choices.refused);
    found.awaited = std::move(choices.awaited);
  }
  return found;
}

refused_choices::list fair_queues::choices_refused_to(const model::pod& pod,
                                                      const node_table& cluster) const {
  auto who = asker_of(pod, cluster);
  if (!who)
    return {};
  for (const auto& each : who->awaited)
    cluster.index<queue_review>().note_over_ceiling(who->owner, each);
  return std::move(who->refused);
}

pre_filter_result fair_queues::pre_filter(const model::pod& pod, const node_table& cluster) const {
  const auto who = gang_clearance::of(pod, cluster) == nullptr ? asker_of(pod, cluster) : std::nullopt;
  if (!who || who->member.booked.is_placed)
    return {verdict::skip()};
  auto& ledger = who->ledger;
  const auto& owner = who->owner;
  const auto& request = who->request;
  if (who->clears_gang())
    cluster.index<gang_clearance>().grant(owner, ledger, who->may_evict_jobs());
  if (owner.is_lone_pod())
    if (auto message = why_held_back(pod, cluster); !message.empty())
      return {verdict::unresolvable(std::move(message))};
  const auto over =
    owner.queue != nullptr ? excesses_of(owner, request, who->own_nomination, ledger) : std::vector<excess>{};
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
  const auto& queue = *who->owner.queue;
  auto asked = claim_charges::use_of(who->member);
  asked.raise_to(who->owner.next_step(who->request));
  tenant_standing result{report_of(queue, who->ledger, asked)};
  for (std::size_t resource = resource_numbers::pods + 1; resource < asked.size(); ++resource)
    if (asked[resource] > 0)
      result.asked_for.push_back(who->ledger.numbers().name_of(resource));
  result.lacks_share =
    !who->member.booked.is_placed && plugins::why_held_back(who->owner, who->ledger).empty() &&
    who->ledger.borrowers().size() > who->ledger.borrowers().count(&queue) && !who->is_within_share();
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
  if (const auto* cleared = gang_clearance::of(preemptor, cluster))
    return cleared->may_evict_jobs() ||
           cluster.index<queue_ledger>().room().has_outsider_below(preemptor.spec.priority);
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
