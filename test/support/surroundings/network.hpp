#pragma once

#include "usher/test/support/surroundings/api_server.hpp"
#include "usher/test/support/surroundings/simulated_loop.hpp"

#include <array>

namespace usher::test {

/// Two API servers behind a TCP balancer, and the connections that lead to them.
class network {
public:
  network(scene& shared, object_store& store, auditor& checks);
  network(const network&) = delete;
  network& operator=(const network&) = delete;

  /// For the API client of one process.
  std::unique_ptr<simulated_loop> make_loop(process_id owner);

  void catch_up();
  /// It closes every connection.
  void restart_servers();
  /// Each of these takes about one in so many open connections.
  void cut(std::size_t one_in);
  /// They lose all that either end sends from now on, and neither end is told.
  void silence(std::size_t one_in);
  void cut_those_idle_for(model::duration limit);

private:
  class line;

  /// Null if the connection is refused.
  api_server* accept(const std::shared_ptr<line>& caller);
  std::vector<std::shared_ptr<line>> open_lines();

  scene* scene_;
  auditor* auditor_;
  std::array<api_server, 2> servers_;
  std::vector<std::weak_ptr<line>> lines_;
  int turn_ = 0;
};

} // namespace usher::test
