#include "usher/test/support/simulation/protocol_checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace usher::test {

void require(bool holds, std::string_view promise, std::string_view subject) {
  if (!holds)
    throw broken_promise{fmt::format("{} [{}]", promise, subject)};
}

void protocol_checker::observe(const messages::queue_request& request) {
  require(!std::exchange(queue_owes_reply_, true), "bounded: the queue has one request at a time");
  for (const auto& each : request.changes) {
    const auto* change = std::get_if<plugins::pending_change>(&each.change);
    if (change != nullptr && !change->before)
      require(pods_.emplace(change->after->uid, place::queued).second, "one place: a pod enters once",
              change->after->uid);
    else if (change != nullptr && !change->after)
      require(pods_.erase(change->before->uid) == 1, "one place: only a known pod leaves",
              change->before->uid);
  }
  for (const auto& returned : request.returned) {
    if (const auto found = pods_.find(returned.uid); found != pods_.end()) {
      require(std::exchange(found->second, place::queued) != place::queued,
              "one place: a queued pod is not returned", returned.uid);
      require(!binding_.contains(returned.uid), "one place: a pod with the binder is not returned",
              returned.uid);
    }
  }
}

void protocol_checker::observe(const messages::queue_reply& reply) {
  queue_owes_reply_ = false;
  for (const auto& [uid, history, is_out_of_turn] : reply.pods)
    require(pods_.contains(uid) && std::exchange(pods_.at(uid), place::handed_out) == place::queued,
            "one place: only a queued pod is handed out", uid);
}

void protocol_checker::observe(const messages::binder_orders& orders) {
  for (const auto& binding : orders.start) {
    const auto& uid = binding->pod().uid;
    require(binding_.insert(uid).second, "one place: a pod has one binding at a time", uid);
    require(!pods_.contains(uid) || pods_.at(uid) != place::queued, "one place: a queued pod is not bound",
            uid);
  }
  for (const auto& binding : orders.start)
    if (on_start)
      on_start(binding->pod(), binding_);
}

void protocol_checker::observe(const messages::binder_news& news) {
  using enum messages::binding_status;
  for (const auto& update : news.updates)
    if (const auto& uid = update.binding->pod().uid; update.status == bound || update.status == failed)
      require(binding_.erase(uid) == 1, "one place: a binding ends once", uid);
}

void protocol_checker::observe(const messages::reports& batch) {
  require(!std::exchange(reporter_owes_reply_, true), "bounded: the reporter has one batch at a time");
  for (const auto& event : batch.events)
    if (const auto found = pods_.find(event.pod.uid); found != pods_.end() &&
                                                      found->second == place::handed_out &&
                                                      event.reason == model::event_reason::failed_scheduling)
      found->second = place::failed;
}

void protocol_checker::observe(messages::reports_taken /*receipt*/) {
  reporter_owes_reply_ = false;
}

void protocol_checker::check_at_rest(bool victims_may_remain) const {
  for (const auto& [uid, where] : pods_)
    require(where == place::queued || binding_.contains(uid) ||
              (where == place::failed && victims_may_remain),
            "no pod is forgotten: it is neither queued nor being bound", uid);
}

std::size_t protocol_checker::queued() const {
  return std::ranges::count(pods_, place::queued, &decltype(pods_)::value_type::second);
}

} // namespace usher::test
