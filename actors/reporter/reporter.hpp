#pragma once

#include "usher/actors/reporter/event_series.hpp"
#include "usher/messages/cluster.hpp"
#include "usher/messages/reporter.hpp"
#include "usher/model/logger.hpp"
#include "usher/model/readings.hpp"

#include <deque>
#include <map>

namespace usher::actors {

/// Writes conditions, evictions, Events and plugins' loose writes, a few at a time, and repeats those that
/// fail for a passing reason. Only a pod's newest condition waits at all.
///
/// Conditions, evictions and Events never wait behind each other. A FailedScheduling Event yields to the
/// other Events, since it says what the pod's condition already does, and thousands of pods may keep failing.
class reporter {
public:
  /// Beyond this many unwritten Events the oldest are dropped, FailedScheduling first. Nearly all of a
  /// burst's Events wait for its end, so this is above the 150,000 pods that Kubernetes supports.
  static constexpr std::size_t max_waiting_events = 200'000;

  explicit reporter(model::logger log) : log_(std::move(log)) {}

  void receive(messages::reports batch, model::timestamp wall_time, model::instant now);
  [[nodiscard]] messages::evictions_ended receive(const messages::writes_finished& finished,
                                                  model::timestamp wall_time, model::instant now);

  /// The writes to send now.
  [[nodiscard]] std::vector<messages::ticketed_write> advance(model::instant now);
  std::optional<model::instant> next_deadline() const;
  /// Whether every write has been tried. Ask after `advance`.
  bool is_idle() const { return in_flight_.empty(); }
  model::readings measure() const;

private:
  struct job {
    model::write write;
    unsigned tries = 0;
    std::shared_ptr<const messages::eviction> eviction; ///< Set if the write is a step of one.
  };

  struct line {
    std::size_t window = 0;
    std::size_t in_flight = 0;
    std::size_t retrying = 0;
    std::deque<job> waiting;
    std::deque<job> yielding;
  };

  line& line_of(const job& work);
  std::deque<job>& queue_of(const job& work);
  void take_next_step(const job& done, model::timestamp wall_time, model::instant now,
                      messages::evictions_ended& ended);
  void record(std::vector<model::record_event> events, model::timestamp wall_time, model::instant now);
  void enqueue(job work);
  void enqueue(std::vector<model::record_event> events);

  model::logger log_;
  event_series series_;
  line conditions_{.window = 16}; ///< And loose writes.
  line evictions_{.window = 32};
  line events_{.window = 64};
  std::unordered_map<model::pod_uid, job*> waiting_conditions_;
  std::unordered_map<messages::ticket, job> in_flight_;
  std::multimap<model::instant, job> retries_;
  messages::ticket tickets_ = 0;
  model::timestamp last_stamp_;
  std::size_t dropped_ = 0;
};

} // namespace usher::actors
