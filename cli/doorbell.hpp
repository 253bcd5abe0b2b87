#pragma once

#include "usher/model/time.hpp"

namespace usher::cli {

/// Lets the main thread sleep until a signal or another thread wakes it.
/// Make it before any thread starts, as threads inherit the blocking of those signals.
class doorbell {
public:
  enum class caller : std::uint8_t {
    stop,   ///< SIGTERM or SIGINT
    reload, ///< SIGHUP
    report, ///< SIGUSR2
    thread,
    nobody,
  };

  doorbell();
  doorbell(const doorbell&) = delete;
  doorbell& operator=(const doorbell&) = delete;
  ~doorbell();

  /// From any thread. It is remembered until the next `wait`.
  void ring() const;
  caller wait_for_anyone(std::optional<model::duration> limit) const;
  /// Passes over `reload` and `report`.
  caller wait(std::optional<model::duration> limit = std::nullopt) const;

private:
  int signals_;
  int rings_;
};

} // namespace usher::cli
