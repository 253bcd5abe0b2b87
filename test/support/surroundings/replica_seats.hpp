#pragma once

#include "usher/test/support/surroundings/network.hpp"
#include "usher/test/support/surroundings/scheduler_process.hpp"

namespace usher::test {

/// Runs the replicas as a kubelet would: one that ends is started again a second later.
class replica_seats {
public:
  /// With an election there are two.
  replica_seats(scene& shared, network& route, const auditor& checks);

  void start();
  /// Lets time pass, for the replicas and all else.
  void pass(model::duration span);

  /// That of the leader, or any if the leader has ended.
  int leaders_seat() const;
  /// `mishap` is `killed`, `frozen` or `stopped`. Nothing happens to an empty seat.
  void afflict(int seat, fault mishap);

private:
  void start(int seat);
  void end(int seat);

  scene* scene_;
  network* network_;
  const auditor* auditor_;
  std::vector<std::unique_ptr<scheduler_process>> seats_;
  int started_ = 0;
};

} // namespace usher::test
