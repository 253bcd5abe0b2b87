#include "usher/actors/coordinator/pod_group_cache.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/indexes/pods/group_members.hpp"

#include <algorithm>

namespace usher::actors {
namespace {

std::int32_t minimum_of(const model::object& group) {
  return group.as<model::pod_group>().terms.minimum;
}

} // namespace

pod_group_cache::entry& pod_group_cache::touch(const model::object_key& group) {
  auto& own = groups_[group];
  if (!std::exchange(own.is_changed, true))
    changed_.emplace(group.kind, group.namespace_name, group.name);
  if (!std::exchange(own.is_touched, true))
    touched_.insert(group);
  return own;
}

std::unordered_set<model::object_key> pod_group_cache::take_touched() {
  has_told_ = true;
  for (const auto& key : touched_)
    if (const auto own = groups_.find(key); own != groups_.end())
      own->second.is_touched = false;
  return std::exchange(touched_, {});
}

void pod_group_cache::observe(const model::update<model::pod>& update) {
  const auto& [before, after] = update;
  const auto was_in = before ? group_of(*before) : std::nullopt;
  const auto is_in = after ? group_of(*after) : std::nullopt;
  if (!was_in) {
    if (is_in)
      add_member(after, touch(*is_in));
    return;
  }
  const bool stays = was_in == is_in;
  auto& group = touch(*was_in);
  remove_member(*before, after.get(), group, stays);
  if (is_in)
    add_member(after, stays ? group : touch(*is_in));
  if (!group.exists)
    forget_if_void(*was_in);
}

/// `successor` is its next version, if it has one, and `stays` says whether that is in the same group.
void pod_group_cache::remove_member(const model::pod& member, const model::pod* successor, entry& group,
                                    bool stays) {
  count(member, -1, group.tally);
  if (!member.node_name.empty())
    bound_.erase(member.uid);
  if (const auto& name = member.spec.scheduler_name;
      member.job() != nullptr && --volcano_schedulers_[name] == 0)
    volcano_schedulers_.erase(name);
  const auto ticket = stays && successor->awaits_node() ? tickets_.end() : tickets_.find(member.uid);
  if (ticket == tickets_.end())
    return;
  const auto number = ticket->second;
  tickets_.erase(ticket);
  group.pending.erase(number);
  failed_binds_.erase(member.uid);
  group.deferred.erase(member.uid);
  group.has_lost_a_member |= successor == nullptr || successor->node_name.empty();
}

void pod_group_cache::add_member(const model::pod_ptr& member, entry& group) {
  count(*member, 1, group.tally);
  if (!member->node_name.empty()) {
    bound_.erase(member->uid); // Its key would outlive the pod that is replaced.
    bound_.emplace(member->uid, member);
  }
  group.schedulers.insert(member->spec.scheduler_name);
  if (member->job() != nullptr)
    ++volcano_schedulers_[member->spec.scheduler_name];
  if (member->awaits_node() && !tickets_.contains(member->uid)) {
    const auto own = group.pending.emplace_hint(group.pending.end(), ++last_ticket_, member->uid);
    tickets_.emplace(own->second, own->first);
  }
}

void pod_group_cache::observe(const model::update<model::object>& update) {
  const auto& key = update.latest().key;
  if (is_pod_group(key.kind)) {
    auto& group = touch(key);
    group.exists = update.after != nullptr;
    if (!update.after)
      group.status = {};
    forget_if_void(key);
  }
  if (update.before)
    count_finished(*update.before, -1);
  if (update.after)
    count_finished(*update.after, 1);
}

void pod_group_cache::count_finished(const model::object& member, std::int32_t sign) {
  const auto key = group_of(member);
  if (!key)
    return;
  const auto& content = member.as<model::finished_member>();
  auto& group = touch(*key);
  group.tally.succeeded += has_succeeded(member) ? sign : 0;
  group.tally.failed += content.has_succeeded ? 0 : sign;
  group.schedulers.insert(content.scheduler_name);

  if (sign < 0)
    finished_.erase(member.uid);
  if (const auto pod = bound_.find(member.uid); pod != bound_.end()) {
    const auto own = group_of(*pod->second).value();
    count(*pod->second, -sign, touch(own).tally);
    if (own != *key)
      forget_if_void(own);
  }
  if (sign > 0)
    finished_.insert(member.uid);
  forget_if_void(*key);
}

void pod_group_cache::count(const model::pod& member, std::int32_t sign, group_tally& into) const {
  const bool is_bound =
    !member.node_name.empty() && !member.terminating && !member.finished && !finished_.contains(member.uid);
  into.pending += member.awaits_node() ? sign : 0;
  into.gated += member.awaits_node() && !member.spec.gates.empty() ? sign : 0;
  into.bound += is_bound ? sign : 0;
  into.running += is_bound && member.running ? sign : 0;
}

void pod_group_cache::forget_if_void(const model::object_key& key) {
  const auto& group = groups_.at(key);
  if (group.exists || group.bindings > 0 || group.tally.members() > 0)
    return;
  changed_.erase({key.kind, key.namespace_name, key.name});
  waiting_.erase(key);
  if (!has_told_) // Or a standby would collect the names of all groups that there have been.
    touched_.erase(key);
  for (const auto& [ticket, uid] : group.pending) // There are none, unless a host's updates disagree.
    tickets_.erase(uid);
  groups_.erase(key);
}

std::size_t pod_group_cache::count_ungated(const model::object_key& group) const {
  const auto found = groups_.find(group);
  return found == groups_.end() ? 0 : found->second.tally.pending - found->second.tally.gated;
}

std::vector<model::pod_uid> pod_group_cache::pending_in(const model::object_key& group) const {
  std::vector<model::pod_uid> uids;
  if (const auto found = groups_.find(group); found != groups_.end())
    for (const auto& [ticket, uid] : found->second.pending)
      uids.push_back(uid);
  return uids;
}

void pod_group_cache::put_in_order(std::vector<model::pod_ptr>& pending) const {
  if (tickets_.empty())
    return;
  const auto members =
    std::ranges::partition(pending, [&](const auto& pod) { return !tickets_.contains(pod->uid); });
  std::ranges::sort(members, {}, [&](const auto& pod) { return tickets_.at(pod->uid); });
}

std::vector<model::pod_uid> pod_group_cache::of_unfinished_gangs(const plugins::object_table& objects) const {
  std::map<std::uint64_t, model::pod_uid> all;
  for (const auto& [key, group] : groups_)
    if (const auto& object = objects[key];
        object && group.tally.counted() > 0 && group.tally.counted() < minimum_of(*object))
      all.insert(group.pending.begin(), group.pending.end());
  std::vector<model::pod_uid> uids;
  uids.reserve(all.size());
  for (auto& [ticket, uid] : all)
    uids.push_back(std::move(uid));
  return uids;
}

void pod_group_cache::begin_bindings(const model::object_key& group, std::size_t count) {
  auto& own = touch(group);
  waiting_.erase(group);
  own.bindings += count;
  own.tally.failure.reset();
}

bool pod_group_cache::end_binding(const model::object_key& group) {
  const bool is_last = --touch(group).bindings == 0;
  forget_if_void(group);
  return is_last;
}

unsigned pod_group_cache::count_failed_bind(const model::pod_uid& member) {
  return tickets_.contains(member) ? ++failed_binds_[member] : 0;
}

bool pod_group_cache::is_unsettled(const model::object& group) const {
  const auto found = groups_.find(group.key);
  return found != groups_.end() && found->second.bindings > 0 &&
         found->second.tally.counted() < minimum_of(group);
}

void pod_group_cache::defer(const model::object_key& group, model::pod_uid pod) {
  groups_.at(group).deferred.insert(std::move(pod));
}

void pod_group_cache::note_failure(const model::object_key& group, model::scheduling_failure why) {
  if (groups_.contains(group))
    touch(group).tally.failure = std::move(why);
}

void pod_group_cache::note_broken(const model::object_key& group, bool is_broken) {
  if (const auto own = groups_.find(group); own != groups_.end() && own->second.tally.is_broken != is_broken)
    touch(group).tally.is_broken = is_broken;
}

void pod_group_cache::note_admission(const model::object_key& group) {
  if (groups_.contains(group))
    touch(group);
}

bool pod_group_cache::serves_volcano(const plugins::profile_set& profiles) const {
  const auto has = [&](std::string_view name) {
    return std::ranges::count(profiles.all, name, &plugins::profile::scheduler_name) > 0;
  };
  return has(model::volcano_scheduler) ||
         std::ranges::all_of(volcano_schedulers_, [&](const auto& each) { return has(each.first); });
}

/// A member that has gone may have been in the way of the others. One that has succeeded counts, and so does
/// one that somebody else has bound.
void pod_group_cache::call_members(entry& group, std::int32_t minimum, std::vector<model::pod_uid>& due) {
  const auto& tally = group.tally;
  const auto before = std::exchange(group.counted_before, tally.counted());
  const bool has_changed = std::exchange(group.has_lost_a_member, false) || tally.counted() > before;
  if (!has_changed || group.bindings > 0 || before >= minimum || tally.counted() + tally.pending < minimum)
    return;
  for (const auto& [ticket, uid] : group.pending)
    due.push_back(uid);
}

pod_group_cache::news pod_group_cache::take_news(const plugins::node_table& cluster,
                                                 const plugins::profile_set& writers) {
  news found;
  for (const auto& [kind, namespace_name, name] : std::exchange(changed_, {})) {
    const model::object_key key{kind, namespace_name, name};
    auto& group = groups_.at(key);
    group.is_changed = false;
    const auto& object = cluster.objects()[key];
    auto& tally = group.tally;
    if (object && tally.counted() < minimum_of(*object) &&
        tally.counted() + tally.pending - tally.gated >= minimum_of(*object) &&
        std::cmp_less(cluster.index<plugins::group_members>().count(key), minimum_of(*object)))
      waiting_.insert(key);
    else
      waiting_.erase(key);
    // A member whose binding has failed will collect them, after a back-off that they must not cut short.
    if (!object || group.tally.counted() >= minimum_of(*object) ||
        (group.bindings == 0 && !group.tally.failure))
      std::ranges::copy(std::exchange(group.deferred, {}), std::back_inserter(found.due));
    if (!object || name.empty())
      continue;
    call_members(group, minimum_of(*object), found.due);
    const bool is_volcano = kind == model::resource::volcano_groups;
    const bool is_anyones = is_volcano && group.schedulers.empty() && serves_volcano(writers);
    const auto ours = std::ranges::find_if(writers.all, [&](const plugins::profile& profile) {
      return (is_anyones || group.schedulers.contains(profile.scheduler_name)) &&
             plugins::gang_plugin::of(profile, key.kind);
    });
    if (ours == writers.all.end())
      continue;
    if (is_volcano && ours->queueing.plugin != nullptr)
      tally.admission = ours->queueing->admission_of(key, cluster);
    if (auto status = group.status.next_write(*object, tally))
      found.statuses.push_back({object, std::move(*status)});
  }
  return found;
}

} // namespace usher::actors
