#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace usher::test {

/// What goes wrong around a scheduler.
enum class fault : std::uint8_t {
  etcd_lost_and_noticed, ///< By one server. The balancer sends it no new connections, and leaves the old.
  etcd_lost_unnoticed,   ///< The balancer goes on in turns.
  cut_connections,
  silent_connections,
  idle_timeouts,
  outage, ///< Both servers restart, and then find every watch too old.
  starting_server,
  gateway_without_route,
  refused_events,
  slow_webhook, ///< On writes to pods, mostly Bindings, in one namespace or all.
  slow_lists,
  broken_replies,
  refused_watches, ///< For one replica.
  killed,
  frozen,
  stopped,
};
inline constexpr std::size_t fault_count = static_cast<std::size_t>(fault::stopped) + 1;

std::string name_of(fault which);

/// A way in which the servers break their own contract, to show that the checks can fail.
enum class server_flaw : std::uint8_t {
  none,
  timeout_is_ignored,
  timeout_is_stripped,
  limit_is_stripped,
  consistent_lists_lag,
  probes_need_no_etcd,
  budgets_are_hidden,    ///< From discovery too.
  pod_groups_are_hidden, ///< Likewise.
  watches_skip_deletions,
  conditions_are_dropped,
  webhook_takes_all_namespaces,
  pages_never_end,
};

struct surroundings_result {
  std::string broken_promise; ///< The first, if any.
  /// How often each fault met a request, a connection or a process, and what else has happened.
  std::map<std::string, std::size_t> counts;
  std::map<std::string, std::size_t> peaks;
  bool operator==(const surroundings_result&) const = default;
};

/// One or two whole schedulers, with their informers and API clients, talk to two API servers behind a
/// balancer. A few times over, something goes wrong for a while, and then all is calm. The seed decides that,
/// the pods, and the order of messages. With $TRACE set, it prints the faults, the requests and the logs.
/// If there are faults in `only`, it is those that go wrong each time.
surroundings_result simulate_surroundings(std::uint32_t seed, server_flaw planted = server_flaw::none,
                                          const std::vector<fault>& only = {});

} // namespace usher::test
