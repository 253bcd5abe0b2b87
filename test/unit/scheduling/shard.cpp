#include "usher/messages/internal/bytes.hpp"
#include "usher/scheduling/engine/decision.hpp"
#include "usher/scheduling/engine/engine.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::shard_suite {
namespace {

using plugins::node_change;
using plugins::placement_change;

/// A shard of 100 nodes, with a filter that counts how often it runs.
struct counted_shard {
  explicit counted_shard(decltype(script::signature) signature,
                         const scheduling::engine_settings& settings = {})
    : profiles(profile_with({{.filter =
                                [this](const auto&, const auto&) {
                                  ++calls;
                                  return plugins::verdict{};
                                },
                              .signature = std::move(signature)}})),
      shard(profiles, settings) {
    for (int i = 0; i < 100; ++i)
      shard.handle(
        {1, {node_change{nullptr, a_node{fmt::format("n{}", i)}.spec(i < 10 ? "unschedulable: true" : "")}}});
  }

  int calls = 0;
  plugins::profiles_ptr profiles;
  scheduling::engine shard;

  scheduling::shard_request request(const model::pod_ptr& pod,
                                    std::vector<plugins::change> changes = {}) const {
    const auto attempt = std::make_shared<const plugins::attempt>(prepare(profiles->all[0], pod, {}));
    return {1, std::move(changes), {scheduling::question{attempt}}};
  }

  int calls_for(const model::pod_ptr& pod, std::vector<plugins::change> changes = {}) {
    shard.handle(request(pod, std::move(changes)));
    return std::exchange(calls, 0);
  }
};

plugins::signature by_priority(const model::pod& pod) {
  return plugins::signature::of(pod.spec.priority);
}

} // namespace

TEST(a remembered column catches up on the changed nodes alone) {
  counted_shard nodes{by_priority};
  CHECK_EQUAL(nodes.calls_for(a_pod{"first"}), 90);
  CHECK_EQUAL(nodes.calls_for(a_pod{"second"}), 100);
  CHECK_EQUAL(nodes.calls_for(a_pod{"third"}.requests("cpu: 1")), 0);
  CHECK_EQUAL(nodes.calls_for(a_pod{}, {node_change{a_node{"n50"}, a_node{"n50"}.labels("a: b")}}), 1);
  CHECK_EQUAL(nodes.calls_for(a_pod{}, {placement_change{"n50", nullptr, a_pod{"placed"}}}), 0);
}

TEST(a placement disturbs only the columns that read pods) {
  counted_shard nodes{[](const model::pod&) { return plugins::signature::with_pods(); }};
  nodes.calls_for(a_pod{});
  nodes.calls_for(a_pod{});
  CHECK_EQUAL(nodes.calls_for(a_pod{}, {placement_change{"n50", nullptr, a_pod{"placed"}}}), 1);
}

TEST(a rule with no signature runs on the nodes that are still feasible) {
  counted_shard nodes{nullptr};
  for (int i = 0; i < 3; ++i)
    CHECK_EQUAL(nodes.calls_for(a_pod{}), 90);
}

TEST(columns stay within their budget) {
  counted_shard nodes{by_priority, {.cache_bytes = 20'000}};
  for (int i = 0; i < 200; ++i)
    nodes.calls_for(a_pod{}.spec(fmt::format("priority: {}", i / 2)));
  CHECK(nodes.shard.cached_bytes() <= 20'000);
  CHECK_EQUAL(nodes.calls_for(a_pod{}.spec("priority: 99")), 0);
  CHECK_EQUAL(nodes.calls_for(a_pod{}.spec("priority: 0")), 100);
}

TEST(the scan tells apart amounts that are the same as doubles) {
  counted_shard nodes{nullptr};
  const auto feasible_for = [&](std::string_view bytes) {
    const auto pod = a_pod{}.requests(fmt::format("memory: '{}'", bytes));
    return nodes.shard.handle(nodes.request(pod)).answers.at(0).feasible;
  };
  nodes.shard.handle({1, {node_change{nullptr, a_node{"vast"}.offers("memory: 1Ei")}}});
  CHECK_EQUAL(feasible_for("1152921504606846976"), 1);
  CHECK_EQUAL(feasible_for("1152921504606846977"), 0);
}

TEST(a preemptor searches only the nodes that have changed and could win) {
  counted_shard engine{by_priority};
  std::vector<plugins::change> residents;
  for (int i = 10; i < 100; ++i)
    residents.emplace_back(
      placement_change{fmt::format("n{}", i), nullptr, a_pod{std::to_string(i)}.requests("cpu: 2")});
  for (int i = 10; i < 100; ++i)
    residents.emplace_back(
      placement_change{fmt::format("n{}", i), nullptr, a_pod{std::to_string(-i)}.requests("cpu: 2")});
  const auto calls_for = [&](std::vector<plugins::change> changes, std::string_view requests = "cpu: 4") {
    auto request = engine.request(a_pod{}.requests(requests).priority(9), std::move(changes));
    request.questions[0].diagnose = true;
    engine.shard.handle(request);
    return std::exchange(engine.calls, 0);
  };
  CHECK_EQUAL(calls_for(residents), 1); // No node can do with fewer victims than the first.
  calls_for({});                        // The filter's own column is filled now.
  CHECK_EQUAL(calls_for({placement_change{"n10", nullptr, a_pod{"new"}}}), 1);
  // With one victim enough, the first node that is searched cannot be beaten.
  CHECK_EQUAL(calls_for({}, "cpu: 1"), 1);
}

TEST(a new epoch empties a shard and an old one is not heard) {
  counted_shard nodes{nullptr};
  auto request = nodes.request(a_pod{}, {node_change{nullptr, a_node{"only"}}});
  request.epoch = 2;
  CHECK_EQUAL(nodes.shard.handle(request).answers.at(0).feasible, 1);
  CHECK(nodes.shard.handle(nodes.request(a_pod{})).answers.empty());

  scheduling::shard_pool pool{1};
  pool.rebuild(0, {});
  CHECK(!pool.accept(0, {.epoch = 1}));
  CHECK(pool.accept(0, {.epoch = 2}));
}

TEST(questions that take long are left for the next request) {
  counted_shard nodes{nullptr};
  auto request = nodes.request(a_pod{}, {node_change{nullptr, a_node{}}});
  request.questions.resize(10, request.questions[0]);
  const auto answers_at = [&](model::duration a_reading) {
    const auto clock = [a_reading, now = model::instant{}]() mutable { return now += a_reading; };
    return scheduling::engine{nodes.profiles, {}, clock}.handle(request).answers.size();
  };
  CHECK_EQUAL(answers_at(std::chrono::milliseconds{1}), 10);
  CHECK_EQUAL(answers_at(std::chrono::seconds{1}), 1);
}

TEST(a survey is a first guess only for pods with the same kind of constraints) {
  counted_shard nodes{nullptr};
  nodes.shard.handle({1, {node_change{nullptr, a_node{"racked"}.labels("rack: r, zone: z")}}});
  const scheduling::shard_pool pool{2};
  scheduling::basis_memory bases;
  const plugins::node_table no_nodes;
  const auto starts_with_a_guess = [&](std::string_view constraints) {
    scheduling::decision rounds{nodes.profiles->all[0],
                                nodes.request(a_pod{}.spreads(constraints)).questions[0].attempt.pointer(),
                                pool,
                                no_nodes,
                                bases,
                                {}};
    const bool has_guess = rounds.question_for(0)->expected.has_value();
    for (std::size_t shard = 0;; shard = 1 - shard)
      if (const auto* asked = rounds.question_for(shard);
          asked != nullptr && rounds.record(shard, nodes.shard.handle({1, {}, {*asked}}).answers.at(0)))
        return has_guess;
  };
  const auto by = [](std::string_view key) {
    return fmt::format("maxSkew: 1, topologyKey: {}, whenUnsatisfiable: ScheduleAnyway, labelSelector: {{}}",
                       key);
  };
  CHECK(!starts_with_a_guess(by("rack")));
  CHECK(starts_with_a_guess(by("rack")));
  CHECK(!starts_with_a_guess(by("rack") + "}, {" + by("zone")));
}

TEST(nodes spread evenly over shards) {
  const scheduling::shard_pool pool{7};
  std::vector<int> sizes(7);
  for (int i = 0; i < 7000; ++i)
    ++sizes[pool.shard_of(fmt::format("node-{}", i))];
  CHECK(std::ranges::min(sizes) > 900 && std::ranges::max(sizes) < 1100);
}

TEST(a message that is cut short or padded is refused) {
  const counted_shard nodes{nullptr};
  const auto bytes = messages::to_bytes(nodes.request(a_pod{}, {node_change{nullptr, a_node{}}}));
  scheduling::shard_request read;
  CHECK(messages::from_bytes(bytes, read) && messages::to_bytes(read) == bytes);
  CHECK(!messages::from_bytes(bytes + 'x', read));
  for (std::size_t size = 0; size < bytes.size(); ++size)
    CHECK(!messages::from_bytes(bytes.substr(0, size), read));
}

} // namespace usher::test::shard_suite
