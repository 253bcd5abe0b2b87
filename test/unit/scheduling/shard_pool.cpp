#include "usher/scheduling/engine/shard_pool.hpp"

#include "usher/scheduling/engine/engine.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

#include <map>

namespace usher::test::shard_pool_suite {
namespace {

using scheduling::slot_map;

slot_map dealt_to(std::size_t workers, std::string_view fleet = "worker") {
  std::vector<slot_map::bidder> bidders;
  while (bidders.size() < workers)
    bidders.push_back({bidders.size(), fmt::format("{}-{}/0", fleet, bidders.size())});
  slot_map map{1};
  map.aim_at(bidders);
  map.move(~slot_map::selection{});
  return map;
}

/// One own shard, and 2,000 nodes with a pod each.
struct cluster {
  static constexpr int nodes = 2000;

  cluster() {
    const model::node_ptr node = a_node{};
    const model::pod_ptr pod = a_pod{};
    for (int i = 0; i < nodes; ++i) {
      auto named = *node;
      named.name = fmt::format("n{}", i);
      apply(plugins::placement_change{named.name, nullptr, pod});
      apply(plugins::node_change{nullptr, std::make_shared<const model::node>(std::move(named))});
    }
    deliver();
  }

  void apply(const plugins::change& what) {
    truth.apply(what);
    pool.route(what);
  }

  std::size_t add_worker(scheduling::worker_id worker) {
    return pool.add_worker({worker, fmt::format("10.0.0.{}:1", worker), std::to_string(worker)}, 1, truth)
      .at(0);
  }

  /// Until no shard has anything to be told. Each is new at a new epoch, as a worker's is.
  void deliver() {
    for (std::size_t shard = 0; shard < pool.capacity(); ++shard) {
      while (const auto request = pool.next_request(shard, {})) {
        largest_request = std::max(largest_request, request->changes.size());
        const auto reply = engines.try_emplace(shard, profile_of(), scheduling::engine_settings{})
                             .first->second.handle(*request);
        CHECK(pool.accept(shard, reply));
        vitals[shard] = reply.vitals;
      }
    }
  }

  /// Returns how many steps it took. After each, every node and pod has to be in one shard.
  int settle() {
    int steps = 0;
    for (deliver(); pool.slots_to_move() > 0; ++steps) {
      pool.rebalance(truth);
      deliver();
      CHECK_EQUAL(sum_of(&scheduling::shard_vitals::nodes), nodes);
      CHECK_EQUAL(sum_of(&scheduling::shard_vitals::pods), nodes);
    }
    return steps;
  }

  std::uint64_t sum_of(std::uint64_t scheduling::shard_vitals::*count) {
    std::uint64_t sum = 0;
    for (const auto shard : pool.serving())
      sum += vitals[shard].*count;
    return sum;
  }

  plugins::node_table truth;
  scheduling::shard_pool pool{1};
  std::map<std::size_t, scheduling::engine> engines;
  std::map<std::size_t, scheduling::shard_vitals> vitals;
  std::size_t largest_request = 0;
};

} // namespace

TEST(no worker has much more than its share of the slots) {
  for (const std::size_t workers : {2, 3, 4, 16, 64}) {
    for (const char* fleet : {"a", "b", "c", "d"}) {
      const story told{fmt::format("{} workers named {}", workers, fleet)};
      const auto map = dealt_to(workers, fleet);
      for (std::size_t shard = 0; shard < workers; ++shard)
        CHECK(map.owned_by(shard).count() * workers < slot_map::slots * 5 / 4);
    }
  }
}

TEST(one more worker takes its share and nothing else moves) {
  for (const std::size_t workers : {2, 4, 16}) {
    const auto before = dealt_to(workers - 1);
    const auto after = dealt_to(workers);
    std::size_t moved = 0;
    for (std::size_t slot = 0; slot < slot_map::slots; ++slot)
      moved += before.owner(slot) != after.owner(slot) ? 1 : 0;
    CHECK_EQUAL(moved, after.owned_by(workers - 1).count());
    CHECK(moved * workers > slot_map::slots * 9 / 10 && moved * workers < slot_map::slots * 11 / 10);
  }
}

TEST(nodes move to a new worker a few at a time) {
  cluster world;
  const auto first = world.add_worker(1);
  CHECK(world.settle() > 5);
  CHECK_EQUAL(world.vitals[0].nodes, 0);
  CHECK_EQUAL(world.vitals[first].nodes, cluster::nodes);

  const auto second = world.add_worker(2);
  CHECK(world.settle() > 2);
  const auto& account = world.pool.account_of(second);
  CHECK_EQUAL(account.name, "10.0.0.2:1");
  CHECK(account.nodes_gained > 900 && account.nodes_gained < 1100);
  CHECK_EQUAL(account.nodes_gained, world.pool.account_of(first).nodes_lost);
  CHECK_EQUAL(world.pool.account_of(first).rebalances, 2);
  CHECK_EQUAL(world.pool.account_of(0).rebalances, 1);
}

TEST(a retired worker serves until it has no node left) {
  cluster world;
  world.add_worker(1);
  const auto second = world.add_worker(2);
  world.settle();
  world.pool.retire(1);
  CHECK_EQUAL(world.pool.serving().size(), 2);
  CHECK(world.pool.take_released().empty());
  world.settle();
  CHECK_EQUAL(world.pool.take_released(), std::vector<scheduling::worker_id>{1});
  CHECK_EQUAL(world.vitals[second].nodes, cluster::nodes);
  CHECK(!world.pool.lose(1, world.truth));
}

TEST(the nodes of a lost worker move at once and in the end come home) {
  cluster world;
  world.add_worker(1);
  const auto second = world.add_worker(2);
  world.settle();
  for (const auto& [lost, heir] : {std::pair<int, std::size_t>{1, second}, {2, 0}}) {
    CHECK(world.pool.lose(lost, world.truth));
    CHECK_EQUAL(world.settle(), 0);
    CHECK_EQUAL(world.vitals[heir].nodes, cluster::nodes);
  }
  CHECK(!world.pool.has_workers());
  CHECK_EQUAL(world.largest_request, 1024);
}

TEST(a late answer is dropped even if another worker has the number by then) {
  cluster world;
  const auto shard = world.add_worker(1);
  const scheduling::shard_reply late{world.pool.next_request(shard, {}).value().epoch};
  CHECK(world.pool.lose(1, world.truth));
  CHECK(!world.pool.accept(shard, late));
  CHECK_EQUAL(world.add_worker(2), shard);
  CHECK(!world.pool.accept(shard, late));
}

TEST(a question waits for the last of the changes) {
  cluster world;
  world.pool.rebuild(0, world.truth);
  std::vector<std::size_t> questions;
  while (questions.empty() || questions.back() == 0) {
    const auto request = world.pool.next_request(0, std::vector<scheduling::question>(1)).value();
    questions.push_back(request.questions.size());
    CHECK(world.pool.accept(0, {request.epoch}));
  }
  CHECK_EQUAL(questions, (std::vector<std::size_t>{0, 0, 0, 1}));
}

} // namespace usher::test::shard_pool_suite
