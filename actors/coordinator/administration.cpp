// The coordinator's part in taking the lead, in a change of configuration, and in answering the admin actor.

#include "usher/actors/coordinator/coordinator.hpp"
#include "usher/model/metrics.hpp"

namespace usher::actors {

void coordinator::receive(messages::start_leading order) {
  is_leading_ = true;
  if (order.after_catch_up)
    caught_up_.reset();
}

void coordinator::receive(messages::reconfigure rules) {
  abandon_rounds();
  abandon_gang_turn();
  extended_.reset();
  shards_.resize(shards_.own_in_use(), store_.nodes());
  new_rules_ = std::move(rules);
}

/// No exchange with the queue is under way, so the pods that are out are all known here.
void coordinator::adopt(messages::reconfigure rules) {
  settings_.profiles = rules.profiles;
  settings_.bind_window = rules.bind_window;
  meter_.adopt(*rules.profiles);
  rounds_.forget();
  for (const auto& pod : store_.adopt(rules.profiles))
    apply(model::update<model::pod>{pod, pod});
  to_queue_.rules = {std::move(rules.profiles), rules.queue, store_.mark()};
  publish_changes();
  std::erase_if(handed_out_, [&](const auto& pod) { return !store_.pending(pod.uid); });
}

messages::health coordinator::health() const {
  messages::health result{.is_synced = has_lists(),
                          .is_stopping = stopping_,
                          .listed_at = watches_.latest_among(~(listed_ & caught_up_)),
                          .stale = watches_.stale(meter_.now())};
  std::optional<model::instant> started_at; // A slow extender is no fault of this process.
  if (rounds_.is_under_way())
    started_at = gang_ ? gang_->asked_at : extended_ ? extended_->resumed_at : meter_.current().started_at;
  for (const auto& since : {started_at, awaiting_queue_, awaiting_reporter_})
    if (since)
      result.waiting_since = std::min(*since, result.waiting_since.value_or(*since));
  return result;
}

model::readings coordinator::measure() const {
  namespace metrics = model::metrics;
  auto result = meter_.readings();
  shard_meter_.add_to(result, shards_);
  watches_.add_to(result, meter_.now());
  const auto [placed, held] = store_.count_pods();
  result.add(metrics::cache_size, {"nodes"}, store_.nodes().node_count());
  result.add(metrics::cache_size, {"pods"}, placed + held);
  result.add(metrics::cache_size, {"assumed_pods"}, held);
  result.add(metrics::held_objects, {}, store_.held_objects());
  result.add(metrics::under_way, {"binding"}, bindings_.size());
  return result;
}

messages::picture coordinator::picture(messages::take_picture wanted) const {
  auto result = listed_.all() ? store_.picture(wanted) : messages::picture{};
  groups_.put_in_order(result.pending);
  result.is_leading = is_leading_;
  recent_.add_to(result, meter_.now());
  return result;
}

messages::pod_list coordinator::pods() const {
  return is_leading_ ? messages::pod_list{store_.all_pods()} : messages::pod_list{};
}

} // namespace usher::actors
