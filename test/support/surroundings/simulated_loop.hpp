#pragma once

#include "usher/apiclient/transport/event_loop.hpp"
#include "usher/test/support/surroundings/timeline.hpp"

#include <deque>

namespace usher::test {

/// What waits for a client's thread. Connections share it, as they may outlive their process.
struct task_queue {
  std::deque<std::function<void()>> waiting;
  bool has_ended = false;

  void add(std::function<void()> task) {
    if (!has_ended)
      waiting.push_back(std::move(task));
  }
};

/// An API client's thread, which runs only when it is told to.
class simulated_loop final : public apiclient::event_loop {
public:
  using dialer = std::function<std::shared_ptr<apiclient::connection>(std::shared_ptr<task_queue>)>;

  /// The clock of its machine is `offset` ahead of the timeline.
  simulated_loop(const timeline& time, model::duration offset, dialer dial)
    : time_(&time), offset_(offset), dial_(std::move(dial)) {}

  /// On the timeline.
  model::duration due_at() const;
  /// Runs the tasks that wait, and the alarm if that is due. False if there was nothing to do.
  bool run_round();

  void start(hooks owner) override { owner_ = std::move(owner); }
  /// It also closes the connections, as the end of a process does.
  void stop() override;
  void post(std::function<void()> task) override { tasks_->add(std::move(task)); }
  model::instant now() const override { return model::instant{time_->now() + offset_}; }
  void set_alarm(model::instant when) override;
  std::shared_ptr<apiclient::connection>
  make_connection(const std::shared_ptr<const apiclient::endpoint>& server,
                  apiclient::tls_context tls) override;
  std::size_t spare_connections() const override { return 4096; }

private:
  const timeline* time_;
  model::duration offset_;
  dialer dial_;
  hooks owner_;
  std::shared_ptr<task_queue> tasks_ = std::make_shared<task_queue>();
  std::vector<std::weak_ptr<apiclient::connection>> connections_;
  model::duration alarm_at_ = timeline::never;
  model::duration rests_until_{};
};

} // namespace usher::test
