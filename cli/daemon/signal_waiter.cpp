#include "usher/cli/daemon/signal_waiter.hpp"

#include <array>
#include <csignal>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <system_error>
#include <unistd.h>

namespace usher::cli {
namespace {

int checked(int result) {
  if (result < 0)
    throw std::system_error{errno, std::generic_category(), "cannot wait for signals"};
  return result;
}

int catch_signals() {
  sigset_t signals{};
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGUSR2})
    sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN); // A log reader that goes away is no reason to stop scheduling.
  return checked(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

} // namespace

signal_waiter::signal_waiter()
  : signals_(catch_signals()), rings_(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))) {}

signal_waiter::~signal_waiter() {
  close(signals_);
  close(rings_);
}

void signal_waiter::ring() const {
  eventfd_write(rings_, 1);
}

signal_waiter::caller signal_waiter::wait(std::optional<model::duration> limit) const {
  for (;;)
    if (const auto who = wait_for_anyone(limit); who != caller::reload && who != caller::report)
      return who;
}

signal_waiter::caller signal_waiter::wait_for_anyone(std::optional<model::duration> limit) const {
  std::array<pollfd, 2> sources{{{signals_, POLLIN, 0}, {rings_, POLLIN, 0}}};
  const auto milliseconds = limit ? static_cast<int>(*limit / std::chrono::milliseconds{1}) : -1;
  checked(TEMP_FAILURE_RETRY(poll(sources.data(), sources.size(), milliseconds)));
  if (signalfd_siginfo signal{}; read(signals_, &signal, sizeof signal) > 0)
    return signal.ssi_signo == SIGHUP    ? caller::reload
           : signal.ssi_signo == SIGUSR2 ? caller::report
                                         : caller::stop;
  eventfd_t rings = 0;
  return eventfd_read(rings_, &rings) == 0 ? caller::thread : caller::nobody;
}

} // namespace usher::cli
