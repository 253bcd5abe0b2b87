#pragma once

#include "usher/messages/internal/binder.hpp"
#include "usher/messages/internal/queue.hpp"
#include "usher/messages/internal/reporter.hpp"

#include <map>
#include <set>

namespace usher::test {

/// What a simulation throws. The text names the promise.
struct broken_promise : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void require(bool holds, std::string_view promise, std::string_view subject = {});

/// Follows each pod through one scheduler by its messages alone, each as it is delivered. It shares no code
/// with the scheduler.
class protocol_checker {
public:
  void observe(const messages::queue_request& request);
  void observe(const messages::queue_reply& reply);
  void observe(const messages::binder_orders& orders);
  void observe(const messages::binder_news& news);
  void observe(const messages::reports& batch);
  void observe(messages::reports_taken receipt);

  /// For a leader that has nothing under way but timers. A pod that has left the queue must then be with the
  /// binder, unless it has failed and may be waiting for its victims.
  void check_at_rest(bool victims_may_remain) const;
  std::size_t queued() const;

  /// For each binding that begins, with the uids of all that are under way.
  std::function<void(const model::pod&, const std::set<model::pod_uid>&)> on_start;

private:
  enum class place : std::uint8_t { queued, handed_out, failed };

  std::map<model::pod_uid, place> pods_;
  std::set<model::pod_uid> binding_;
  bool queue_owes_reply_ = false;
  bool reporter_owes_reply_ = false;
};

} // namespace usher::test
