#pragma once

#include "usher/test/support/rig.hpp"

#include <map>

namespace usher::test {

/// A scheduler on nodes with GPUs, in virtual time, with the job controllers and the kubelets around it. A
/// job runs while its minimum is on nodes. One that is evicted below that gets new pods, and goes on where it
/// stopped.
class job_cluster {
public:
  using seconds = std::chrono::seconds;

  struct job_spec {
    std::string name;
    /// With one it is a PodGroup of Volcano. Otherwise it is one of scheduling.x-k8s.io, or a pod by itself.
    std::string queue;
    int pods = 1;
    int minimum = 1;
    int gpus = 1; ///< Of each pod.
    std::int32_t priority = 0;
    seconds runs_for{};
    seconds deadline{};   ///< Its pods' `activeDeadlineSeconds`, unless it is zero.
    int told_minimum = 0; ///< What the scheduler is told in place of `minimum`, unless it is zero.
  };

  struct job {
    job_spec spec;
    seconds submitted_at{};
    std::optional<seconds> first_started_at;
    std::optional<seconds> running_since;
    seconds left{};                   ///< As of `running_since`.
    std::map<std::string, bool> pods; ///< With whether each is on a node.
    int bound = 0;
    int made = 0;

    int gpus_held() const { return bound * spec.gpus; }
  };

  job_cluster(plugins::profiles_ptr profiles, int nodes, std::vector<model::object_ptr> queues);

  void submit(job_spec spec);
  /// Jobs end on the way.
  void run_until(seconds time);

  seconds now() const { return now_; }
  /// Those that have not ended, by name.
  const std::map<std::string, job>& jobs() const { return jobs_; }
  const std::vector<job>& ended() const { return ended_; }
  /// How many times the latest change to the cluster has made the controllers act.
  int rounds() const { return rounds_; }
  rig& scheduler() { return scheduler_; }

  // Each is called after what it tells of.
  std::function<void(const job& owner)> on_bound;
  std::function<void(const job& victim, const job& taker)> on_evicted;
  /// The scheduler and the controllers have nothing more to do, and `span` is about to pass.
  std::function<void(seconds span)> on_rest;

private:
  model::write_result answer(const model::write& what);
  void add_pods(job& owner, messages::edit_cluster& edits);
  void remove_pods(job& owner, messages::edit_cluster& edits);
  /// Until neither the scheduler nor a controller has more to do.
  void apply(messages::edit_cluster edits);
  void reconcile(job& changed, messages::edit_cluster& edits);

  model::timestamp started_at_ = std::chrono::system_clock::now();
  rig scheduler_;
  seconds now_{};
  seconds calm_at_{}; ///< By then every back-off is over.
  std::map<std::string, job> jobs_;
  std::vector<job> ended_;
  std::map<std::string, job*> owners_; ///< By the pod's name.
  std::set<std::string> changed_;
  std::set<std::pair<seconds, std::string>> endings_;
  std::vector<model::pod_ptr> starting_;
  int rounds_ = 0;
};

} // namespace usher::test
