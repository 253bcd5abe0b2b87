#pragma once

#include "usher/actors/reporter/event_series.hpp"
#include "usher/messages/cluster.hpp"
#include "usher/messages/reporter.hpp"
#include "usher/model/logger.hpp"

#include <array>
#include <deque>
#include <map>

namespace usher::actors {

/// Writes conditions, evictions, Events and plugins' loose writes, a few at a time, and repeats those that
/// fail for a passing reason. Conditions, evictions and Events never wait behind each other. Only a pod's
/// newest condition waits at all.
class reporter {
public:
  /// Beyond this many unwritten Events the oldest are dropped.
  static constexpr std::size_t max_waiting_events = 100'000;

  explicit reporter(model::logger log) : log_(std::move(log)) {}

  void receive(messages::reports batch, model::timestamp wall_time, model::instant now);
  [[nodiscard]] messages::evictions_failed receive(const messages::writes_finished& finished,
                                                   model::timestamp wall_time, model::instant now);

  /// The writes to send now.
  [[nodiscard]] std::vector<messages::ticketed_write> advance(model::instant now);
  std::optional<model::instant> next_deadline() const;
  /// Whether every write has been tried. Ask after `advance`.
  bool is_idle() const { return in_flight_.empty(); }

private:
  struct job {
    model::write write;
    unsigned tries = 0;
    std::shared_ptr<const messages::eviction> eviction; ///< Set if the write is a step of one.
  };

  struct line {
    std::size_t window = 0;
    std::size_t in_flight = 0;
    std::deque<job> waiting;
  };

  line& line_of(const job& work) {
    return lines_[std::holds_alternative<model::record_event>(work.write) ? 1 : work.eviction ? 2 : 0];
  }
  void take_next_step(job done, model::timestamp wall_time, model::instant now);
  void record(std::vector<model::record_event> events, model::timestamp wall_time, model::instant now);
  void enqueue(job work);
  void enqueue(std::vector<model::record_event> events);

  model::logger log_;
  event_series series_;
  std::array<line, 3> lines_{line{.window = 16}, line{.window = 64}, line{.window = 32}};
  std::unordered_map<model::pod_uid, job*> waiting_conditions_;
  std::unordered_map<messages::ticket, job> in_flight_;
  std::multimap<model::instant, job> retries_;
  messages::ticket tickets_ = 0;
  model::timestamp last_stamp_;
  std::size_t dropped_ = 0;
};

} // namespace usher::actors
