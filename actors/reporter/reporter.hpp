#pragma once

#include "usher/actors/reporter/event_series.hpp"
#include "usher/messages/cluster.hpp"
#include "usher/messages/internal/reporter.hpp"
#include "usher/model/base/logger.hpp"
#include "usher/model/base/readings.hpp"

#include <deque>
#include <map>

namespace usher::actors {

/// Writes conditions, evictions, Events and plugins' loose writes, a few at a time, and repeats those that
/// fail for a passing reason. Only a pod's newest condition waits at all.
///
/// No kind of write waits behind another, nor behind a slow one of its own kind. A FailedScheduling Event
/// yields to the other Events, since it says what the pod's condition already does.
class reporter {
public:
  /// Beyond this many unwritten Events the oldest are dropped, FailedScheduling first. Nearly all of a
  /// burst's Events wait for its end, so this is above the 150,000 pods that Kubernetes supports.
  static constexpr std::size_t max_waiting_events = 200'000;

  /// The same for the writes of plugins, which may come once for each pod too.
  static constexpr std::size_t max_waiting_calls = 200'000;
  static constexpr std::size_t max_waiting_call_bytes = 128 << 20;
  /// Of each kind, so many slow writes may be in flight beside the window.
  static constexpr std::size_t most_slow_writes = 2048;

  /// Where time stands still, a budget for rewrites would never be renewed.
  explicit reporter(model::logger log, bool has_budget = true)
    : log_(std::move(log)), series_(has_budget), condition_turns_(has_budget) {}

  void receive(messages::reports batch, model::timestamp wall_time, model::instant now);
  [[nodiscard]] messages::evictions_ended receive(const messages::writes_finished& finished,
                                                  model::timestamp wall_time, model::instant now);

  /// The writes to send now.
  [[nodiscard]] std::vector<messages::ticketed_write> advance(model::instant now);
  std::optional<model::instant> next_deadline() const;
  /// Whether every write has been tried, but for rewrites that wait for their budget. Ask after `advance`.
  bool is_idle() const { return in_flight_.empty(); }
  model::readings measure() const;

private:
  struct job {
    model::write write;
    unsigned tries = 0;
    std::shared_ptr<const messages::eviction> eviction; ///< Set if the write is a step of one.
    bool is_from_plugin = false;
    bool is_slow = false;
  };

  struct line {
    std::size_t window = 0;
    std::size_t in_flight = 0;
    std::size_t slow = 0; ///< In flight, and not counted there.
    std::size_t retrying = 0;
    std::deque<job> waiting;
    std::deque<job> yielding;

    bool has_room() const;
  };

  line& line_of(const job& work);
  std::deque<job>& queue_of(const job& work);
  void take_next_step(const job& done, model::timestamp wall_time, model::instant now,
                      messages::evictions_ended& ended);
  void record(std::vector<model::record_event> events, model::timestamp wall_time, model::instant now);
  void enqueue(job work);
  void enqueue_condition(model::mark_unscheduled condition);
  void drop_excess();
  /// The next job of a line, taken off it.
  std::optional<job> take(line& from, model::instant now);

  model::logger log_;
  event_series series_;
  line conditions_{.window = 16}; ///< Only retries wait in it.
  line statuses_{.window = 16};   ///< Of PodGroups.
  line calls_{.window = 16};      ///< Plugins' writes.
  line evictions_{.window = 32};
  line events_{.window = 64};
  std::unordered_map<model::pod_uid, model::mark_unscheduled> waiting_conditions_;
  rewrite_queue condition_turns_;
  std::unordered_map<messages::ticket, job> in_flight_;
  std::multimap<model::instant, job> retries_;
  messages::ticket tickets_ = 0;
  model::timestamp last_stamp_;
  std::size_t waiting_call_bytes_ = 0;
  std::size_t events_written_ = 0;
  std::size_t events_dropped_ = 0;
  std::size_t calls_dropped_ = 0;
};

} // namespace usher::actors
