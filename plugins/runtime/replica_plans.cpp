#include "usher/plugins/runtime/replica_plans.hpp"

namespace usher::plugins {

namespace {

/// The members of two jobs are replicas if nothing but the job tells them apart.
bool take_over(replica_plan& plan, const model::pod_ptr& pod) {
  if (pod->job() == nullptr || plan.example->job() == nullptr)
    return false;
  auto example = *plan.example;
  example.spec.rare.edit().job = pod->spec.rare->job;
  if (!model::are_replicas(example, *pod))
    return false;
  plan.example = pod;
  return true;
}

} // namespace

void replica_plans::object_changed(const object_change& what) {
  const auto* before = content_of<model::pod_group>(what.before);
  const auto* after = content_of<model::pod_group>(what.after);
  is_outdated_ |= before == nullptr || after == nullptr || before->terms != after->terms;
}

replica_plan* replica_plans::plan_for(const profile& profile, const model::pod_ptr& pod) {
  if (std::exchange(is_outdated_, false)) { // While that goes on, no plan would be used twice.
    if (!plans_.empty())
      plans_ = {};
    return nullptr;
  }
  const auto& request = pod->spec.uses.request;
  auto key = model::mix(model::mix(pod->spec.priority, request.cpu), request.memory);
  key = model::hash_bytes(pod->namespace_name, model::mix(key, pod->labels.hash()));

  if (const auto found = plans_.find(key); found != plans_.end()) {
    auto& plan = found->second;
    if (plan.profile == &profile && !plan.first_plugin.expired())
      return model::are_replicas(*plan.example, *pod) || take_over(plan, pod) ? &plan : nullptr;
  }
  if (seen_.size() == most_seen)
    seen_.clear();
  if (seen_.insert(key).second || profile.instances.empty())
    return nullptr;
  if (plans_.size() == most_plans)
    plans_.clear();
  auto& plan = plans_[key] = {pod, &profile, profile.instances.front().plugin};
  plan.filter.resize(profile.instances.size());
  plan.score.resize(profile.instances.size());
  return &plan;
}

} // namespace usher::plugins
