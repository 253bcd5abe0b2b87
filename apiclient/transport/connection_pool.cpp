#include "usher/apiclient/transport/connection_pool.hpp"

namespace usher::apiclient {

pooled_connection connection_pool::make() {
  return {loop_->make_connection(server_, credentials_->tls()), loop_->now(), epoch_};
}

pooled_connection connection_pool::take() {
  prune();
  while (!idle_.empty()) {
    auto last = std::move(idle_.back().kept);
    idle_.pop_back();
    if (is_fit(last))
      return last;
    last.close();
  }
  return make();
}

void connection_pool::give_back(pooled_connection used) {
  if (is_fit(used))
    idle_.push_back({std::move(used), loop_->now()});
  else
    used.close();
}

bool connection_pool::is_fit(const pooled_connection& used) const {
  return used.line && used.epoch == epoch_ && loop_->now() - used.made_at < greatest_age &&
         used.line->reusable();
}

void connection_pool::retire_all() {
  ++epoch_;
  for (auto& each : std::exchange(idle_, {}))
    each.kept.close();
}

model::instant connection_pool::prune() {
  for (; !idle_.empty() && idle_.front().since + longest_idle <= loop_->now(); idle_.pop_front())
    idle_.front().kept.close();
  return idle_.empty() ? model::instant::max() : idle_.front().since + longest_idle;
}

} // namespace usher::apiclient
