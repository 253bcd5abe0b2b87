#include "usher/explain/controllers/controller_manager.hpp"

#include "usher/explain/controllers/daemon_set.hpp"
#include "usher/explain/controllers/deployment.hpp"
#include "usher/explain/controllers/replica_set.hpp"
#include "usher/explain/controllers/stateful_set.hpp"
#include "usher/explain/manifests/schema.hpp"
#include "usher/explain/workloads/spec_update.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

namespace {

using change = workload_status::change;
using controller_type = workload_spec::type;

std::unique_ptr<controller> controller_for(pod_control& control, const workload_history& history) {
  const auto type = history.spec ? history.spec->controller : controller_type::replica_set;
  if (type == controller_type::stateful_set)
    return make_stateful_set_controller(control, history);
  if (type == controller_type::deployment && history.is_applied)
    return make_deployment_controller(control, history);
  if (type == controller_type::daemon_set && history.is_applied)
    return make_daemon_set_controller(control, history);
  return make_replica_controller(control, history);
}

/// A Job and a DaemonSet have no number of replicas to fall short of.
std::size_t replicas_of(const spec_ptr& any) {
  return any && any->controller != controller_type::job && !any->job.is_finished ? any->replicas.value_or(0)
                                                                                 : 0;
}

change change_in(const workload_history& history, const controller& keeper, std::size_t wanted_before) {
  const auto& [applied, former] = std::tie(history.spec, history.former);
  if (!former && history.revisions.empty())
    return change::created;
  const auto hold_of = [](const update_strategy& own) {
    return std::tie(own.is_paused, own.partition, own.how);
  };
  const bool has_new_template = former ? !former->identity.is_kept_by(applied->identity)
                                       : applied->controller != controller_type::job &&
                                           std::ranges::none_of(history.revisions, &revision::is_current);
  if (has_new_template ||
      (former && keeper.outdated() > 0 && hold_of(former->strategy) != hold_of(applied->strategy)))
    return change::updated;
  return keeper.wanted() != wanted_before ? change::scaled : change::unchanged;
}

} // namespace

controller_manager::controller_manager(cluster_state& cluster, const workload_catalog& catalog,
                                       bool ignores_order)
  : owners_(cluster, catalog), context_{cluster, catalog, owners_, ignores_order} {}

std::vector<spec_ptr> controller_manager::specs_of(const workload_name& subject) const {
  const auto found = applied_.find(subject);
  return found != applied_.end() ? found->second : context_.catalog.specs_of(subject);
}

controller_manager::running& controller_manager::entry_for(const workload_name& id,
                                                           const workload_name& subject) {
  const auto [entry, is_new] = positions_.try_emplace(id, running_.size());
  if (is_new)
    running_.emplace_back();
  due_.insert(entry->second);
  auto& own = running_[entry->second];
  own.before.name = subject;
  return own;
}

std::optional<refusal> controller_manager::admit(const workload_name& subject,
                                                 std::span<const spec_ptr> parts,
                                                 std::span<const spec_ptr> former) {
  for (std::size_t i = 0; i < std::min(parts.size(), former.size()); ++i)
    if (auto refused =
          former[i]->id == parts[i]->id ? refusal_of_update(*former[i], *parts[i]) : std::nullopt)
      return refused;
  if (applied_.contains(subject) || context_.catalog.find(subject) != nullptr)
    return std::nullopt;
  const auto resource = resource_name_of(subject.kind);
  auto& quotas = context_.cluster.quotas();
  auto refused = quotas.check(subject.namespace_name, {.counted = resource});
  if (!refused)
    quotas.charge(subject.namespace_name, {.counted = resource}, 1);
  return refused;
}

void controller_manager::apply(std::vector<spec_ptr> parts, const workload_name& subject, std::size_t place) {
  const auto former = specs_of(subject);
  if (auto refused = admit(subject, parts, former)) {
    auto& own = entry_for({subject.kind, subject.namespace_name, subject.name, "refused"}, subject).before;
    own.what = former.empty() ? change::created : change::updated;
    own.refused = new_pod{.refused = std::move(refused)};
    leave_as_it_is(subject, former);
    return;
  }
  const bool is_built_in = parts.size() == 1 && parts.front()->id == subject && subject.kind != "Rollout";
  const bool has_run = applied_.contains(subject) || !context_.cluster.pods().empty();
  if (!is_built_in && !former.empty() && has_run && is_unchanged(former, parts)) {
    leave_as_it_is(subject, parts);
    return;
  }
  std::map<workload_name, spec_ptr> earlier;
  for (const auto& each : former)
    earlier[each->id] = each;
  for (const auto& each : parts) {
    auto before = earlier.extract(each->id);
    if (each->job.is_replaced)
      make_way_for(*each);
    start(each, before && !each->job.is_replaced ? before.mapped() : nullptr, place);
  }
  for (const auto& [id, unused] : earlier)
    retire(id, subject);
  applied_[subject] = std::move(parts);
}

void controller_manager::leave_as_it_is(const workload_name& subject, std::span<const spec_ptr> parts) {
  for (const auto& each : parts) {
    if (!positions_.contains(each->id))
      start_replacing(each->id);
    entry_for(each->id, subject).before.what = change::unchanged;
  }
}

/// A CronJob's next run comes after the last, or in its place, unless they may overlap.
void controller_manager::make_way_for(const workload_spec& run) {
  retire(run.id, run.subject);
  if (const auto policy = run.source.object["spec"]["concurrencyPolicy"].text();
      !run.job.is_suspended && (policy == "Forbid" || policy == "Replace"))
    for (const auto& each : context_.catalog.dependants_of(run.subject))
      retire(each, run.subject);
}

void controller_manager::retire(const workload_name& id, const workload_name& subject) {
  entry_for(id, subject).keeper.reset();
  for (const auto pod : owners_.pods_of(id))
    if (!context_.cluster[pod].is_gone)
      context_.cluster.remove(pod);
}

/// Applying a manifest leaves the status as it is, and a Job its uid.
spec_ptr controller_manager::with_status(const spec_ptr& applied, const spec_ptr& former) {
  auto merged = std::make_shared<workload_spec>(*applied);
  const auto child =
    applied->id.kind == "Job" && !applied->job.is_replaced ? context_.catalog.spec_of(applied->id) : nullptr;
  if (former)
    merged->job.is_finished = former->job.is_finished || (child && child->job.is_finished);
  if (child) {
    merged->job.succeeded = child->job.succeeded;
    merged->job.failed = child->job.failed;
  }
  const auto& pods = owners_.pods_of(applied->id);
  for (const auto* key : {"controller-uid", "batch.kubernetes.io/controller-uid"})
    if (const auto* uid = pods.empty() ? nullptr : find_label(context_.cluster[pods.back()].pod->labels, key))
      merged->added_labels.push_back({key, *uid});
  return merged;
}

void controller_manager::start(const spec_ptr& applied, const spec_ptr& former, std::size_t place) {
  auto& cluster = context_.cluster;
  const auto& id = applied->id;
  owners_.adopt(*applied);
  std::vector<pod_id> pods;
  for (const auto pod : owners_.pods_of(id)) {
    const auto& record = cluster[pod];
    const bool needs_name = applied->controller == controller_type::stateful_set && id.role.empty();
    if (record.is_active())
      pods.push_back(pod);
    else if (!record.is_gone && (record.pod->terminating || needs_name))
      cluster.remove(pod);
  }
  auto& own = entry_for(id, applied->subject);
  own.before.wanted_before = own.keeper ? own.keeper->wanted() : std::max(pods.size(), replicas_of(former));
  own.keeper.reset();
  own.control = std::make_unique<pod_control>(context_, id, place);
  const workload_history history{*own.control, with_status(applied, former), former, pods};
  ordinals_ += applied->controller == controller_type::stateful_set ? history.replicas() : 0;
  if (ordinals_ > max_made_pods + cluster.pods().size()) // Each takes memory before it has a pod.
    throw too_many_pods(applied->subject);
  own.keeper = controller_for(*own.control, history);
  if (applied->controller == controller_type::stateful_set)
    context_.reserved_names[id.namespace_name + '/' + applied->pod_prefix()] =
      applied->first_ordinal + history.replicas();

  if (former && is_unchanged({&former, 1}, {&applied, 1})) // It may have lacked pods all along.
    own.before.wanted_before = own.keeper->wanted();
  own.before.what = change_in(history, *own.keeper, own.before.wanted_before);
  if (own.before.what != change::unchanged && history.has_injected_containers(*own.control))
    caveats_.push_back(
      fmt::format("a webhook has added containers to the pods of {}; its new pods are taken to get "
                  "the same requests",
                  applied->subject.text()));
  if (applied->strategy.is_paused && own.before.what >= change::updated)
    caveats_.push_back(fmt::format("{} is paused, so its template makes no pod", applied->subject.text()));
}

void controller_manager::start_replacing(const workload_name& id) {
  const auto stored = context_.catalog.spec_of(id);
  std::vector<pod_id> pods;
  for (const auto pod : owners_.pods_of(id)) {
    const auto& record = context_.cluster[pod];
    if (!record.pod->finished && !record.pod->terminating)
      pods.push_back(pod);
    else if (!record.is_gone && stored && id.kind == "StatefulSet") // Its name is needed.
      context_.cluster.remove(pod);
  }
  auto& own = entry_for(id, {id.kind, id.namespace_name, id.name});
  own.control = std::make_unique<pod_control>(context_, id,
                                              pods.empty() ? 0 : context_.cluster[pods.front()].facts.place);
  own.keeper =
    controller_for(*own.control, {*own.control, nullptr, id.role.empty() ? stored : nullptr, pods});
  own.before.wanted_before = own.keeper->wanted();
}

void controller_manager::begin_change() {
  for (auto& each : running_)
    each.before = {.name = each.before.name, .wanted_before = each.keeper ? each.keeper->wanted() : 0};
}

void controller_manager::notice(pod_id id) {
  const auto& record = context_.cluster[id];
  has_removal_ |= record.is_gone;
  const bool is_lost = record.is_gone && !record.pod->terminating && !record.pod->finished;
  if ((running_.empty() && !is_lost) || record.facts.kept_by == pod_facts::owner::nobody)
    return;
  const auto* owner = owners_.owner_of(id);
  if (owner == nullptr)
    return;
  if (const auto found = positions_.find(*owner);
      found != positions_.end() && running_[found->second].keeper) {
    running_[found->second].keeper->notice(id);
    due_.insert(found->second);
  } else if (found == positions_.end() && is_lost) {
    start_replacing(*owner);
  }
}

bool controller_manager::end_back_off() {
  if (std::exchange(has_removal_, false))
    due_.merge(refused_);
  return !due_.empty();
}

void controller_manager::sync() {
  for (const auto position : std::exchange(due_, {})) {
    const auto& [before, control, keeper] = running_[position];
    if (!keeper)
      continue;
    control->forget_refusal();
    keeper->sync();
    control->refused() ? void(refused_.insert(position)) : void(refused_.erase(position));
  }
}

std::optional<std::size_t> controller_manager::scale_of(const workload_name& id) {
  if (id.kind == "DaemonSet" || id.kind.ends_with("Job"))
    return std::nullopt;
  const auto found = positions_.find(id);
  const auto* keeper = found != positions_.end() ? running_[found->second].keeper.get() : nullptr;
  if (keeper != nullptr && (id.kind != "Deployment" || applied_.contains(id)))
    return keeper->wanted();
  if (const auto* stored = context_.catalog.find(id); stored != nullptr && stored->object["spec"]["replicas"])
    return stored->object["spec"]["replicas"].integer();
  return std::ranges::count_if(owners_.pods_of(id), [&](pod_id pod) {
    return !context_.cluster[pod].pod->finished && !context_.cluster[pod].pod->terminating;
  });
}

std::optional<pod_template> controller_manager::template_of(const workload_name& subject) {
  const auto parts = specs_of(subject);
  if (parts.empty())
    return std::nullopt;
  const auto& spec = parts.back();
  std::vector<pod_id> pods;
  std::ranges::copy_if(owners_.pods_of(spec->id), std::back_inserter(pods),
                       [&](pod_id pod) { return context_.cluster[pod].is_active(); });
  const pod_control control{context_, spec->id, 0};
  return workload_history{control, nullptr, with_status(spec, spec), pods}.template_of(control);
}

std::vector<workload_status> controller_manager::statuses() {
  std::vector<const workload_name*> ids(running_.size());
  for (const auto& [id, position] : positions_)
    ids[position] = &id;
  std::vector<workload_status> all;
  std::map<workload_name, std::size_t> by_subject;
  for (std::size_t i = 0; i < running_.size(); ++i) {
    const auto& [before, control, keeper] = running_[i];
    const auto [entry, is_new] = by_subject.try_emplace(before.name, all.size());
    auto& sum = is_new ? all.emplace_back(workload_status{before.name}) : all[entry->second];
    sum.what = std::max(sum.what, before.what);
    sum.wanted_before += before.wanted_before;
    if (!sum.refused)
      sum.refused = keeper ? control->refused() : before.refused;
    for (const auto pod : owners_.pods_of(*ids[i])) {
      const auto& record = context_.cluster[pod];
      sum.ready_before += record.was_ready ? 1 : 0;
      sum.ready += record.is_ready() ? 1 : 0;
      if (record.is_active())
        sum.pods.push_back(pod);
    }
    if (!keeper)
      continue;
    sum.wanted += keeper->wanted();
    sum.outdated += keeper->outdated();
    if (sum.failure.empty())
      sum.failure = keeper->failure();
  }
  return all;
}

} // namespace usher::model
