#include "usher/explain/state/cluster_state.hpp"

#include "usher/explain/sandbox/node_copy.hpp"
#include "usher/plugins/indexes/load/samples.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

namespace {

quota_demand demand_of(const pod* subject, const pod_facts* facts, std::span<const object_ptr> objects) {
  quota_demand demand{subject, facts};
  for (const auto& each : objects)
    demand.objects.push_back(each.get());
  return demand;
}

} // namespace

cluster_state::cluster_state(cluster_objects initial, std::shared_ptr<const admission> server)
  : server_(std::move(server)), nodes_(std::move(initial.nodes)), pods_(std::move(initial.pods)),
    pod_names_(std::move(initial.pod_names)), objects_(initial.objects),
    has_samples_(
      std::ranges::any_of(initial.objects, [kind = kind_of<plugins::node_metrics>()](const auto& each) {
        return each->key.kind == kind;
      })) {
  for (const auto& each : nodes_)
    if (each->conditions.not_ready)
      dead_nodes_.insert(each->name);
  std::vector<pod_id> unready;
  for (pod_id id = 0; id < pods_.size(); ++id)
    if (const auto& each = pods_[id]; each.is_ready())
      attacher_.add_running(id, *each.pod, objects_);
    else if (each.is_active() && !each.pod->node_name.empty())
      unready.push_back(id);
  for (const auto id : unready)
    attacher_.attach(id, *pods_[id].pod, objects_);
}

std::optional<pod_id> cluster_state::find_pod(const std::string& full_name) const {
  const auto found = pod_names_.find(full_name);
  return found == pod_names_.end() ? std::nullopt : std::optional{found->second};
}

manifests cluster_state::contents() const {
  std::vector<const pod_record*> present;
  for (const auto& each : pods_)
    if (!each.is_gone)
      present.push_back(&each);
  std::ranges::stable_sort(present, {}, [](const pod_record* each) { return each->facts.place; });
  manifests all{.nodes = nodes_, .objects = objects_.all(), .departed = departed()};
  for (const auto* each : present)
    all.pods.push_back(each->pod);
  return all;
}

std::vector<pod_ptr> cluster_state::departed() const {
  std::vector<pod_ptr> all;
  for (const auto& [id, first] : first_placements_)
    if (pods_[id].is_gone || pods_[id].pod != first)
      all.push_back(first);
  return all;
}

void cluster_state::count_for(resource_quotas& fresh) const {
  for (const auto& each : pods_)
    if (!each.is_gone && !each.facts.is_written)
      fresh.charge(each.pod->namespace_name, {each.pod.get(), &each.facts}, 1);
  for (const auto& each : objects_.all())
    fresh.charge(each->key.namespace_name, {.objects = {each.get()}}, 1);
}

void cluster_state::replace_node(std::size_t position, node_ptr changed) {
  if (trial_)
    trial_->nodes.try_emplace(position, nodes_[position]);
  unsent_.nodes.push_back(nodes_[position] = std::move(changed));
}

std::optional<refusal> cluster_state::put(const object_ptr& added) {
  if (!objects_.find(added->key)) {
    const quota_demand demand{.objects = {added.get()}};
    if (auto refused = server_->limit_ranges().check(*added))
      return refused;
    if (auto refused = quotas_.check(added->key.namespace_name, demand))
      return refused;
    quotas_.charge(added->key.namespace_name, demand, 1);
  }
  objects_.put(added);
  return std::nullopt;
}

void cluster_state::bind_claims() {
  volumes_.look_again();
  for (const auto& each : objects_.all())
    volumes_.bind(*each, objects_);
}

quota_demand cluster_state::demand_for(const new_pod& added) const {
  quota_demand demand{added.pod.get(), &added.facts};
  for (const auto& each : added.claims)
    if (!objects_.find(each->key))
      demand.objects.push_back(each.get());
  return demand;
}

std::optional<refusal> cluster_state::refusal_of(const new_pod& added) const {
  if (added.refused)
    return added.refused;
  const auto demand = demand_for(added);
  for (const auto* each : demand.objects)
    if (auto refused = server_->limit_ranges().check(*each))
      return refused;
  return quotas_.check(added.pod->namespace_name, demand);
}

std::optional<refusal> cluster_state::admit(const new_pod& added) {
  auto refused = refusal_of(added);
  if (!refused)
    quotas_.charge(added.pod->namespace_name, demand_for(added), 1);
  return refused;
}

void cluster_state::put_claims(const std::vector<object_ptr>& claims) {
  for (const auto& each : claims) {
    if (objects_.find(each->key) && each->controller_uid.empty())
      continue;
    objects_.put(each);
    bind(*each);
  }
}

void cluster_state::enter(pod_id id, const std::vector<object_ptr>& claims) {
  put_claims(claims);
  if (has_begun_)
    unsent_pods_.insert(unsent_pods_.end(), id);
  changes_.push_back(id);
}

std::variant<pod_id, refusal> cluster_state::create(const new_pod& added) {
  auto name = added.pod->full_name();
  if (const auto namesake = find_pod(name); namesake && !pods_[*namesake].is_gone)
    return refusal{"Validation", fmt::format("pods {} already exists", quoted(added.pod->name))};
  if (auto refused = admit(added))
    return *refused;
  const auto id = pod_names_[std::move(name)] = pods_.size();
  pods_.push_back({.pod = added.pod, .facts = added.facts, .is_new = true});
  enter(id, added.claims);
  return id;
}

std::optional<refusal> cluster_state::admit_written(pod_id id) {
  auto& record = pods_[id];
  record.facts.is_written = false;
  auto refused = quotas_.empty() ? std::nullopt : admit({record.pod, record.facts});
  record.is_gone = refused.has_value();
  return refused;
}

pod_record& cluster_state::change(pod_id id) {
  if (trial_)
    trial_->pods.try_emplace(id, pods_[id]);
  return pods_[id];
}

void cluster_state::leave(pod_id id) {
  auto& record = change(id);
  if (has_samples_ && record.decision == 0 && !record.is_new && !record.pod->node_name.empty() &&
      !record.pod->finished)
    first_placements_.try_emplace(id, record.pod);
  record.is_gone = true;
  record.decision = 0;
  record.own_claims = release_claims(*record.pod, objects_);
  changes_.push_back(id);
  for (const auto started : trial_ ? std::vector<pod_id>{} : attacher_.detach(id))
    pods_[changes_.emplace_back(started)].facts.is_unready =
      dead_nodes_.contains(pods_[started].pod->node_name);
  if (!record.facts.is_written && !quotas_.empty())
    quotas_.charge(record.pod->namespace_name, demand_of(record.pod.get(), &record.facts, record.own_claims),
                   -1);
}

void cluster_state::remove(pod_id id) {
  if (has_begun_ && unsent_pods_.erase(id) == 0)
    unsent_.deleted_pods.push_back(pods_[id].pod->full_name());
  leave(id);
}

new_pod cluster_state::successor_of(pod_id id) const {
  const auto& record = pods_[id];
  auto copy = std::make_shared<pod>(explain::as_pending(*record.pod));
  copy->was_bound = false;
  new_pod successor{
    std::move(copy), record.facts, {}, server_->refusal_of_class(record.facts.priority_class)};
  for (const auto& each : record.own_claims)
    successor.claims.push_back(renewed(each, objects_));
  return successor;
}

void cluster_state::come_back(pod_id id, const new_pod& successor) {
  auto& record = change(id);
  if (!record.pod->node_name.empty())
    record.came_from = record.pod->node_name;
  record.pod = successor.pod;
  record.facts.is_unready = false;
  record.is_gone = false;
  record.own_claims.clear();
  enter(id, successor.claims);
}

std::optional<refusal> cluster_state::make_again(pod_id id, const new_pod* fresh) {
  const auto successor = fresh != nullptr ? *fresh : successor_of(id);
  auto refused = admit(successor);
  if (!refused)
    come_back(id, successor);
  return refused;
}

void cluster_state::reschedule(pod_id id) {
  if (!pods_[id].is_gone)
    remove(id);
  const auto successor = successor_of(id);
  if (!pods_[id].facts.is_written && !quotas_.empty())
    quotas_.charge(successor.pod->namespace_name,
                   demand_of(successor.pod.get(), &successor.facts, successor.claims), 1);
  come_back(id, successor);
}

void cluster_state::withdraw_pending() {
  for (auto& each : pods_) {
    if (each.is_pending()) {
      each.is_gone = true;
      unsent_.deleted_pods.push_back(each.pod->full_name());
    }
  }
}

bool cluster_state::has_unsent() {
  objects_.take_unsent(unsent_);
  return !has_begun_ || !unsent_.empty() || !unsent_pods_.empty();
}

std::vector<pod_ptr> cluster_state::take_unsent_pods() {
  std::vector<pod_id> ids(unsent_pods_.begin(), unsent_pods_.end());
  unsent_pods_.clear();
  for (pod_id id = 0; !has_begun_ && id < pods_.size(); ++id)
    if (!pods_[id].is_gone)
      ids.push_back(id);
  // A scheduler that has yet to begin sees all of them before it takes one.
  const auto turn_of = [&](pod_id id) {
    const auto& own = pods_[id];
    return std::tuple{has_begun_ && own.pod->node_name.empty(), has_begun_ ? ~own.pod->spec.priority : 0,
                      own.facts.place};
  };
  if (!std::ranges::is_sorted(ids, {}, turn_of))
    std::ranges::stable_sort(ids, {}, turn_of);
  std::vector<pod_ptr> all;
  all.reserve(ids.size());
  for (const auto id : ids) {
    // The first writes bring each pending pod back. Meanwhile there may be a million, which are not kept
    // twice.
    auto& own = pods_[id].pod;
    all.push_back(!has_begun_ && own->awaits_node() ? std::move(own) : own);
  }
  return all;
}

/// A scheduler takes a pod's use off a node's sample only if it has seen the pod there.
void cluster_state::show_departures(scheduler_link& scheduler) {
  const auto left = unsent_.pods = departed();
  follow(scheduler.settle(std::exchange(unsent_, {})));
  has_begun_ = true;
  for (const auto& each : left)
    unsent_.deleted_pods.push_back(each->full_name());
  for (pod_id id = 0; id < pods_.size(); ++id)
    if (!pods_[id].is_gone)
      unsent_pods_.insert(unsent_pods_.end(), id);
}

void cluster_state::settle(scheduler_link& scheduler) {
  if (!has_begun_)
    unsent_.nodes = nodes_;
  has_unsent();
  if (!has_begun_ && !first_placements_.empty())
    show_departures(scheduler);
  if (!unsent_.deleted_pods.empty()) {
    follow(scheduler.settle(std::exchange(unsent_, {})));
    has_unsent();
  }
  unsent_.pods = take_unsent_pods();
  if (!std::exchange(has_begun_, true) || !unsent_.empty())
    follow(scheduler.settle(std::exchange(unsent_, {})));
}

void cluster_state::follow(scheduler_writes writes) {
  const auto id_of = [&](const pod_ptr& written) { return pod_names_.at(written->full_name()); };
  for (auto& each : writes.objects)
    objects_.follow(std::move(each));
  for (const auto& each : writes.pending) // One may have been bound since.
    change(id_of(each)).pod = each;
  for (auto& each : writes.bound) {
    const auto id = changes_.emplace_back(id_of(each));
    auto& record = change(id);
    record.pod = std::move(each);
    record.decision = ++decisions_;
    const bool has_volumes = trial_ || attacher_.attach(id, *record.pod, objects_);
    record.facts.is_unready = !has_volumes || dead_nodes_.contains(record.pod->node_name);
  }
  for (auto& each : writes.preempted) {
    leave(id_of(each.pod));
    preempted_.push_back(std::move(each));
  }
}

void cluster_state::begin_trial() {
  trial_ = {.preemptions = preempted_.size()};
  objects_.begin_trial();
}

void cluster_state::take_back() {
  if (!trial_)
    return;
  for (auto& [position, before] : trial_->nodes)
    unsent_.nodes.push_back(nodes_[position] = std::move(before));
  for (auto& [id, before] : trial_->pods) {
    if (!pods_[id].is_gone && unsent_pods_.erase(id) == 0)
      unsent_.deleted_pods.push_back(pods_[id].pod->full_name());
    if (!before.is_gone)
      unsent_pods_.insert(id);
    if (!before.is_gone && pods_[id].is_gone)
      quotas_.charge(before.pod->namespace_name,
                     demand_of(before.pod.get(), &before.facts, pods_[id].own_claims), 1);
    pods_[id] = std::move(before);
  }
  preempted_.resize(trial_->preemptions);
  objects_.take_back();
  changes_.clear();
  trial_.reset();
}

} // namespace usher::model
