#include "usher/plugins/indexes/load/pod_estimates.hpp"

#include "usher/model/base/hash.hpp"

namespace usher::plugins {
namespace {

/// With fewer, one workload would decide what is usual.
constexpr std::size_t owners_for_usual_use = 20;

} // namespace

pod_key key_of_pod(std::string_view namespace_name, std::string_view name) {
  return model::hash_bytes(name, model::hash_bytes(namespace_name));
}

cpu_and_memory requested_by(const model::pod& pod) {
  const auto& uses = pod.spec.uses;
  return bounded(greater_of({uses.request.cpu, uses.request.memory}, {uses.padded.cpu, uses.padded.memory}));
}

void pod_estimates::sum::add(cpu_and_memory more, int sign) {
  pods += sign;
  sign > 0 ? use += more : use -= more;
}

pod_estimates::owners pod_estimates::owners_of(const model::pod& pod) {
  const auto& controller = pod.spec.controller;
  if (!controller)
    return {pod.other_controller == 0 ? 0 : model::hash_bytes(pod.namespace_name, pod.other_controller)};
  std::string_view name = controller->name;
  const auto* revision = find_label(pod.labels, "pod-template-hash");
  if (revision == nullptr || !name.ends_with(*revision))
    return {controller.hash()};
  name.remove_suffix(revision->size());
  return {controller.hash(), key_of_pod(pod.namespace_name, name)};
}

void pod_estimates::add_to(sums_by_owner& sums, std::uint64_t owner, cpu_and_memory use, int sign) {
  if (owner == 0)
    return;
  const auto entry = sums.try_emplace(owner).first;
  entry->second.add(use, sign);
  if (entry->second.pods == 0)
    sums.erase(entry);
}

void pod_estimates::count(const record& each, int sign) {
  if (!each.sample || !each.is_known)
    return;
  if (each.is_starting) {
    add_to(starting_, each.of.controller, each.sample->use, sign);
    return;
  }
  add_to(by_controller_, each.of.controller, each.sample->use, sign);
  add_to(by_deployment_, each.of.deployment, each.sample->use, sign);
  all_.add(each.sample->use, sign);
}

bool pod_estimates::add_pod(pod_key key, const model::pod& pod, std::int64_t started_at) {
  auto& own = pods_[key];
  const auto before = own;
  count(own, -1);
  own.of = owners_of(pod);
  own.started_at = started_at;
  own.is_known = own.is_placed = true;
  // A sample from before the start is that of the pod's predecessor.
  own.is_starting = own.sample && own.sample->time > started_at && !own.sample->covers(started_at);
  count(own, 1);
  return own.sample && (!before.is_known || before.of != own.of || before.is_starting != own.is_starting);
}

void pod_estimates::remove_pod(pod_key key) {
  if (const auto found = pods_.find(key); found != pods_.end()) {
    found->second.is_placed = false;
    if (!found->second.sample)
      pods_.erase(found);
  }
}

void pod_estimates::set_sample(pod_key key, const std::optional<usage_sample>& sample) {
  const auto entry = pods_.try_emplace(key).first;
  auto& own = entry->second;
  count(own, -1);
  sample_count_ = sample_count_ + (sample ? 1 : 0) - (own.sample ? 1 : 0);
  own.sample = sample;
  own.is_starting = sample && sample->time > own.started_at && !sample->covers(own.started_at);
  count(own, 1);
  if (!sample && !own.is_placed)
    pods_.erase(entry);
}

std::int64_t pod_estimates::expire(std::int64_t cutoff) {
  std::vector<pod_key> expired;
  auto oldest = INT64_MAX;
  for (const auto& [key, each] : pods_) {
    if (each.sample && each.sample->time < cutoff)
      expired.push_back(key);
    else if (each.sample)
      oldest = std::min(oldest, each.sample->time);
  }
  for (const auto key : expired)
    set_sample(key, std::nullopt);
  return oldest;
}

const usage_sample* pod_estimates::sample_of(pod_key key) const {
  const auto found = pods_.find(key);
  return found == pods_.end() || !found->second.sample ? nullptr : &*found->second.sample;
}

cpu_and_memory pod_estimates::usual_use() const {
  return by_controller_.size() < owners_for_usual_use ? cpu_and_memory{} : all_.mean();
}

pod_estimate pod_estimates::estimate(const model::pod& pod) const {
  using enum pod_estimate::basis;
  const auto [controller, deployment] = owners_of(pod);
  if (const auto found = by_controller_.find(controller); found != by_controller_.end())
    return {found->second.mean(), owner, found->second.pods};
  if (const auto found = by_deployment_.find(deployment); found != by_deployment_.end())
    return {found->second.mean(), other_revisions, found->second.pods};
  if (const auto* own = pod.was_bound ? sample_of(key_of_pod(pod.namespace_name, pod.name)) : nullptr)
    return {own->use, itself, 1};
  auto usual = usual_use();
  if (pod.limits.cpu > 0)
    usual.cpu = std::min(usual.cpu, pod.limits.cpu);
  if (pod.limits.memory > 0)
    usual.memory = std::min(usual.memory, pod.limits.memory);
  const auto starting = starting_.find(controller);
  return {greater_of(greater_of(requested_by(pod), usual),
                     starting == starting_.end() ? cpu_and_memory{} : starting->second.mean())};
}

} // namespace usher::plugins
