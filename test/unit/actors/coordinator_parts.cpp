// The coordinator's parts, each by itself.

#include "usher/actors/coordinator/assume.hpp"
#include "usher/actors/coordinator/failure_handler.hpp"
#include "usher/actors/coordinator/list_progress.hpp"
#include "usher/actors/coordinator/pod_group_manager.hpp"
#include "usher/test/support/gangs.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::coordinator_parts_suite {
namespace {

using namespace std::chrono_literals;
using namespace actors;
using messages::requeue_reason;

model::instant no_time() {
  return {};
}

messages::binding_ptr binding_of(const model::pod_ptr& pod,
                                 const plugins::profiles_ptr& profiles = profile_of()) {
  return std::make_shared<const plugins::binding>(
    plugins::binding{.attempt = std::make_shared<const plugins::attempt>(plugins::attempt{.pod = pod}),
                     .node = "n1",
                     .profile = {profiles, &profiles->all.front()}});
}

/// A leader's handlers, on a cache with the node n1.
struct handlers {
  explicit handlers(run_policy policy = {})
    : preemption(peers, groups, policy), upkeep(peers, groups, preemption, policy, log),
      gangs(peers, groups, preemption, failures, upkeep, policy, {}) {
    peers.reporter.start_leading();
    peers.cache.apply(model::update<model::node>{nullptr, a_node{"n1"}});
  }

  model::pod_ptr add(const model::pod_ptr& pod) {
    const model::update<model::pod> update{nullptr, pod};
    peers.cache.apply(update);
    groups.observe(update);
    return pod;
  }
  messages::queue_request to_queue() {
    auto request = peers.queue.next_request(0, false).value_or(messages::queue_request{});
    peers.queue.receive(messages::queue_reply{});
    return request;
  }

  plugins::profiles_ptr profiles = profile_of();
  clients peers{{.profiles = profiles}, no_time};
  pod_group_cache groups;
  preemption_tracker preemption;
  failure_handler failures{peers, groups, preemption};
  model::logger log;
  gang_upkeep upkeep;
  pod_group_manager gangs;
};

} // namespace

TEST(the queue is asked for pods only if it has some and has answered) {
  queue_client queue{no_time};
  CHECK(!queue.next_request(8, true));
  queue.receive(messages::pods_ready{});
  CHECK(!queue.next_request(0, true));
  CHECK_EQUAL(queue.next_request(8, true).value().wanted, 8);
  queue.activate("a");
  CHECK(!queue.next_request(8, false));
  queue.receive(messages::queue_reply{{{"a"}, {"b"}}});
  queue.put_first({"c"});
  CHECK_EQUAL(queue.take_next().uid, "c");
  CHECK_EQUAL(queue.take_next().uid, "a");
  CHECK_EQUAL(queue.next_request(0, false).value().activate, {"a"});
}

TEST(changes go to the queue in batches and pile up only so far) {
  queue_client queue{no_time};
  std::size_t changes = 0;
  for (; !queue.next_request(0, true); ++changes)
    queue.tell({changes});
  CHECK_EQUAL(changes, 256);
  for (changes = 0; !queue.is_congested() && changes < 100'000; ++changes)
    queue.tell({changes});
  CHECK_EQUAL(changes, 4097);
}

TEST(a binding leaves the window once however much news there is) {
  binding_tracker bindings{2};
  bindings.start({binding_of(a_pod{"a"})});
  bindings.start({.binding = binding_of(a_pod{"b"}), .holds_others_back = true});
  CHECK(!bindings.has_room_for(1));
  bindings.leave_window("a");
  bindings.leave_window("a");
  bindings.end("a");
  CHECK(bindings.has_room_for(1) && !bindings.has_room_for(2));
  CHECK(bindings.holds_others_back());
  bindings.end("b");
  CHECK(bindings.is_window_empty() && !bindings.holds_others_back() && bindings.find("b") == nullptr);
}

TEST(orders to the binder are gathered while more will follow) {
  binding_tracker bindings{128};
  const auto profiles = profile_of();
  int started = 0;
  const auto start = [&] { bindings.start({binding_of(a_pod{"p" + std::to_string(++started)}, profiles)}); };
  while (bindings.next_orders(true, {}).empty())
    start();
  CHECK_EQUAL(started, binding_tracker::bindings_a_message);
  start();
  CHECK(bindings.next_orders(true, 1ms).empty());
  CHECK(!bindings.next_orders(true, 1ms).empty());
  start();
  CHECK(!bindings.next_orders(false, {}).empty());
  bindings.tell_preempted("p1");
  CHECK(!bindings.next_orders(true, {}).empty());
}

TEST(a standby reports nothing of what it sees) {
  reporter_client reporter{no_time, {}};
  const model::pod_ptr pod = a_pod{}.nominated_to("n1");
  reporter.report_nomination(pod, "");
  reporter.report_skipped(*pod);
  CHECK(!reporter.next_batch());
  reporter.start_leading();
  reporter.report_nomination(pod, "");
  reporter.report_skipped(*pod);
  CHECK_EQUAL(reporter.next_batch().value().size(), 2);
  CHECK(reporter.is_nomination_under_way(pod->uid));
  reporter.drop_condition(pod->uid);
  CHECK(!reporter.next_batch());
  reporter.receive(messages::reports_taken{});
  CHECK_EQUAL(reporter.next_batch().value().settled, {pod->uid});
}

TEST(a worker that is lost takes the attempt with it and one that is silent is named) {
  handlers here;
  auto& shards = here.peers.shards;
  here.peers.publish_changes();
  shards.add_worker({7, "address", "identity"}, 1);
  shards.rebalance();
  const auto attempt = std::make_shared<const plugins::attempt>(
    prepare(here.profiles->all.front(), a_pod{}, here.peers.cache.nodes()));
  shards.ask(*here.profiles, attempt, {});
  std::vector<std::pair<std::size_t, scheduling::shard_request>> requests;
  shards.take_requests(requests);
  CHECK_EQUAL(shards.oldest_request().value().worker, 7);
  CHECK(!shards.lose_worker(8) && shards.is_asking());
  CHECK(shards.lose_worker(7) && !shards.is_asking());
  CHECK(!shards.oldest_request());
}

TEST(lists from before a catch up do not end it) {
  using milestone = list_progress::milestone;
  list_progress lists;
  messages::cluster_changes all;
  all.listed.set();
  CHECK_EQUAL(lists.note_applied({}), milestone::none);
  CHECK_EQUAL(lists.note_applied(all), milestone::listed);
  lists.begin_catch_up();
  CHECK_EQUAL(lists.note_applied(all), milestone::none);
  CHECK(lists.has_first_lists() && !lists.is_complete());
  all.follows_catch_up = true;
  CHECK_EQUAL(lists.note_applied(all), milestone::caught_up);
}

TEST(how a pod is requeued follows from how it has failed) {
  struct row {
    const char* what;
    plugins::failure why;
    bool was_assumed;
    requeue_reason wanted;
  };
  const plugins::failure by_plugin{.rejected_by = {1}};
  for (const auto& [what, why, was_assumed, wanted] :
       std::vector<row>{{"an error", plugins::failure::error("broken"), false, requeue_reason::error},
                        {"a filter", by_plugin, false, requeue_reason::rejected},
                        {"no nodes", {}, false, requeue_reason::rejected},
                        {"Permit's wait", by_plugin, true, requeue_reason::rejected_late},
                        {"preempted while it was being bound", {}, true, requeue_reason::error}}) {
    const story told{what};
    handlers here;
    here.failures.handle({.pod = here.add(a_pod{})->uid, .why = why, .was_assumed = was_assumed});
    CHECK_EQUAL(here.to_queue().returned.at(0).reason, wanted);
  }
}

TEST(a victim that is only assumed is called off and not evicted) {
  for (const bool is_assumed : {false, true}) {
    handlers here;
    const auto victim = here.add(is_assumed ? a_pod{"low"} : a_pod{"low"}.on("n1"));
    if (is_assumed) {
      const auto chosen = binding_of(victim, here.profiles);
      assume_pod(here.peers, *chosen);
      start_binding(here.peers, {chosen}, {}, {});
    }
    here.failures.handle(
      {here.add(a_pod{"high"}.priority(5))->uid, {.nominated_node = "n1", .victims = {victim}}});
    CHECK_EQUAL(here.peers.cache.nomination_of("high"), "n1");
    CHECK_EQUAL(here.peers.bindings.next_orders(false, {}).preempted.size(), is_assumed ? 1 : 0);
    CHECK_EQUAL(here.peers.reporter.next_batch().value().evictions.size(), is_assumed ? 0 : 1);
    CHECK(here.to_queue().returned.empty());
    here.preemption.settle_victim("low", eviction_tracker::fate::off_the_node);
    CHECK_EQUAL(here.to_queue().returned.at(0).reason, requeue_reason::none);
  }
}

TEST(in a simulation a preemptor keeps its turn) {
  handlers here{run_policy::simulation()};
  const auto victim = here.add(a_pod{"low"}.on("n1"));
  here.failures.handle(
    {here.add(a_pod{"high"}.priority(5))->uid, {.nominated_node = "n1", .victims = {victim}}});
  here.preemption.settle_victim("low", eviction_tracker::fate::off_the_node);
  CHECK(here.to_queue().returned.empty());
  CHECK_EQUAL(here.peers.queue.take_next().uid, "high");
}

TEST(a gang is gathered from the queue once it has enough members) {
  handlers here;
  const model::update<model::object> group{nullptr, a_gang("train", 3)};
  here.peers.cache.apply(group);
  here.groups.observe(group);
  const auto& profile = here.profiles->all.front();
  const auto first = here.add(a_member("train", 0));
  here.add(a_member("train", 1));
  CHECK(std::holds_alternative<pod_group_manager::requeued>(here.gangs.admit(profile, first, {}, false)));
  CHECK_EQUAL(here.to_queue().returned.size(), 1);

  here.add(a_member("train", 2));
  CHECK(std::holds_alternative<pod_group_manager::collecting>(here.gangs.admit(profile, first, {}, false)));
  CHECK_EQUAL(here.to_queue().pop_by_uid, {"train-1", "train-2"});
  here.peers.queue.receive(messages::queue_reply{{{"train-1"}, {"train-2"}}});
  here.add(a_member("train", 3)); // It is left to its own turn.
  CHECK_EQUAL(here.peers.queue.take_next().uid, "train-0");
  const auto admission = here.gangs.admit(profile, first, {}, true);
  CHECK_EQUAL(std::get<pod_group_manager::gathered>(admission).setting.who.pending.size(), 3);
}

} // namespace usher::test::coordinator_parts_suite
