#pragma once

#include "usher/apiclient/transport/connection.hpp"

namespace usher::apiclient {

/// All that a client needs of its machine: a thread, a clock and connections. A simulation brings its own.
class event_loop {
public:
  struct hooks {
    std::function<void()> on_alarm;
    /// Called once all that was ready has been handled. Returns for how long the loop may rest.
    std::function<model::duration()> after_round;
  };

  virtual ~event_loop() = default;

  virtual void start(hooks owner) = 0;
  /// Nothing runs once this has returned.
  virtual void stop() = 0;
  /// Any thread may call this. The rest is for the tasks and handlers that the loop runs.
  virtual void post(std::function<void()> task) = 0;

  virtual model::instant now() const = 0;
  /// Asks for one call of `on_alarm`, in place of the one asked for before.
  virtual void set_alarm(model::instant when) = 0;
  /// `server` is the same in every call.
  virtual std::shared_ptr<connection> make_connection(const std::shared_ptr<const endpoint>& server,
                                                      tls_context tls) = 0;
  /// How many connections the process can afford for requests that the server is slow to answer.
  virtual std::size_t spare_connections() const = 0;
};

/// A thread of its own, with real sockets.
std::unique_ptr<event_loop> make_network_thread();

} // namespace usher::apiclient
