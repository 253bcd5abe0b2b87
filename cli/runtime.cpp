#include "usher/cli/runtime.hpp"

namespace usher::cli {

runtime_config::runtime_config() {
  // Work stealing polls while idle.
  set("scheduler.policy", caf::atom("sharing"));
  // A spare thread would be woken for every message, which costs more than handling most of them does.
  set("scheduler.max-threads", 1);
  // An actor with a full mailbox must not keep the others waiting.
  set("scheduler.max-throughput", 32);
}

} // namespace usher::cli
