#include "usher/plugins/queues/queue_ledger.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/queues/fair_shares.hpp"

namespace usher::plugins {

using model::resource;

// -- Taking notes -------------------------------------------------------------------------------------------

void queue_ledger::mark_stale(job_member& changed) {
  growing_ = nullptr;
  if (!std::exchange(changed.is_stale, true))
    stale_members_.push_back(&changed);
}

void queue_ledger::mark_stale(job& changed) {
  if (!std::exchange(changed.is_stale, true))
    stale_jobs_.push_back(&changed);
}

job_member& queue_ledger::member_for(const model::pod_ptr& pod) {
  const auto known = members_.find(pod->uid);
  if (known != members_.end() && known->second->latest == pod)
    return *known->second;
  auto own = known != members_.end() ? std::move(known->second) : std::make_unique<job_member>();
  if (known != members_.end())
    members_.erase(known);
  own->latest = pod;
  return *members_.emplace(pod->uid, std::move(own)).first->second;
}

job& queue_ledger::touch(const model::object_key& key) {
  const auto [found, is_new] = jobs_.try_emplace(key);
  auto& own = found->second;
  if (is_new) {
    own.key = key;
    own.is_lone_pod() ? void(own.ticket = ++tickets_) : new_groups_.push_back(&own);
  }
  mark_stale(own);
  return own;
}

void queue_ledger::pod_added(const node_info& row, const placed_pod& placed) {
  room_.note_pod(row.row, *placed.pod, 1);
  if (placed.pod->job() == nullptr)
    return;
  auto& own = member_for(placed.pod);
  const bool only_grows =
    own.pod == placed.pod && !own.is_stale && (stale_members_.empty() || growing_ == own.owner);
  own.now.is_placed = true;
  mark_stale(own);
  growing_ = only_grows ? own.owner : nullptr;
}

std::size_t queue_ledger::placements_of(const job& owner) const {
  return growing_ == &owner && stale_jobs_.empty() && !is_tree_stale_ && !room_.is_stale()
           ? stale_members_.size()
           : 0;
}

void queue_ledger::pod_removed(const node_info& row, const placed_pod& placed) {
  room_.note_pod(row.row, *placed.pod, -1);
  if (const auto own = placed.pod->job() != nullptr ? members_.find(placed.pod->uid) : members_.end();
      own != members_.end()) {
    own->second->now.is_placed = false;
    mark_stale(*own->second);
  }
}

void queue_ledger::pending_changed(const pending_change& what) {
  auto& own = what.after ? member_for(what.after) : *members_.at(what.before->uid);
  own.now.is_pending = what.after != nullptr;
  mark_stale(own);
}

void queue_ledger::row_changed(const node_info& row) {
  if (row.nominees.empty() && nominees_.empty())
    return;
  const auto set = [&](const std::vector<model::pod_ptr>& nominees, bool is_nominated) {
    for (const auto& each : nominees) {
      if (each->job() == nullptr)
        continue;
      auto& own = members_.contains(each->uid) ? *members_.at(each->uid) : member_for(each);
      own.now.is_nominated = is_nominated;
      mark_stale(own);
    }
  };
  if (const auto before = nominees_.extract(row.row))
    set(before.mapped(), false);
  if (!row.nominees.empty())
    set(nominees_[row.row] = row.nominees, true);
}

void queue_ledger::object_changed(const object_change& what) {
  const auto& key = what.key();
  if (key.kind == resource::volcano_groups && !key.name.empty()) {
    touch(key);
  } else if (key.kind == resource::queues) {
    is_tree_stale_ |= !what.before || !what.after ||
                      what.before->as<model::queue>().terms != what.after->as<model::queue>().terms;
  } else if (key.kind == resource::priority_classes) {
    is_tree_stale_ = true;
  } else if (is_finished_member(key.kind)) {
    for (const auto& [version, sign] : {std::pair{&what.before, -1}, std::pair{&what.after, 1}})
      if (const auto group = *version && has_succeeded(**version) ? group_of(**version) : std::nullopt;
          group && group->kind == resource::volcano_groups)
        touch(*group).succeeded += sign;
  } else if (key.kind == resource::resource_claims) {
    claims_.note_claim(key);
  } else {
    are_classes_stale_ |= key.kind == resource::device_classes;
    room_.note_devices(what);
  }
}

// -- Doing the sums -----------------------------------------------------------------------------------------

void queue_ledger::count(const job_member& pod, int sign) {
  auto& own = *pod.owner;
  const auto& charge = pod.charge();
  const auto [is_pending, is_placed, is_nominated] = pod.booked;
  const bool is_leaving = pod.pod->terminating;
  (!is_placed ? own.waiting : is_leaving ? own.leaving : own.placed).add(charge, sign);
  if (pod.fits_nowhere)
    own.misfits.add(charge, sign);
  if (pod.claims && !is_placed)
    own.undecided.add(pod.claims->undecided, sign);
  if (is_nominated && !is_placed)
    own.nominated.add(charge, sign);
  own.bound += is_placed && !is_pending && !is_leaving ? sign : 0;
  mark_stale(own);
}

void queue_ledger::join(job_member& own) {
  own.pod = own.latest;
  own.shape = &shapes_.add(own.pod);
  own.owner = &touch(job::key_for(*own.pod));
  ++own.owner->pod_priorities[own.pod->spec.priority];
  if (own.owner->is_lone_pod())
    own.owner->queue_name = own.pod->job()->queue;
}

void queue_ledger::leave(job_member& own) {
  if (auto& counts = own.owner->pod_priorities; --counts[own.pod->spec.priority] == 0)
    counts.erase(own.pod->spec.priority);
  own.unlink();
  if (own.claims)
    claims_.release(own);
  shapes_.remove(*own.shape);
  own.pod = nullptr;
}

bool queue_ledger::could_start(const job_member& own, const node_table& cluster) {
  return own.pod->spec.gates.empty() && shapes_.fits_somewhere(*own.shape, cluster) &&
         !(own.claims && room_.exceeds_every_node(own.charge().beyond(own.claims->undecided), numbers_));
}

void queue_ledger::settle(job_member& own, const node_table& cluster) {
  own.is_stale = false;
  const bool stays = own.now.is_pending || own.now.is_placed;
  if (own.pod) {
    count(own, -1);
    if (!stays || (own.pod != own.latest && own.pod->spec != own.latest->spec))
      leave(own);
  }
  if (!stays) {
    members_.erase(members_.find(own.latest->uid));
    return;
  }
  const bool is_new = !own.pod;
  if (is_new)
    join(own);
  else if (own.pod != own.latest)
    own.pod = own.latest;
  own.booked = own.now;
  if (own.booked.is_pending != own.is_linked())
    own.booked.is_pending ? own.owner->pending.push_back(own) : own.unlink();

  if (!own.pod->spec.resource_claims.empty())
    claims_.charge(own, cluster);
  if (auto& least = own.owner->least_member; is_new || own.claims) {
    const auto sure = own.claims ? own.charge().beyond(own.claims->undecided) : own.charge();
    least ? least->lower_to(sure) : void(least = sure);
  }
  own.fits_nowhere = !own.booked.is_placed && !could_start(own, cluster);
  count(own, 1);
}

void queue_ledger::settle(job& changed, const node_table& cluster) {
  changed.is_stale = false;
  const auto& group = changed.is_lone_pod() ? changed.group : cluster.objects()[changed.key];
  const auto* content = content_of<model::pod_group>(group);
  if (group != changed.group) {
    const bool is_new = !group || !changed.group || group->uid != changed.group->uid ||
                        content->terms.queue != changed.queue_name;
    changed.group = group;
    changed.queue_name = content != nullptr ? content->terms.queue : "";
    changed.min_resources = content != nullptr ? numbers_.of(content->terms.least_resources) : amounts{};
    const auto shown = content != nullptr ? content->status : model::group_status{};
    if (is_new) { // An earlier scheduler may have admitted it.
      changed.was_admitted = !shown.state.empty() && shown.state != "Pending";
      changed.state = shown.state == "Inqueue" ? job::admission::admitted : job::admission::refused;
      changed.admitted_need = changed.min_resources;
      changed.has_run = changed.was_admitted && shown.state != "Inqueue";
      changed.had_min_resources = false;
    }
    changed.has_run |= shown.failed > 0;
  }
  const auto* own_class = content == nullptr || content->terms.priority_class.empty()
                            ? nullptr
                            : cluster.find({resource::priority_classes, "", content->terms.priority_class});
  changed.priority = own_class != nullptr             ? own_class->as<model::priority_class>().value
                     : changed.pod_priorities.empty() ? 0
                                                      : changed.pod_priorities.rbegin()->first;

  changed.has_run |= changed.bound + changed.succeeded > 0;
  changed.is_hopeless &= changed.bound + changed.succeeded < changed.minimum();
  changed.had_min_resources =
    changed.bound > 0 && (changed.had_min_resources || (changed.bound == changed.placed.pods &&
                                                        changed.min_resources.is_within(changed.placed.sum)));
  if (changed.bound > 0) {
    changed.state = job::admission::admitted;
    changed.was_admitted = true;
    changed.admitted_need = changed.need();
  } else if (changed.has_ended() ||
             (changed.placed.pods == 0 && !changed.need().is_within(changed.admitted_need))) {
    changed.state = job::admission::refused;
  }

  const bool has_queue = changed.queue != nullptr && changed.queue->name == changed.queue_name;
  if (auto* queue = has_queue ? changed.queue : tree_.find(changed.queue_name);
      queue != changed.queue || changed.is_void()) {
    unbook(changed);
    changed.queue = queue;
  }
  if (changed.is_void())
    jobs_.erase(model::object_key{changed.key});
  else
    rebook(changed);
}

void queue_ledger::unbook(job& changed) {
  auto& queue = changed.queue != nullptr ? *changed.queue : unqueued_;
  if (const auto entry = std::exchange(changed.booked, std::nullopt))
    queue.book(*entry, -1);
  waiting_[&queue].jobs.erase(&changed);
  waiting_[&queue].is_stale = are_shares_stale_ = true;
}

void queue_ledger::rebook(job& changed) {
  auto& queue = changed.queue != nullptr ? *changed.queue : unqueued_;
  auto entry = changed.queue != nullptr ? changed.entry() : job_entry{.allocated = changed.placed.sum};
  auto& list = waiting_[&queue];
  const auto& before = changed.booked;
  are_shares_stale_ |= !before || before->demand != entry.demand || changed.queue == nullptr;
  const bool waits =
    changed.state != job::admission::admitted && !changed.is_lone_pod() && !changed.has_ended();
  list.is_stale |= waits || (before && !before->charged.is_within(entry.charged));
  waits ? void(list.jobs.insert(&changed)) : void(list.jobs.erase(&changed));
  queue.book(entry, 1);
  if (before)
    queue.book(*before, -1);
  changed.booked = std::move(entry);
  if (!are_shares_stale_)
    note_use(queue);
  ++edition_;
}

void queue_ledger::rebuild_tree(const node_table& cluster) {
  tree_ = queue_tree{cluster.objects(), numbers_};
  unqueued_ = {};
  waiting_.clear();
  borrowers_.clear();
  for (auto& [key, each] : jobs_) {
    each.queue = nullptr;
    each.booked.reset();
    mark_stale(each);
  }
  are_shares_stale_ = true;
  ++terms_edition_;
}

void queue_ledger::note_use(const queue_account& queue) {
  bool borrows = false;
  for (std::size_t resource = 0; resource < queue.allocated.size(); ++resource)
    borrows |= tree_.counts_for(queue, resource) && total_[resource] > 0 &&
               queue.exceeds_share(resource, queue.allocated[resource]);
  borrows&& queue.children.empty() ? void(borrowers_.insert(&queue)) : void(borrowers_.erase(&queue));
}

void queue_ledger::refresh_room(const node_table& cluster, cel::dialect spoken) {
  if (!room_.is_stale())
    return;
  const auto changed = room_.refresh(cluster, spoken, numbers_);
  are_shares_stale_ |= changed.total;
  if (shapes_.review(changed, cluster))
    for (const auto& [uid, each] : members_)
      if (each->now.is_pending)
        mark_stale(*each);
}

/// Some resource has another number now, so all is counted anew.
void queue_ledger::renumber() {
  for (const auto& [uid, each] : members_) {
    if (each->pod) {
      count(*each, -1);
      leave(*each);
    }
    mark_stale(*each);
  }
  for (auto& [key, each] : jobs_) {
    each.least_member.reset();
    if (const auto* group = content_of<model::pod_group>(each.group))
      each.min_resources = numbers_.of(group->terms.least_resources);
  }
  is_tree_stale_ = true;
}

void queue_ledger::refresh(const node_table& cluster, cel::dialect spoken) {
  if (std::exchange(are_classes_stale_, false) && numbers_.follow_classes(cluster.objects()))
    renumber();
  if (std::exchange(is_tree_stale_, false))
    rebuild_tree(cluster);
  refresh_room(cluster, spoken);
  // Settling one member may add another, whose claim it has taken over.
  for (std::size_t next = 0; next < stale_members_.size();)
    settle(*stale_members_[next++], cluster);
  stale_members_.clear();
  growing_ = nullptr;
  std::ranges::sort(new_groups_, {},
                    [](const job* each) { return std::tie(each->key.namespace_name, each->key.name); });
  for (auto* each : std::exchange(new_groups_, {}))
    each->ticket = ++tickets_;
  for (auto* each : stale_jobs_)
    settle(*each, cluster);
  stale_jobs_.clear();
  refresh_room(cluster, spoken); // The members may tolerate other taints now.
  if (!std::exchange(are_shares_stale_, false))
    return;
  total_ = room_.total().beyond(unqueued_.allocated);
  compute_shares(tree_.root(), total_, numbers_.size());
  for (const auto& [name, queue] : tree_.all())
    note_use(queue);
  ++edition_;
}

job* queue_ledger::find(const model::object_key& key) {
  const auto found = jobs_.find(key);
  return found == jobs_.end() ? nullptr : &found->second;
}

const job_member* queue_ledger::find(const model::pod_uid& pod) const {
  const auto found = members_.find(pod);
  return found == members_.end() ? nullptr : found->second.get();
}

} // namespace usher::plugins
