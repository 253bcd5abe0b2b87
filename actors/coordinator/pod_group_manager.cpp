#include "usher/actors/coordinator/pod_group_manager.hpp"

#include "usher/actors/coordinator/assume.hpp"
#include "usher/model/objects/group_membership.hpp"
#include "usher/scheduling/gangs/gang_failure.hpp"

#include <algorithm>

namespace usher::actors {

using gang_ending = scheduling::gang_outcome::ending;
using messages::requeue_reason;

namespace {

/// Whether these bindings end by themselves, and it would make a difference to begin the next turn before
/// they have.
bool bears_on_next_turn(const scheduling::gang_setting& setting,
                        std::span<const scheduling::member_assignment> assigned,
                        const plugins::node_table& cluster) {
  bool takes_steps = assigned.size() > messages::gang_start::small_size;
  for (const auto& each : assigned) {
    if (std::ranges::any_of(each.chosen.waits, [](const auto& wait) { return !wait.task; }))
      return false;
    takes_steps |= !each.chosen.waits.empty() || !each.chosen.holds.empty();
  }
  // Further members wait until the minimum is bound, and only that admits a group which was on trial.
  const auto* policy = setting.profile->queueing.plugin;
  return takes_steps || assigned.size() < setting.who.pending.size() ||
         (setting.is_governed() && policy != nullptr &&
          !policy->admission_of(setting.in.key, cluster).refusal.empty());
}

} // namespace

pod_group_manager::admission pod_group_manager::admit(const plugins::profile& profile,
                                                      const model::pod_ptr& pod,
                                                      messages::pod_history history, bool has_collected) {
  const auto& nodes = peers_.cache.nodes();
  auto& queue = peers_.queue;
  const auto in = scheduling::membership_of(profile, *pod, nodes);
  if (!in) {
    warn_of_ignored_group(*pod);
    return plugins::confinement{};
  }
  if (!scheduling::is_ready(profile, *pod, nodes)) { // A claim may have gone since the queue let the pod in.
    queue.requeue({pod->uid, requeue_reason::error, {}, peers_.cache.last_change()});
    return requeued{};
  }
  if (in->group && groups_.is_unsettled(*in->group)) {
    groups_.defer(in->key, pod->uid);
    return requeue_silently(pod->uid, *in, {});
  }

  auto course = classify_member(profile, *pod, *in, pending_in(in->key, pod->uid, has_collected), nodes);
  if (auto* alone = std::get_if<scheduling::go_alone>(&course))
    return std::move(alone->within);
  if (auto* waiting = std::get_if<scheduling::stand_by>(&course)) {
    upkeep_.waiting.drop(in->key);
    if (const auto* policy = profile.queueing.plugin;
        policy != nullptr && waiting->note.lacks_room) // It has no domain.
      policy->note_hopeless(in->key, true, nodes);
    peers_.meter.begin(profile, history);
    peers_.meter.failed(waiting->why);
    failures_.handle({pod->uid, std::move(waiting->why), in->notes(waiting->note)});
    return requeued{};
  }
  // Until the watch shows the victims on their way out, another cycle could evict a second set.
  if (preemption_.is_evicting_for(in->key))
    return requeue_silently(pod->uid, *in, {.lacks_room = true});

  auto& [gang, domains] = std::get<scheduling::go_together>(course);
  queue.put_first({pod->uid, history});
  const auto popped = queue.histories();
  for (const auto& member : gang.pending)
    if (auto deferred = upkeep_.deferred.take(member->uid))
      queue.put_last(std::move(*deferred));
    else if (!popped.contains(member->uid))
      queue.pop_by_uid(member->uid);
  if (queue.has_uids_to_pop())
    return collecting{};
  return gathered{{{peers_.cache.profiles(), &profile}, *in, std::move(gang)}, std::move(domains)};
}

scheduling::pending_members pod_group_manager::pending_in(const model::object_key& group,
                                                          const model::pod_uid& caller,
                                                          bool only_popped) const {
  return {groups_.count_ungated(group), [=, this] {
            const auto popped = only_popped ? peers_.queue.histories() : decltype(peers_.queue.histories()){};
            std::vector<model::pod_ptr> members;
            for (const auto& uid : groups_.pending_in(group))
              if (auto pod = peers_.cache.to_decide(uid);
                  pod && (!only_popped || uid == caller || popped.contains(uid)))
                members.push_back(std::move(pod));
            return members;
          }};
}

/// The member has had no attempt, so there is no failure to report.
pod_group_manager::requeued pod_group_manager::requeue_silently(const model::pod_uid& member,
                                                                const scheduling::membership& in,
                                                                plugins::gang_plugin::note why) {
  peers_.queue.requeue({member, requeue_reason::rejected, in.refusal("").rejected_by,
                        peers_.cache.last_change(), in.notes(std::move(why))});
  return {};
}

void pod_group_manager::warn_of_ignored_group(const model::pod& pod) {
  if (!uses_workload_api(pod) && !std::exchange(has_warned_, true))
    log_.warning("{} names a pod group, but is scheduled alone, like any other such pod: the API is not "
                 "served or may not be read, or the profile has turned its plugin off",
                 pod.full_name());
}

void pod_group_manager::finish(const scheduling::gang_setting& setting,
                               std::span<const plugins::domain> domains, scheduling::gang_outcome result,
                               scheduling::transaction& scratch) {
  const auto* metric_label = !result.error.empty()                 ? "error"
                             : result.how == gang_ending::placed   ? "scheduled"
                             : result.how == gang_ending::unplaced ? "unschedulable"
                                                                   : "waiting_on_preemption";
  peers_.meter.gang_decided();
  if (result.how == gang_ending::placed)
    assume_members(setting, result, scratch);
  upkeep_.waiting.end_turn(setting, domains, result);
  if (result.how == gang_ending::placed)
    peers_.publish_changes();
  else
    requeue_members(setting, result);
  upkeep_.update_reservations(); // Before the next pod can take what the gang's minResources keep.
  peers_.meter.gang_ended(metric_label);
}

/// Each member was placed as if only the earlier ones were there, so any first few are a placement too.
void pod_group_manager::keep_to_minimum(const scheduling::gang_setting& setting,
                                        std::vector<scheduling::member_assignment>& assigned) {
  scheduling::minimum_count count{setting.who};
  std::size_t kept = 0;
  while (!count.is_met())
    count.add(assigned.at(kept++).chosen.pod());
  if (kept < setting.who.pending.size())
    upkeep_.deferred.await_binding_of(setting.who.group);
  for (; assigned.size() > kept; assigned.pop_back())
    unreserve(assigned.back().chosen);
}

bool pod_group_manager::commit(scheduling::transaction& scratch, std::size_t assigned, std::size_t kept) {
  scratch.take_back(scratch.mark() == assigned ? kept : 0); // With so many changes, each is a member's.
  auto committed = peers_.cache.commit(scratch);
  scratch.take_back();
  for (const auto& change : scratch.take_changes())
    peers_.shards.tell(change);
  for (auto& each : committed)
    peers_.queue.tell(std::move(each));
  return !committed.empty();
}

/// The members beyond the minimum that have no node stay popped, and come next, each with a cycle of its own.
void pod_group_manager::assume_members(const scheduling::gang_setting& setting,
                                       scheduling::gang_outcome& result, scheduling::transaction& scratch) {
  auto& assigned = result.members.assigned;
  const auto& group = setting.in.key;
  const auto judged_at = peers_.cache.last_change();
  const auto fitting = assigned.size();
  if (setting.is_governed() || groups_.has_waiting_gang_besides(group))
    keep_to_minimum(setting, assigned);
  if (!commit(scratch, fitting, assigned.size()))
    for (const auto& each : assigned)
      assume_pod(peers_, each.chosen);
  const bool holds_others_back =
    !policy_.overlaps_pods && bears_on_next_turn(setting, assigned, peers_.cache.nodes());
  groups_.begin_bindings(group, assigned.size());
  messages::gang_start start{.needed = setting.who.needed()};
  const auto within = std::make_shared<const plugins::confinement>(result.within);
  start.members.reserve(assigned.size());
  const auto histories = peers_.queue.histories();
  for (auto& each : assigned) {
    const auto& uid = start.members.emplace_back(each.chosen.pod().uid);
    peers_.carry_out(std::move(each.asked));
    start_binding(peers_,
                  {.binding = std::make_shared<const plugins::binding>(std::move(each.chosen)),
                   .judged_at = judged_at,
                   .attempt = {histories.at(uid), peers_.meter.current().started_at},
                   .within = within,
                   .gang = group,
                   .holds_others_back = holds_others_back},
                  each.summary, policy_);
  }
  peers_.bindings.start_gang(std::move(start));
  peers_.queue.drop_popped([&](const auto& uid) { return peers_.bindings.find(uid) != nullptr; });
  peers_.queue.move_first([&](const model::pod_uid& uid) {
    const auto pod = peers_.cache.pending(uid);
    return pod && group_of(*pod) == group;
  });
}

void pod_group_manager::requeue_members(const scheduling::gang_setting& setting,
                                        const scheduling::gang_outcome& result) {
  auto& cache = peers_.cache;
  auto members = failures_of(setting, result);
  std::set<std::string_view> uids;
  // All nominations come first, so that no member is woken by that of another.
  for (const auto& [pod, why, notes] : members) {
    uids.insert(pod->uid);
    if (why.nominated_node)
      cache.nominate(pod->uid, *why.nominated_node);
  }
  if (const auto preemptor = result.how != gang_ending::unplaced ? setting.example() : nullptr)
    for (const auto& each : result.members.assigned)
      preemption_.end_nominations(*cache.nodes().find(each.chosen.node), preemptor.get(), setting.in.key);
  peers_.publish_changes();
  peers_.queue.drop_popped([&](const auto& uid) { return uids.contains(uid); });

  // A gang's cycle may take long, so a gang that keeps being woken serves its whole back-off, if that ever
  // ends.
  const auto usual = result.how != gang_ending::unplaced ? requeue_reason::awaits_victims
                     : result.is_unfinished              ? requeue_reason::unfinished
                     : policy_.has_timers                ? requeue_reason::rejected_late
                                                         : requeue_reason::rejected;
  for (auto& [pod, why, notes] : members) {
    const auto latest = cache.pending(pod->uid);
    peers_.carry_out(std::move(why.effects));
    peers_.meter.failed(why);
    peers_.reporter.report_failure(latest, why);
    preemption_.evict_then_requeue(latest, why,
                                   {pod->uid, why.is_error ? requeue_reason::error : usual, why.rejected_by,
                                    cache.last_change(), std::move(notes)});
  }
  const bool is_error = std::ranges::any_of(members, [](const auto& each) { return each.why.is_error; });
  groups_.note_failure(setting.in.key, {condition_reason(is_error), summary_of(setting.who, result)});
}

/// If other members may be bound, this one keeps its room, so that the gang can be completed. After a few
/// tries it lets go once, in case the fault is with that node.
plugins::failure pod_group_manager::failure_of_member(const model::object_key& group,
                                                      const messages::binding_update& update) {
  constexpr unsigned tries_on_one_node = 5;
  const auto& nodes = peers_.cache.nodes();
  auto why = update.failure;
  const auto& chosen = *update.binding;
  const auto* terms = content_of<model::pod_group>(nodes.objects()[group]);
  if (why.is_error && terms != nullptr && scheduling::count_members_on_nodes(group, nodes) > 0 &&
      std::cmp_less(scheduling::count_towards_minimum(group, nodes), terms->terms.minimum) &&
      nodes.find(chosen.node) != nullptr &&
      groups_.count_failed_bind(chosen.pod().uid) % tries_on_one_node != 0)
    why.nominated_node = chosen.node;
  return why;
}

/// If no member has been bound, the gang is to hold nothing.
void pod_group_manager::end_binding(const model::object_key& group) {
  if (!groups_.end_binding(group) || scheduling::count_members_on_nodes(group, peers_.cache.nodes()) > 0)
    return;
  for (const auto& uid : groups_.pending_in(group))
    if (const auto member = peers_.cache.to_decide(uid); member && !member->nominated_node.empty())
      preemption_.end_nomination(uid);
}

void pod_group_manager::sync_groups() {
  const auto& objects = peers_.cache.nodes().objects();
  // The process before this one may have bound part of a gang, and nothing should take the rest of its room.
  if (!std::exchange(has_synced_, true))
    for (auto& member : groups_.of_unfinished_gangs(objects))
      peers_.queue.pop_by_uid(std::move(member));
  static const plugins::profile_set nobody;
  auto [due, statuses] = groups_.take_news(peers_.cache.nodes(),
                                           policy_.writes_group_statuses ? *peers_.cache.profiles() : nobody);
  for (auto& member : due)
    peers_.queue.activate(std::move(member));
  for (auto& each : statuses)
    peers_.reporter.report_group(std::move(each));
}

} // namespace usher::actors
