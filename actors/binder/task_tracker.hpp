#pragma once

#include "usher/messages/cluster.hpp"
#include "usher/plugins/framework/binding_points.hpp"

#include <deque>
#include <unordered_map>

namespace usher::actors {

/// No wait or task is given longer, so that no deadline overflows.
inline constexpr model::duration longest_plugin_limit = std::chrono::years{100};

/// To be started, with a completion that comes back as `task_finished`.
struct ticketed_task {
  messages::ticket ticket = 0;
  plugins::task task;
  /// If set, `overdue` is to come back too, after so long.
  std::optional<model::duration> limit;
  plugins::verdict overdue;
};

/// The tasks of plugins, each from when its cycle asks for it until it ends. A task has a ticket, so a second
/// end changes nothing, and nor does the end of a task that is no longer awaited.
class task_tracker {
public:
  /// A cycle that is bound by a task is outside the coordinator's window. This many such tasks run at once.
  static constexpr std::size_t bind_window = 128;

  /// No task starts without the permit. While its renewal is only late, tasks wait. Once it has been
  /// withdrawn they fail.
  void set_permit(model::write_permit permit) { permit_ = permit; }

  /// For a task of Permit or PreBind. Returns the ticket that it gives to `work`, which is never 0.
  messages::ticket start(const model::pod_uid& pod, ticketed_task work);
  /// The task is no longer awaited.
  void forget(messages::ticket ticket) { awaited_.erase(ticket); }

  /// The pod waits for room in `bind_window`.
  void queue_bind(const model::pod_uid& pod) { queued_binds_.push_back(pod); }
  bool can_start_bind() const { return !queued_binds_.empty() && running_binds_ < bind_window; }
  /// The pod that has waited longest. It takes room only if `start_bind` follows.
  model::pod_uid pop_bind();
  /// The task ends as uncertain if it takes longer than `limit`.
  void start_bind(const model::pod_uid& pod, plugins::task work, model::duration limit);

  /// The pod that awaited the task, if any.
  std::optional<model::pod_uid> finish(messages::ticket ticket);

  /// The tasks that are to be started now.
  [[nodiscard]] std::vector<ticketed_task> take(model::instant now);

private:
  struct entry {
    model::pod_uid pod;
    bool is_bind = false;
  };

  model::write_permit permit_;
  std::unordered_map<messages::ticket, entry> awaited_;
  std::vector<ticketed_task> untaken_;
  std::deque<model::pod_uid> queued_binds_;
  std::size_t running_binds_ = 0;
  messages::ticket last_ticket_ = 0;
};

} // namespace usher::actors
