#include "usher/actors/binder/task_tracker.hpp"

#include <algorithm>
#include <utility>

namespace usher::actors {

messages::ticket task_tracker::start(const model::pod_uid& pod, ticketed_task work) {
  work.ticket = ++last_ticket_;
  awaited_.emplace(work.ticket, entry{pod});
  untaken_.push_back(std::move(work));
  return last_ticket_;
}

model::pod_uid task_tracker::pop_bind() {
  auto pod = std::move(queued_binds_.front());
  queued_binds_.pop_front();
  return pod;
}

void task_tracker::start_bind(const model::pod_uid& pod, plugins::task work, model::duration limit) {
  limit = std::min(limit, longest_plugin_limit);
  auto overdue = plugins::verdict::uncertain("no answer within " + model::format_duration(limit));
  awaited_.at(start(pod, {0, std::move(work), limit, std::move(overdue)})).is_bind = true;
  ++running_binds_;
}

std::optional<model::pod_uid> task_tracker::finish(messages::ticket ticket) {
  auto found = awaited_.extract(ticket);
  if (!found)
    return std::nullopt;
  if (found.mapped().is_bind)
    --running_binds_;
  return std::move(found.mapped().pod);
}

std::vector<ticketed_task> task_tracker::take(model::instant now) {
  if (untaken_.empty())
    return {};
  if (!permit_.allows(false, now)) {
    const bool is_withdrawn = permit_.only_events || permit_.until == model::write_permit::none().until;
    if (!is_withdrawn)
      return {};
    for (auto& each : untaken_)
      each.task = [](const plugins::completion& done) {
        done(plugins::verdict::error(model::write_result::without_permit().message));
      };
  }
  return std::exchange(untaken_, {});
}

} // namespace usher::actors
