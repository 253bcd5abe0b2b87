#include "usher/actors/coordinator/clients/queue_client.hpp"

#include <utility>

namespace usher::actors {
namespace {

constexpr std::size_t changes_worth_a_request = 256;
constexpr std::size_t most_unsent_changes = 4096;

} // namespace

void queue_client::receive(messages::queue_reply reply) {
  waiting_since_.reset();
  ++replies_;
  queue_has_pods_ = reply.has_more;
  if (popped_.empty())
    slice_began_at_.reset();
  std::ranges::move(reply.pods, std::back_inserter(popped_));
}

boost::unordered_flat_map<std::string_view, messages::pod_history> queue_client::histories() const {
  boost::unordered_flat_map<std::string_view, messages::pod_history> all;
  all.reserve(popped_.size());
  for (const auto& each : popped_)
    all.emplace(each.uid, each.history);
  return all;
}

bool queue_client::give_back_if_late(std::uint64_t last_change) {
  const auto now = clock_();
  if (now - slice_began_at_.value_or(now) < messages::time_slice || popped_.front().is_out_of_turn) {
    slice_began_at_ = slice_began_at_.value_or(now);
    return false;
  }
  std::erase_if(popped_, [&](const messages::handed_pod& each) {
    if (!each.is_out_of_turn)
      requeue({.uid = each.uid, .reason = messages::requeue_reason::untried, .judged_at = last_change});
    return !each.is_out_of_turn;
  });
  return true;
}

messages::handed_pod queue_client::take_next() {
  auto next = std::move(popped_.front());
  popped_.pop_front();
  return next;
}

std::optional<messages::queue_request> queue_client::next_request(std::size_t wanted, bool may_wait) {
  const bool has_news = news() >= (may_wait && wanted == 0 ? changes_worth_a_request : 1);
  if (waiting_since_ || !(has_news || unsent_.config || has_uids_to_pop() || (wanted > 0 && queue_has_pods_)))
    return std::nullopt;
  waiting_since_ = clock_();
  unsent_.wanted = wanted;
  return std::exchange(unsent_, {});
}

bool queue_client::is_congested() const {
  return waiting_since_ && unsent_.changes.size() > most_unsent_changes;
}

} // namespace usher::actors
