#include "usher/actors/coordinator/event_handlers.hpp"

#include "usher/actors/coordinator/update_check.hpp"
#include "usher/model/objects/group_membership.hpp"

namespace usher::actors {

using victim_fate = eviction_tracker::fate;

namespace {

std::string name_in_log(const model::node& node) {
  return "the node " + node.name;
}
std::string name_in_log(const model::pod& pod) {
  return "the pod " + pod.full_name();
}
std::string name_in_log(const model::object& object) {
  return "the " + object.key.text();
}

} // namespace

template <class Object>
void event_handlers::check_and_apply(const model::update<Object>& update) {
  if (const auto* mistake = mistake_in(update, peers_.cache.nodes())) {
    log_.error("ignoring an update of {}: {}",
               update.before || update.after ? name_in_log(update.latest()) : "an object", mistake);
    if constexpr (std::is_same_v<Object, model::pod>)
      if (update.after)
        peers_.reporter.report_invalid(update.after, mistake);
    return;
  }
  if (has_unsorted_labels(update))
    log_.error("the labels or annotations of {} are not sorted by key, so selectors may miss them",
               name_in_log(update.latest()));
  on_update(update);
}

void event_handlers::handle(const messages::cluster_changes& batch) {
  overfills_.begin_batch(batch);
  for (const auto& update : batch.updates)
    std::visit([&](const auto& object) { check_and_apply(object); }, update);
  overfills_.end_batch(batch);
  peers_.publish_changes();
}

void event_handlers::adopt(const plugins::profiles_ptr& profiles) {
  for (const auto& pod : peers_.cache.adopt(profiles))
    on_update(model::update<model::pod>{pod, pod});
}

void event_handlers::on_update(const model::update<model::node>& update) {
  auto& cache = peers_.cache;
  if (update.after)
    cache.apply(update);
  const auto& row = *cache.nodes().find(update.latest().name);
  upkeep_.observe(row);
  for (const auto& placed : row.pods) {
    const auto* binding = peers_.bindings.find(placed.pod->uid);
    if (binding == nullptr)
      continue;
    peers_.bindings.reviews().node_changed_under(placed.pod->uid);
    if (!(update.after && still_fits(*binding, row, placed)))
      peers_.bindings.tell_outdated(placed.pod->uid);
  }
  if (!update.after) {
    preemption_.end_nominations(row, nullptr);
    cache.apply(update);
  }
  overfills_.review(update.latest().name);
}

bool event_handlers::still_fits(const binding_tracker::record& binding, const plugins::node_info& node,
                                const plugins::placed_pod& own) const {
  try {
    return scheduling::still_fits(*binding.binding->profile,
                                  binding.within ? *binding.within : plugins::confinement{},
                                  peers_.cache.nodes(), node, own);
  } catch (const std::exception& error) { // A broken filter may cost a shard, but never the coordinator.
    log_.error("a filter failed on {}: {}", own.pod->full_name(), error.what());
    return false;
  }
}

void event_handlers::on_update(const model::update<model::pod>& update) {
  auto& cache = peers_.cache;
  auto& reporter = peers_.reporter;
  const auto& pod = update.latest();
  const bool is_rival = cache.apply(update, reporter.is_nomination_under_way(pod.uid));
  if (is_rival)
    overfills_.on_rival(update.after);
  const bool has_landed = !is_rival && update.before && update.before->node_name.empty();
  overfills_.review(pod.node_name, has_landed ? update.after.get() : nullptr);
  groups_.observe(update);
  upkeep_.observe(update);
  if (rebalancer_)
    rebalancer_->observe(update);
  if (update.after && pod.awaits_node() && cache.pending(pod.uid)) {
    reporter.observe(update.after);
    return;
  }
  reporter.drop_condition(pod.uid);
  preemption_.forget_preemptor(pod.uid);
  if (!cache.find(pod.uid)) {
    preemption_.settle_victim(pod.uid, victim_fate::off_the_node);
    preemption_.activate_nominees(pod.node_name);
  } else if (pod.terminating) {
    preemption_.settle_victim(pod.uid, victim_fate::terminating);
  }
  if (peers_.bindings.find(pod.uid) != nullptr)
    peers_.bindings.tell_settled(pod);
  if (!update.before && pod.terminating && pod.node_name.empty() && cache.profiles()->of(pod) != nullptr)
    reporter.report_skipped(pod);
}

void event_handlers::on_update(const model::update<model::object>& update) {
  groups_.observe(update);
  // Of the members that have ended, plugins read only those that have succeeded.
  if (!is_finished_member(update.latest().key.kind) || has_succeeded(update.latest()) ||
      (update.before && has_succeeded(*update.before)))
    peers_.cache.apply(update);
  if (rebalancer_)
    rebalancer_->observe(update);
}

// -- The binder's news --------------------------------------------------------------------------------------

void event_handlers::handle(messages::binder_news news) {
  for (const auto& [pod, key, version] : news.amended)
    peers_.cache.confirm_object(pod, key, version);
  for (auto& [binding, plugin] : news.awaiting)
    peers_.bindings.reviews().begin(std::move(binding), plugin);
  for (const auto& pod : news.too_late)
    if (const auto* record = peers_.bindings.note_too_late(pod))
      overfills_.review(record->binding->node);
  for (const auto& update : news.updates)
    on_binding_update(update);
  peers_.reporter.write(std::move(news.writes));
  peers_.publish_changes();
}

void event_handlers::on_binding_update(const messages::binding_update& update) {
  const auto& binding = *update.binding;
  const auto& uid = binding.pod().uid;
  if (update.status == messages::binding_status::waiting) {
    peers_.bindings.leave_window(uid);
    return;
  }
  if (update.status == messages::binding_status::unanswered) {
    peers_.bindings.leave_window(uid).is_in_doubt = true;
    if (const auto latest = peers_.cache.pending(uid))
      peers_.reporter.report_doubt(latest, update.failure);
    preemption_.evict_if_victim(binding.attempt->pod, binding.node);
    return;
  }
  const auto ended = peers_.bindings.end(uid);
  peers_.meter.binding_ended(update, ended.attempt);
  peers_.cache.forget_objects(uid);
  if (update.status == messages::binding_status::bound)
    on_bound(ended);
  else
    on_binding_failed(ended, update);
  overfills_.review(binding.node);
}

/// The pod stays assumed until the watch shows it bound.
void event_handlers::on_bound(const binding_tracker::record& ended) {
  const auto& binding = *ended.binding;
  peers_.reporter.report_bound(binding.attempt->pod, binding.node);
  if (!ended.is_in_doubt)
    preemption_.evict_if_victim(binding.attempt->pod, binding.node);
  if (ended.gang)
    gangs_.end_binding(*ended.gang);
}

/// A member that has followed another back to the queue keeps its room as it would after an error, in case
/// some other member turns out to be bound.
plugins::failure event_handlers::failure_of(const binding_tracker::record& ended,
                                            messages::binding_update update) {
  if (!ended.gang)
    return std::move(update.failure);
  const bool is_error = update.failure.is_error;
  update.failure.is_error |= ended.follows_gang;
  auto why = gangs_.failure_of_member(*ended.gang, update);
  why.is_error = is_error;
  return why;
}

void event_handlers::on_binding_failed(const binding_tracker::record& ended,
                                       const messages::binding_update& update) {
  auto& cache = peers_.cache;
  const auto& binding = *ended.binding;
  const auto& pod = binding.pod();
  peers_.carry_out(unreserve(binding));
  cache.forget(pod.uid);
  peers_.history.forget(ended.history_entry);
  const auto latest = cache.pending(pod.uid);
  if (latest && ended.recall == binding_tracker::recall::asked)
    overfills_.on_taken_back(ended);
  if (latest &&
      cache.profiles()->of(pod) == nullptr) // Its profile is gone, and only being assumed kept it ours.
    on_update(model::update<model::pod>{latest, latest});
  failures_.handle({.pod = pod.uid,
                    .why = failure_of(ended, update),
                    .notes = binding.attempt->filter_notes,
                    .judged_at = ended.judged_at,
                    .was_assumed = true});
  if (ended.gang)
    gangs_.end_binding(*ended.gang);
  preemption_.settle_victim(pod.uid, latest ? victim_fate::off_the_node : victim_fate::spared);
}

} // namespace usher::actors
