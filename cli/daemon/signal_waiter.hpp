#pragma once

#include "usher/model/base/time.hpp"

namespace usher::cli {

/// Lets the main thread sleep until a signal or another thread wakes it.
/// Make it before any thread starts, as threads inherit the blocking of those signals.
class signal_waiter {
public:
  enum class caller : std::uint8_t {
    stop,   ///< SIGTERM or SIGINT
    reload, ///< SIGHUP
    report, ///< SIGUSR2
    thread,
    nobody,
  };

  signal_waiter();
  signal_waiter(const signal_waiter&) = delete;
  signal_waiter& operator=(const signal_waiter&) = delete;
  ~signal_waiter();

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
