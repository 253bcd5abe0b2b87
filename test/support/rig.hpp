#pragma once

#include "usher/actors/cluster/memory_cluster.hpp"
#include "usher/actors/settings.hpp"
#include "usher/messages/decisions.hpp"
#include "usher/model/base/readings.hpp"
#include "usher/plugins/framework/binding_points.hpp"
#include "usher/test/support/test.hpp"

#include <functional>

namespace usher::test {

/// A whole scheduler on CAF's deterministic runtime, with a virtual clock. The test plays the API server.
class rig {
public:
  /// If it returns nothing, the write is put off.
  using answerer = std::function<std::optional<model::write_result>(const model::write&)>;

  /// Each of `settings.workers` is a worker with these plugins. One named "stuck" has a shard that never
  /// answers.
  explicit rig(actors::scheduler_settings settings, const plugins::registry& workers_plugins = {});
  explicit rig(plugins::profiles_ptr profiles) : rig(actors::scheduler_settings{std::move(profiles), 2}) {}
  ~rig();

  /// Delivers one message to the actor at this position, modulo their number, among those that have mail.
  /// Returns false if none has.
  bool step(std::size_t position = 0);
  /// Steps until nothing more happens.
  void settle();
  /// Moves the clock, settling at each `stride`.
  void pass(model::duration span, model::duration stride = std::chrono::milliseconds{100});
  /// Moves it from inside an actor, whose work then seems to take that long.
  void spend(model::duration span);

  /// These settle afterwards.
  void edit(const messages::edit_cluster& edits);
  void signal(const plugins::wait_signal& signal);
  void activate(const plugins::activation& order);
  /// Says that the lists of these kinds have ended. See `first_lists`.
  void finish_lists(const model::resource_set& kinds);
  messages::health health();
  void shut_down();
  void reconfigure(plugins::profiles_ptr profiles);
  model::readings measure();
  /// Has `decisions` filled from now on. A follower that is stuck takes one batch, and never says so.
  void follow(bool is_stuck = false);
  /// Answers the writes that were put off, and all later ones, with `next`.
  void release_answers(answerer next = nullptr);

  /// As `pod:node`, in the order of binding.
  strings bound() const;
  /// The message in a pending pod's condition.
  std::string condition_of(std::string_view pod) const;
  /// The node that a pending pod's status names.
  std::string nomination_of(std::string_view pod) const;
  /// As `victim:preemptor`, in the order of deletion.
  strings preempted() const;
  /// The cluster as the watch has shown it so far, without the room that the scheduler holds.
  const plugins::node_table& as_watched() const;
  /// "running", "stopped" or "failed".
  const std::string& state() const;

  actors::memory_cluster cluster;
  answerer answer; ///< By default a write is applied to `cluster`.
  bool is_watch_cut = false;
  model::resource_set first_lists = model::resource_set{}.set(); ///< The kinds that are listed at the start.
  strings events;                                                ///< The notes of the Events that were sent.
  std::vector<messages::decision_report> decisions;
  strings calls; ///< The paths of plugins' own writes.
  strings log;   ///< At the verbosity of the settings' logger.

private:
  struct runtime;
  std::unique_ptr<runtime> runtime_;
};

} // namespace usher::test
