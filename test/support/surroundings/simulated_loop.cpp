#include "usher/test/support/surroundings/simulated_loop.hpp"

#include <utility>

namespace usher::test {

model::duration simulated_loop::due_at() const {
  return std::max(rests_until_, tasks_->waiting.empty() ? alarm_at_ : time_->now());
}

bool simulated_loop::run_round() {
  if (due_at() > time_->now())
    return false;
  if (alarm_at_ <= time_->now()) {
    alarm_at_ = timeline::never;
    owner_.on_alarm();
  }
  for (const auto& task : std::exchange(tasks_->waiting, {}))
    task();
  rests_until_ = time_->now() + owner_.after_round();
  return true;
}

void simulated_loop::stop() {
  tasks_->has_ended = true;
  tasks_->waiting.clear();
  for (const auto& weak : std::exchange(connections_, {}))
    if (const auto each = weak.lock())
      each->close();
}

void simulated_loop::set_alarm(model::instant when) {
  alarm_at_ = std::max(when, now()).time_since_epoch() - offset_;
}

std::shared_ptr<apiclient::connection>
simulated_loop::make_connection(const std::shared_ptr<const apiclient::endpoint>& /*server*/,
                                apiclient::tls_context /*tls*/) {
  std::erase_if(connections_, [](const auto& each) { return each.expired(); });
  auto made = dial_(tasks_);
  connections_.push_back(made);
  return made;
}

} // namespace usher::test
