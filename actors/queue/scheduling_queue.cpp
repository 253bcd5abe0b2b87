#include "usher/actors/queue/scheduling_queue.hpp"

#include "usher/model/base/metrics.hpp"
#include "usher/model/base/overloaded.hpp"
#include "usher/plugins/runtime/queueing_hints.hpp"

#include <algorithm>

namespace usher::actors {
namespace {

using messages::requeue_reason;
using plugins::event_set;
using plugins::for_each_bit;

/// A pod that returns from further back than this is simply tried again.
constexpr std::size_t max_recent_changes = 1024;

constexpr auto every_plugin = ~plugins::plugin_set{0};

/// On its nominated node these wake a pod whoever rejected it, as they can end its wait for victims there.
constexpr event_set nominee_events = plugins::event::node_updated | plugins::event::placed_pod_removed;

/// Whether the change is to the pod itself or its nomination, and one that a plugin could notice.
bool alters(const plugins::change& what, const model::pod& pod) {
  if (const auto* placed = std::get_if<plugins::placement_change>(&what))
    return placed->is_nomination && placed->pod().uid == pod.uid;
  const auto* update = std::get_if<plugins::pending_change>(&what);
  return update != nullptr && update->before && update->after && update->after->uid == pod.uid &&
         model::differ_for_plugins(*update->before, *update->after);
}

bool is_about_a_victim(const plugins::change& what) {
  const auto* placed = std::get_if<plugins::placement_change>(&what);
  return placed != nullptr && placed->pod().preempted;
}

/// Such as `NodeAdd`.
std::string name_of(const plugins::change& what, const model::kind_table& kinds) {
  const auto name = [](std::string_view subject, const auto& any) {
    return std::string{subject} + (!any.before ? "Add" : any.after ? "Update" : "Delete");
  };
  return std::visit(
    model::overloaded{
      [&](const plugins::node_change& node) { return name("Node", node); },
      [&](const plugins::placement_change& pod) { return name("AssignedPod", pod); },
      [&](const plugins::pending_change& pod) { return name("UnschedulablePod", pod); },
      [&](const plugins::object_change& any) { return name(kinds.find(any.key().kind)->names.kind, any); },
      [](const plugins::local_objects_change&) { return std::string{"NodeUpdate"}; }},
    what);
}

} // namespace

bool scheduling_queue::queue_order::goes_before(const entry& a, const entry& b) const {
  return a.item.ticket < b.item.ticket ? !rule->goes_before(b.item, a.item)
                                       : rule->goes_before(a.item, b.item);
}

bool scheduling_queue::queue_order::operator()(entry* a, const entry* b) const {
  // An insertion asks its last question twice, and another answer then would break the tree.
  if (a->last_comparison.first != b)
    a->last_comparison = {b, goes_before(*a, *b)};
  return a->last_comparison.second;
}

scheduling_queue::scheduling_queue(plugins::profiles_ptr profiles, const queue_settings& settings)
  : profiles_(std::move(profiles)), settings_(settings),
    active_(queue_order{profiles_->all.front().queue_sort.front().plugin}), retries_(active_.key_comp()),
    early_(active_.key_comp()) {}

messages::queue_reply scheduling_queue::exchange(messages::queue_request request, model::instant now) {
  if (request.config)
    adopt(std::move(*request.config), now);
  for (auto& each : request.changes)
    if (apply(each.change, now) && count(place::in_flight) > 0)
      recent_.push_back(std::move(each));
  for (const auto& returned : request.returned)
    requeue(returned, now);
  for (const auto& nominee : request.activate)
    end_backoff(nominee, now);
  for (const auto& order : request.activations)
    activate(order, now);
  // While other pods are ready, retries that fail have half of the time, a slice at once.
  if (const auto spent = request.spent_on_failed_retries; spent > 0s)
    retries_from_ = std::min(std::max(retries_from_, now - spent - messages::time_slice) + 2 * spent,
                             now + std::max(spent, 10 * messages::time_slice));
  forget_old_changes();
  advance(now);
  return pop(request, now);
}

messages::queue_reply scheduling_queue::pop(const messages::queue_request& request, model::instant now) {
  messages::queue_reply reply;
  const auto hand_out = [&](entry& pod) {
    withdraw(pod);
    pod.first_ready_at = pod.first_ready_at.value_or(now);
    reply.pods.push_back({pod.item.pod->uid, {++pod.attempts, *pod.first_ready_at, pod.was_flushed}});
  };
  for (const auto& uid : request.pop_by_uid) {
    const auto found = pods_.find(uid);
    if (found == pods_.end() || found->second->where >= place::gated)
      continue;
    hand_out(*found->second);
    reply.pods.back().is_out_of_turn = true;
    // It is popped for its gang, so a failure does not count as an early try.
    found->second->backoff_until = now;
  }
  const auto active = std::min(request.wanted, active_.size() + retries_.size());
  reply.pods.reserve(reply.pods.size() + active);
  for (std::size_t i = 0; i < active; ++i)
    hand_out(next_active(now));
  // A pod that cuts its back-off short goes alone, so that no pod that arrives meanwhile waits for it.
  if (active == 0 && request.wanted > 0 && has_ready()) {
    count_entry(**early_.begin(), "PopFromBackoffQ", place::active);
    hand_out(**early_.begin());
  }
  reply.has_more = has_ready();
  return reply;
}

scheduling_queue::entry& scheduling_queue::next_active(model::instant now) const {
  const bool is_retry =
    active_.empty() || (!retries_.empty() && retries_from_ <= now &&
                        active_.key_comp().goes_before(**retries_.begin(), **active_.begin()));
  return **(is_retry ? retries_ : active_).begin();
}

scheduling_queue::line& scheduling_queue::line_of(const entry& pod) {
  return pod.where != place::active ? early_ : pod.attempts > 0 ? retries_ : active_;
}

void scheduling_queue::advance(model::instant now) {
  early_is_paused_ = early_from_ > now;
  while (!deadlines_.empty() && deadlines_.begin()->first.first <= now) {
    auto& due = *deadlines_.begin()->second;
    const bool was_parked = due.where == place::unschedulable && !due.is_owed_a_try;
    due.was_flushed |= was_parked;
    withdraw(due);
    admit(due, was_parked ? "UnschedulableTimeout" : "BackoffComplete", now);
  }
}

std::optional<model::instant> scheduling_queue::next_deadline() const {
  if (deadlines_.empty())
    return std::nullopt;
  const auto soonest = deadlines_.begin()->first.first;
  return early_is_paused_ && !early_.empty() ? std::min(soonest, early_from_) : soonest;
}

model::readings scheduling_queue::measure() {
  namespace metrics = model::metrics;
  std::vector<std::pair<const queue_meter::tag*, place>> places;
  places.reserve(pods_.size());
  for (const auto& [uid, pod] : pods_)
    places.emplace_back(&pod->tag, pod->where);
  auto result = meter_.measure(places);

  std::map<std::pair<const plugins::profile*, plugins::plugin_id>, std::size_t> blocked;
  for (const auto& each : pods_)
    if (const auto& pod = *each.second; pod.where != place::in_flight)
      for_each_bit(pod.blockers.plugins, [&](plugins::plugin_id id) { ++blocked[{pod.profile, id}]; });
  for (const auto& [by, pods] : blocked)
    result.add(metrics::unschedulable_pods,
               *blockers_seen_.insert({by.first->name_of(by.second), by.first->scheduler_name}).first, pods);
  for (const auto& labels : blockers_seen_)
    result.of(metrics::unschedulable_pods, labels);
  return result;
}

void scheduling_queue::adopt(messages::queue_config config, model::instant now) {
  std::vector<entry*> queued;
  for (const auto& [uid, pod] : pods_) {
    if (pod->where != place::in_flight)
      queued.push_back(pod.get());
    withdraw(*pod);
    pod->profile = config.profiles->of(*pod->item.pod);
    pod->backoff_until = now;
    block(*pod, {}, {});
  }
  profiles_ = std::move(config.profiles);
  settings_ = config.settings;
  config_since_ = config.since;
  objects_ = {};
  for (const auto& each : config.objects)
    objects_.put(each->key, each);
  early_ = retries_ = active_ =
    decltype(active_){queue_order{profiles_->all.front().queue_sort.front().plugin}};
  for (auto* pod : queued)
    admit(*pod, "ConfigReload", now);
}

bool scheduling_queue::apply(const plugins::change& what, model::instant now) {
  if (const auto* object = std::get_if<plugins::object_change>(&what)) {
    const auto& kinds = profiles_->decoding.kinds;
    if (kinds.is_in_queue(object->key().kind))
      objects_.put(object->key(), object->after);
    if (!kinds.wakes_pods(object->key().kind))
      return false;
  }
  if (const auto kind = plugins::event_of(what); kind != 0) {
    for (auto* pod :
         listeners_.select(what, kind, [&](const entry& each) { return helps(each, what, kind); })) {
      withdraw(*pod);
      // One victim's going is no use to a preemptor. If that was another pod's victim, the room is nominated
      // away. If it was its own, others may remain, and the coordinator will `activate` it after the last.
      pod->is_owed_a_try = pod->awaits_victims && is_about_a_victim(what);
      if (pod->is_owed_a_try)
        enter(*pod, place::unschedulable);
      else
        admit(*pod, name_of(what, profiles_->decoding.kinds), now);
    }
  }
  if (const auto* pending = std::get_if<plugins::pending_change>(&what))
    update(*pending, now);
  else if (const auto* placed = std::get_if<plugins::placement_change>(&what))
    follow_nomination(*placed, now);
  return true;
}

void scheduling_queue::follow_nomination(const plugins::placement_change& what, model::instant now) {
  const auto found = pods_.find(what.pod().uid);
  if (found == pods_.end())
    return;
  auto& pod = *found->second;
  pod.nominated_node = what.is_nomination && what.after ? what.node : "";
  if (what.is_nomination && pod.where == place::unschedulable) {
    withdraw(pod);
    admit(pod, "ForceActivate", now);
  }
}

void scheduling_queue::update(const plugins::pending_change& what, model::instant now) {
  if (!what.before) {
    auto& pod = *(pods_[what.after->uid] = std::make_unique<entry>(
                    entry{.item = {what.after, ++tickets_}, .profile = profiles_->of(*what.after)}));
    meter_.add(pod.tag, *what.after);
    admit(pod, "UnschedulablePodAdd", now);
    return;
  }
  const auto found = pods_.find(what.before->uid);
  auto& pod = *found->second;
  const auto was = pod.where;
  withdraw(pod);
  meter_.remove(pod.tag);
  if (!what.after) {
    pods_.erase(found);
    return;
  }
  pod.item.pod = what.after;
  meter_.add(pod.tag, *what.after);
  if (was != place::in_flight && model::differ_for_plugins(*what.before, *what.after))
    admit(pod, "UnschedulablePodUpdate", now);
  else
    enter(pod, was);
}

void scheduling_queue::requeue(const messages::returned_pod& returned, model::instant now) {
  const auto found = pods_.find(returned.uid);
  if (found == pods_.end())
    return;
  auto& pod = *found->second;
  if (returned.reason == requeue_reason::untried) {
    --pod.attempts;
    pod.activated_for = 0;
    pod.backoff_until = now;
    if (pod.profile != nullptr)
      enter(pod, place::active);
    return;
  }
  pod.was_flushed = false;
  pod.tag.lacks_group = returned.lacks_group;
  const auto activated_for = std::exchange(pod.activated_for, 0);
  // A pod that was judged under earlier rules has had no chance yet, and other plugins have rejected it.
  const bool is_outdated = returned.judged_at < config_since_;
  if (returned.reason == requeue_reason::none || is_outdated) {
    pod.backoff_until = now;
    admit(pod, is_outdated ? "ConfigReload" : "ForceActivate", now);
    return;
  }
  if (pod.backoff_until > now)
    early_from_ = std::max(early_from_, now - 1s) + settings_.early_failure_cost;
  const bool is_error = returned.reason == requeue_reason::error;
  pod.errors = is_error ? pod.errors + 1 : 0;
  pod.rejections += is_error ? 0 : 1;
  pod.item.ticket = ++tickets_;
  pod.failed_at = now;
  pod.backoff_until = now + model::back_off(settings_.initial_backoff, settings_.max_backoff,
                                            is_error ? pod.errors : pod.rejections);
  block(pod, returned.rejected_by, returned.notes);
  const bool is_unfinished = returned.reason == requeue_reason::unfinished;
  const bool is_woken = is_error || is_unfinished || missed_help(pod, returned.judged_at);
  pod.awaits_victims = returned.reason == requeue_reason::awaits_victims;
  pod.may_pop_early = settings_.pop_from_backoff &&
                      (returned.reason == requeue_reason::rejected || is_unfinished || pod.awaits_victims);
  // What has woken a preemptor so far is mostly that its victims began to stop, which is no reason to hurry.
  pod.is_owed_a_try = is_woken && pod.awaits_victims;
  if (is_woken && !pod.awaits_victims) {
    admit(pod, "ScheduleAttemptFailure", now);
  } else {
    enter(pod, place::unschedulable);
    count_entry(pod, "ScheduleAttemptFailure", place::unschedulable);
  }
  if (activated_for != 0)
    activate(pod, activated_for, now);
}

void scheduling_queue::activate(const plugins::activation& order, model::instant now) {
  for (const auto& uid : order.pods)
    if (const auto found = pods_.find(uid); found != pods_.end())
      activate(*found->second, every_plugin, now);
  if (order.rejected_by.empty())
    return;
  for (const auto& profile : profiles_->all) {
    const auto& instances = profile.instances;
    const auto named = std::ranges::find(instances, order.rejected_by, &plugins::profile::instance::name);
    if (named == instances.end())
      continue;
    for (const auto& [uid, pod] : pods_)
      if (pod->profile == &profile)
        activate(*pod, plugins::just(static_cast<plugins::plugin_id>(named - instances.begin())), now);
  }
}

void scheduling_queue::activate(entry& pod, plugins::plugin_set rejecting, model::instant now) {
  if (pod.where == place::in_flight) {
    pod.activated_for |= rejecting;
  } else if (pod.where != place::active &&
             (rejecting == every_plugin || (pod.blockers.plugins & rejecting) != 0)) {
    withdraw(pod);
    pod.backoff_until = now;
    admit(pod, "ForceActivate", now);
  }
}

void scheduling_queue::end_backoff(const model::pod_uid& uid, model::instant now) {
  const auto found = pods_.find(uid);
  if (found == pods_.end())
    return;
  auto& pod = *found->second;
  if (pod.errors > 0 || (pod.where != place::backoff && pod.where != place::unschedulable))
    return;
  withdraw(pod);
  pod.backoff_until = now;
  admit(pod, "ForceActivate", now);
}

bool scheduling_queue::missed_help(const entry& pod, std::uint64_t judged_at) const {
  const auto unseen = std::ranges::upper_bound(recent_, judged_at, {}, &scheduling::numbered_change::number);
  return judged_at < forgotten_to_ || std::any_of(unseen, recent_.end(), [&](const auto& each) {
           return alters(each.change, *pod.item.pod) ||
                  helps(pod, each.change, plugins::event_of(each.change));
         });
}

void scheduling_queue::forget_old_changes() {
  for (; recent_.size() > (count(place::in_flight) > 0 ? max_recent_changes : 0); recent_.pop_front())
    forgotten_to_ = recent_.front().number;
}

void scheduling_queue::block(entry& pod, plugins::unschedulable_plugins blockers,
                             plugins::plugin_states notes) {
  pod.blockers = blockers;
  pod.notes = std::move(notes);
  pod.interests.clear();
  if (blockers.plugins == 0) // No plugin has rejected a pod if there were no nodes to reject.
    pod.interests.push_back({plugins::event::node_added});
  if (!pod.nominated_node.empty())
    pod.interests.push_back({nominee_events, plugins::keys::of_node(pod.nominated_node)});
  for_each_bit(blockers.plugins, [&](plugins::plugin_id id) {
    pod.profile->instances[id].plugin->list_interests(
      {*pod.item.pod, pod.notes[id], (blockers.resolvable & plugins::just(id)) != 0}, pod.interests);
  });
  pod.listens_to = 0;
  for (const auto& each : pod.interests)
    pod.listens_to |= each.events;
}

bool scheduling_queue::helps(const entry& pod, const plugins::change& what, event_set kind) {
  if ((pod.listens_to & kind) == 0)
    return false;
  const auto* placed = std::get_if<plugins::placement_change>(&what);
  if (placed != nullptr && placed->pod().uid == pod.item.pod->uid)
    return false; // Its own hold or nomination.
  if (placed != nullptr && placed->is_nomination &&
      placed->pod().spec.priority < pod.item.pod->spec.priority &&
      pod.item.pod->job() == nullptr) // A job makes way for those of other queues, whatever their priority.
    return false;
  if ((kind & nominee_events) != 0 &&
      (placed != nullptr ? placed->node : std::get<plugins::node_change>(what).name()) == pod.nominated_node)
    return true;
  if (pod.blockers.plugins == 0)
    return kind == plugins::event::node_added;
  return any_hint_says_retry(*pod.profile, *pod.item.pod, pod.blockers, pod.notes, what, kind);
}

void scheduling_queue::admit(entry& pod, std::string_view cause, model::instant now) {
  if (pod.profile == nullptr)
    return;
  pod.awaits_victims = false;
  for (const auto& gate : pod.profile->pre_enqueue) {
    const auto answer = gate->pre_enqueue(*pod.item.pod, objects_);
    if (answer.is_error()) {
      pod.backoff_until =
        now + model::back_off(settings_.initial_backoff, settings_.max_backoff, ++pod.errors);
      pod.may_pop_early = false;
      enter(pod, place::backoff);
      count_entry(pod, cause, place::backoff);
      return;
    }
    if (!answer.passed()) {
      block(pod, {plugins::just(gate.id), plugins::just(gate.id)}, {});
      enter(pod, place::gated);
      count_entry(pod, cause, place::unschedulable); // As kube-scheduler counts it.
      return;
    }
  }
  enter(pod, pod.backoff_until > now ? place::backoff : place::active);
  count_entry(pod, cause, pod.where);
  pod.first_ready_at = pod.first_ready_at.value_or(now);
}

void scheduling_queue::enter(entry& pod, place where) {
  meter_.move(pod.tag, std::exchange(pod.where, where), where);
  pod.last_comparison = {};
  if (where == place::active)
    pod.position = line_of(pod).insert(line_of(pod).end(), &pod); // Most pods go last.
  else if (where == place::backoff && pod.may_pop_early)
    pod.position = early_.insert(&pod);
  else if (where == place::unschedulable || where == place::gated)
    listeners_.add(pod, pod.item.ticket, pod.interests);
  if (const auto deadline = deadline_of(pod))
    deadlines_.emplace(std::pair{*deadline, pod.item.ticket}, &pod);
}

void scheduling_queue::withdraw(entry& pod) {
  if (const auto position = std::exchange(pod.position, std::nullopt))
    line_of(pod).erase(*position);
  else if (pod.where == place::unschedulable || pod.where == place::gated)
    listeners_.remove(pod.item.ticket, pod.interests);
  if (const auto deadline = deadline_of(pod))
    deadlines_.erase({*deadline, pod.item.ticket});
  enter(pod, place::in_flight);
}

std::optional<model::instant> scheduling_queue::deadline_of(const entry& pod) const {
  if (pod.where == place::backoff || (pod.where == place::unschedulable && pod.is_owed_a_try))
    return pod.backoff_until;
  if (pod.where == place::unschedulable)
    return std::max(pod.failed_at + settings_.max_parked, pod.backoff_until);
  return std::nullopt;
}

} // namespace usher::actors
