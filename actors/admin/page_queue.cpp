#include "usher/actors/admin/page_queue.hpp"

#include <algorithm>

namespace usher::actors {

void page_queue::join(request_id id, http_request request, model::instant now) {
  if (request.method != "GET" && request.method != "HEAD")
    out_.responses.emplace_back(id, http_response::refusal(405, "MethodNotAllowed", "use GET"));
  else if (waiting_.size() + served_.size() >= most_callers)
    out_.responses.emplace_back(
      id, http_response::refusal(429, "TooManyRequests", "too many pages are being made"));
  else
    waiting_.push_back({id, std::move(request), now + patience});
}

void page_queue::receive(messages::snapshot seen, model::instant now) {
  rests_until_ = now + std::min(longest_rest, 20 * (now - *asked_at_));
  out_.order = {std::make_shared<const messages::snapshot>(std::move(seen))};
  for (const auto& each : served_)
    out_.order->requests.emplace_back(each.id, each.request);
}

void page_queue::receive(pages_made made) {
  for (auto& each : made.responses)
    if (std::ranges::count(served_, each.first, &caller::id) > 0)
      out_.responses.push_back(std::move(each));
  served_.clear();
  asked_at_.reset();
}

page_queue::outbox page_queue::advance(model::instant now) {
  for (auto* callers : {&served_, &waiting_})
    for (; !callers->empty() && callers->front().until <= now; callers->pop_front())
      out_.responses.emplace_back(
        callers->front().id, http_response::refusal(503, "ServiceUnavailable", "the page takes too long"));
  if (!asked_at_ && !waiting_.empty() && now >= rests_until_) {
    served_ = std::exchange(waiting_, {});
    asked_at_ = now;
    out_.wanted = {std::ranges::any_of(served_, needs_cluster, &caller::request)};
    for (const auto& each : served_)
      if (const auto pod = pod_asked_about(each.request))
        out_.wanted->pods.push_back(pod->full_name());
  }
  return std::exchange(out_, {});
}

std::optional<model::instant> page_queue::next_deadline() const {
  if (!served_.empty())
    return served_.front().until;
  return waiting_.empty() ? std::nullopt : std::optional{asked_at_ ? waiting_.front().until : rests_until_};
}

} // namespace usher::actors
