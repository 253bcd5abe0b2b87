#include "usher/test/support/simulation/job_cluster.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/test/support/gangs.hpp"
#include "usher/test/support/queues.hpp"

#include <fmt/core.h>

namespace usher::test {
namespace {

using namespace std::chrono_literals;

constexpr int most_rounds = 100;

/// Null for a pod by itself.
model::object_ptr group_for(const job_cluster::job_spec& spec) {
  const int minimum = spec.told_minimum > 0 ? spec.told_minimum : spec.minimum;
  return !spec.queue.empty() ? a_job(spec.name, minimum, spec.queue)
         : spec.pods > 1     ? a_gang(spec.name, minimum)
                             : nullptr;
}

} // namespace

job_cluster::job_cluster(plugins::profiles_ptr profiles, int nodes, std::vector<model::object_ptr> queues)
  : scheduler_(std::move(profiles)) {
  scheduler_.answer = [this](const model::write& what) { return answer(what); };
  std::ranges::copy(volcano_markers(), std::back_inserter(queues));
  queues.push_back(served_marker(model::resource::coscheduling_groups));
  scheduler_.edit({.nodes = gpu_nodes(nodes), .objects = std::move(queues)});
}

model::write_result job_cluster::answer(const model::write& what) {
  auto result = scheduler_.cluster.apply(what);
  if (const auto* binding = std::get_if<model::bind_pod>(&what); binding != nullptr && result.succeeded()) {
    auto& owner = *owners_.at(binding->pod->name);
    owner.pods.at(binding->pod->name) = true;
    ++owner.bound;
    changed_.insert(owner.spec.name);
    auto running = *binding->pod;
    running.node_name = binding->node;
    running.nominated_node.clear();
    running.started_at = std::chrono::system_clock::to_time_t(started_at_ + now_);
    starting_.push_back(std::make_shared<const model::pod>(std::move(running)));
    if (on_bound)
      on_bound(owner);
  }
  if (const auto* eviction = std::get_if<model::delete_preempted>(&what);
      eviction != nullptr && result.succeeded()) {
    const auto taker = owners_.find(eviction->by->name);
    auto& owner = *owners_.extract(eviction->pod->name).mapped();
    owner.bound -= owner.pods.extract(eviction->pod->name).mapped() ? 1 : 0;
    changed_.insert(owner.spec.name);
    if (on_evicted && taker != owners_.end())
      on_evicted(owner, *taker->second);
  }
  return result;
}

void job_cluster::add_pods(job& owner, messages::edit_cluster& edits) {
  const auto& spec = owner.spec;
  if (std::ssize(owner.pods) == spec.pods)
    return;
  const auto requests = fmt::format("cpu: {}, {}", 8 * spec.gpus, gpu_request(spec.gpus));
  auto made = !spec.queue.empty() ? a_task(spec.name, 0, requests)
              : spec.pods > 1     ? a_member(spec.name, 0, requests)
                                  : a_pod{}.requests(requests);
  if (spec.deadline > 0s)
    made = made.spec(fmt::format("activeDeadlineSeconds: {}", spec.deadline.count()));
  auto pod = *made.priority(spec.priority).decoded();
  while (std::ssize(owner.pods) < spec.pods) {
    pod.uid = pod.name = fmt::format("{}-{}", spec.name, owner.made++);
    owner.pods[pod.name] = false;
    owners_[pod.name] = &owner;
    edits.pods.push_back(std::make_shared<const model::pod>(pod));
  }
}

void job_cluster::remove_pods(job& owner, messages::edit_cluster& edits) {
  for (const auto& [name, is_bound] : std::exchange(owner.pods, {})) {
    edits.deleted_pods.push_back("default/" + name);
    owners_.erase(name);
  }
  owner.bound = 0;
}

void job_cluster::reconcile(job& changed, messages::edit_cluster& edits) {
  const bool is_whole = changed.bound >= changed.spec.minimum;
  if (is_whole && !changed.running_since) {
    changed.running_since = now_;
    changed.first_started_at = changed.first_started_at.value_or(now_);
    endings_.emplace(now_ + changed.left, changed.spec.name);
  } else if (const auto since =
               is_whole ? std::nullopt : std::exchange(changed.running_since, std::nullopt)) {
    endings_.erase({*since + changed.left, changed.spec.name});
    changed.left -= now_ - *since;
    remove_pods(changed, edits);
  }
  add_pods(changed, edits);
}

void job_cluster::apply(messages::edit_cluster edits) {
  for (rounds_ = 0; rounds_ < most_rounds; ++rounds_) {
    scheduler_.edit(std::exchange(edits, {}));
    if (changed_.empty())
      return;
    calm_at_ = now_ + 11s;
    for (const auto& name : std::exchange(changed_, {}))
      reconcile(jobs_.at(name), edits);
    for (auto& pod : std::exchange(starting_, {}))
      if (pod->spec.rare->deadline_seconds > 0 && owners_.contains(pod->name))
        edits.pods.push_back(std::move(pod));
  }
}

void job_cluster::submit(job_spec spec) {
  messages::edit_cluster edits;
  if (auto group = group_for(spec))
    edits.objects.push_back(std::move(group));
  auto& own = jobs_[spec.name];
  own = {.spec = std::move(spec), .submitted_at = now_};
  own.left = own.spec.runs_for;
  add_pods(own, edits);
  calm_at_ = now_ + 11s;
  apply(std::move(edits));
}

void job_cluster::run_until(seconds time) {
  while (now_ < time) {
    const auto next = std::min(
      {time, now_ + (now_ < calm_at_ ? 1s : 30s), endings_.empty() ? time : endings_.begin()->first});
    if (on_rest)
      on_rest(next - now_);
    scheduler_.pass(next - now_, next - now_);
    now_ = next;
    apply({});
    while (!endings_.empty() && endings_.begin()->first <= now_) {
      auto done = jobs_.extract(endings_.extract(endings_.begin()).value().second);
      messages::edit_cluster edits;
      if (const auto group = group_for(done.mapped().spec))
        edits.deleted_objects.push_back(group->key);
      remove_pods(done.mapped(), edits);
      ended_.push_back(std::move(done.mapped()));
      calm_at_ = now_ + 11s;
      apply(std::move(edits));
    }
  }
}

} // namespace usher::test
