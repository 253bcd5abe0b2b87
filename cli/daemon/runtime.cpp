#include "usher/cli/daemon/runtime.hpp"

#include "usher/cli/flags/exit_status.hpp"

#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>

#include <csignal>
#include <unistd.h>

namespace usher::cli {

/// It is for a scheduler whose shards, but for the first, have threads of their own.
runtime::configuration::configuration(const std::optional<actors::transport_settings>& transport) {
  // Work stealing polls while idle.
  set("scheduler.policy", caf::atom("sharing"));
  // A spare thread would be woken for every message, which costs more than handling most of them does.
  set("scheduler.max-threads", 1);
  // An actor with a full mailbox must not keep the others waiting.
  set("scheduler.max-throughput", 32);
  if (transport)
    configure_transport(*this, *transport->credentials);
}

runtime::runtime(std::optional<actors::transport_settings> transport) : transport_(std::move(transport)) {}

runtime::~runtime() {
  // The latest first, as a scheduler takes the end of its cluster for a failure.
  for (; !owned_.empty(); owned_.pop_back())
    self_->send_exit(owned_.back(), caf::exit_reason::user_shutdown);
}

messages::network_actor runtime::start_network() {
  return transport_ ? own(spawn_network(system_, *transport_)) : messages::network_actor{};
}

exit_deadline::~exit_deadline() {
  alarm(0);
}

void exit_deadline::start() {
  std::signal(SIGALRM, [](int) { _exit(fell_short); });
  alarm(2);
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string make_identity() {
  return host_name() + '_' + to_string(boost::uuids::random_generator{}());
}

} // namespace usher::cli
