#pragma once

#include "usher/apiclient/flow_control.hpp"
#include "usher/apiclient/http.hpp"

#include <array>
#include <deque>
#include <functional>
#include <map>

namespace usher::apiclient {

/// The first two have a rate limit each, as in kube-scheduler, and need the client's write permit.
enum class lane : std::uint8_t {
  urgent,
  events,  ///< These yield to the urgent ones, except that one may always be in flight.
  express, ///< Sent at once and never repeated, as for the Lease. The sender bounds their number.
};

/// `body` is that of the last answer.
using result_handler = std::function<void(model::write_result, std::string body)>;

struct job {
  apiclient::request request;
  apiclient::lane lane = lane::urgent;
  result_handler on_result;
  /// For a bind, its pod's. It trades places with the waiting binds of less important pods.
  std::optional<std::int32_t> priority;
  model::duration limit = std::chrono::seconds{30}; ///< For each try.
  unsigned times_overtaken = 0;
  unsigned tries = 0;
  bool maybe_applied = false;
  model::instant sent_at;
};

/// Decides when each request is sent, and whether it is sent again. It does no I/O and reads no clock.
///
/// A request is repeated after a 429, after a 5xx with Retry-After, and if it never left this machine.
class dispatcher {
public:
  static constexpr unsigned max_tries = 11;
  /// A bind does not wait out a whole burst of more important pods: a preemptor may be waiting for its
  /// answer.
  static constexpr unsigned max_overtakers = 128;

  explicit dispatcher(rate_limit limit) : lanes_{queue{token_bucket{limit}}, queue{token_bucket{limit}}} {}

  void set_rate(rate_limit limit);
  void submit(job work);
  /// A job to send now, which has to come back through `finish`.
  std::optional<job> next(model::instant now);
  void finish(job work, response answer, model::instant now);
  /// When `next` may have more, if no job is submitted or finished before. Ask once `next` has no more.
  std::optional<model::instant> wake_at() const;

  /// How long answers may lie unread without slowing the requests much. 0 unless many are in flight.
  model::duration nap() const;

  std::size_t concurrency() const { return limit_.current(); }

private:
  struct queue {
    token_bucket tokens;
    std::deque<job> waiting;
    std::size_t in_flight = 0;
  };

  queue& lane_of(const job& work) { return lanes_[static_cast<std::size_t>(work.lane)]; }
  bool has_room(const queue& from) const;
  void learn_from(const job& work, const response& answer, model::instant now);

  std::array<queue, 2> lanes_;
  std::deque<job> express_;
  std::multimap<model::instant, job> postponed_;
  concurrency_limit limit_;
  model::duration usual_latency_{};
};

} // namespace usher::apiclient
