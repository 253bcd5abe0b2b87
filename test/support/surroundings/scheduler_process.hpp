#pragma once

#include "usher/test/support/surroundings/scene.hpp"
#include "usher/test/support/surroundings/simulated_loop.hpp"

namespace usher::test {

/// A scheduler with its informers, its Lease and its API client, put together as the program does it and with
/// default settings. To destroy it is to kill it.
class scheduler_process {
public:
  scheduler_process(scene& shared, process_id id, std::unique_ptr<simulated_loop> loop);
  ~scheduler_process();

  /// When it next has something to do, on the timeline.
  model::duration due_at() const;
  /// Does all that is due, in an order that the seed decides.
  void run();

  /// It takes a few more steps first, so that it may stop in the middle of anything.
  void freeze(model::duration span);
  /// As on SIGTERM.
  void shut_down();
  bool has_ended() const { return has_ended_; }
  process_id id() const { return id_; }

private:
  struct actor_side; ///< Keeps CAF out of this header.

  scene* scene_;
  process_id id_;
  simulated_loop* loop_;
  bool has_ended_ = false;
  model::duration frozen_until_{};
  std::optional<int> steps_before_freezing_;
  model::duration freezes_for_{};
  std::unique_ptr<actor_side> actors_;
};

} // namespace usher::test
