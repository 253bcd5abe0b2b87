#include "usher/scheduling/engine/shard_governor.hpp"

#include "usher/test/support/test.hpp"

namespace usher::test::shard_governor_suite {
namespace {

using namespace std::chrono_literals;

std::size_t after(scheduling::shard_governor& governor, int decisions, model::duration work,
                  std::size_t objects) {
  std::size_t shards = 0;
  for (int i = 0; i < decisions; ++i)
    shards = governor.after_decision(work, objects);
  return shards;
}

} // namespace

TEST(the number of shards follows the work) {
  struct row {
    std::string name;
    model::duration work;
    std::size_t cores, shards;
  };
  const std::vector<row> rows{{"less than a round between threads", 50us, 16, 1},
                              {"too little gain to move for", 350us, 2, 1},
                              {"enough for two", 1ms, 2, 2},
                              {"enough for some", 1ms, 16, 10},
                              {"enough for all", 20ms, 16, 16},
                              {"one core", 20ms, 1, 1}};
  for (const auto& [name, work, cores, shards] : rows) {
    const story told{name};
    scheduling::shard_governor governor{cores};
    CHECK_EQUAL(after(governor, 1000, work, 5000), shards);
    CHECK_EQUAL(after(governor, 1000, 20us, 5000), 1);
  }
}

TEST(an occasional slow decision moves no nodes) {
  scheduling::shard_governor governor{8};
  for (int i = 0; i < 1000; ++i)
    CHECK_EQUAL(governor.after_decision(i % 5 == 0 ? 1s : 20us, 10), 1);
}

TEST(a large cluster is divided only once that would have paid) {
  scheduling::shard_governor governor{2};
  // Moving takes 4 s, and each decision loses 0.83 ms.
  CHECK_EQUAL(after(governor, 4700, 2ms, 1'000'000), 1);
  CHECK_EQUAL(after(governor, 200, 2ms, 1'000'000), 2);
}

} // namespace usher::test::shard_governor_suite
