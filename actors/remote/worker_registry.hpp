#pragma once

#include "usher/messages/internal/worker.hpp"
#include "usher/model/base/logger.hpp"
#include "usher/model/base/readings.hpp"

#include <set>

namespace usher::actors {

using namespace std::chrono_literals;

/// The addresses that the workers' names have, and the status of the worker at each. Tell it what has
/// arrived, then call `advance` and carry out what that returns.
class worker_registry {
public:
  static constexpr std::size_t most_addresses = 256;
  static constexpr model::duration between_lookups = 2s;
  /// The pause before another try doubles from the first to the longest.
  static constexpr model::duration first_pause = 250ms;
  static constexpr model::duration longest_pause = 4s;
  /// Each try of a stuck worker may stall scheduling again. By now its probes should have had it restarted.
  static constexpr model::duration pause_for_stuck = 5min;
  /// How long after the start `await_workers` gives up.
  static constexpr model::duration longest_await = 5s;

  struct outbox {
    std::vector<std::string> look_up; ///< Names.
    std::vector<std::string> connect; ///< Addresses that need a connection actor.
    std::vector<std::string> retire;  ///< Addresses that no name has any more. Their workers hand over.
  };

  worker_registry(const std::vector<std::string>& names, model::logger log, model::instant now);

  void receive(messages::addresses_found found, model::instant now);
  void receive(const messages::worker_report& report, model::instant now);
  void connection_ended(const std::string& address, model::instant now);

  [[nodiscard]] outbox advance(model::instant now);
  std::optional<model::instant> next_deadline() const;

  /// Nothing while it is too early to tell.
  std::optional<messages::workers_found> await_workers(model::instant now) const;
  model::readings measure() const;

private:
  struct listing {
    std::vector<std::string> addresses;
    std::string problem = "it has yet to be looked up";
    std::optional<model::instant> due_at; ///< Nothing while a lookup is under way.
  };

  struct worker {
    messages::worker_status status = messages::worker_status::connecting;
    std::string reason;
    std::optional<model::instant> due_at; ///< Nothing while it has a connection actor.
    model::duration pause = first_pause;
    std::optional<model::instant> joined_at;
    bool is_retiring = false;
  };

  std::set<std::string> wanted() const;

  model::logger log_;
  model::instant started_at_;
  std::map<std::string, listing> names_;
  std::map<std::string, worker> workers_; ///< By address.
};

} // namespace usher::actors
