// Names come and go for as long as a process lives, and what is kept of them must not add up.

#include "usher/actors/shadow/shadow.hpp"
#include "usher/plugins/indexes/node_local/update_local_objects.hpp"
#include "usher/plugins/indexes/resource_columns.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

#include <malloc.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace usher::test::churn_suite {
namespace {

using namespace std::chrono_literals;
using fmt::format;

std::size_t heap_in_use() {
  if (__sanitizer_get_current_allocated_bytes != nullptr)
    return __sanitizer_get_current_allocated_bytes();
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

/// Each round is given a name of its own, and has to take away all that it brings.
void check_flat(const std::function<void(const std::string&)>& round) {
  constexpr int rounds = 500;
  constexpr std::size_t less_than_a_name = 16;
  std::size_t warm = 0;
  for (int i = 0; i < 2 * rounds; ++i) {
    warm = i == rounds ? heap_in_use() : warm;
    round(format("a-name-that-is-never-used-again-{:04}", i));
  }
  const story told{format("from {} to {} bytes", warm, heap_in_use())};
  CHECK(warm > 0);
  CHECK(heap_in_use() < warm + rounds * less_than_a_name);
}

} // namespace

TEST(a label is forgotten with the last of many nodes) {
  plugins::node_table table;
  table.apply(plugins::object_change{nullptr, a_volume("v")});
  table.apply(plugins::object_change{nullptr, a_slice("s", "{name: a}")});
  check_flat([&](const std::string& name) {
    std::vector<model::node_ptr> pool;
    const auto volume = a_volume(name, "1Gi", tied_to(model::zone_label, name));
    table.apply(plugins::object_change{nullptr, volume});
    while (pool.size() < 10)
      table.apply(
        plugins::node_change{nullptr, pool.emplace_back(a_host(format("{}-{}", name, pool.size()), name))});
    update_local_objects(table);
    for (const auto& each : pool)
      table.apply(plugins::node_change{each, nullptr});
    table.apply(plugins::object_change{volume, nullptr});
    update_local_objects(table);
  });
}

TEST(a resource is forgotten with the last node that offers it) {
  plugins::node_table table;
  const auto offer = [&](std::string_view node, const std::string& resource) {
    table.apply(plugins::node_change{
      nullptr, a_node{node}.with(format("status: {{allocatable: {{example.com/{}: 1}}}}", resource))});
  };
  check_flat([&](const std::string& name) {
    offer("n1", name);
    offer("n2", name);
    CHECK(plugins::resource_columns::of(table, "example.com/" + name) != nullptr);
    offer("n1", "other");
    CHECK(plugins::resource_columns::of(table, "example.com/" + name) != nullptr);
    offer("n2", "other");
  });
}

TEST(shadow mode keeps nothing of volumes and devices while no pod is bound) {
  model::instant now;
  actors::shadow watcher{profile_of(), 10s, [&] { return now; }, {}};
  const auto tell = [&](model::object_ptr before, model::object_ptr after) {
    watcher.receive({{model::update<model::object>{std::move(before), std::move(after)}}});
  };
  tell(nullptr, a_volume("v"));
  tell(nullptr, a_slice("s", "{name: a}"));
  watcher.receive({.listed = model::resource_set{}.set()});
  const model::pod_ptr pending = a_pod{};
  watcher.receive({{model::update<model::pod>{pending, a_pod{}.on("n1")}}});
  check_flat([&](const std::string& name) {
    for (const auto& each : {a_slice(name, "{name: a}"), an_attachment(name, "v")}) {
      tell(nullptr, each);
      tell(each, nullptr);
    }
    now += 1min;
  });
}

} // namespace usher::test::churn_suite
