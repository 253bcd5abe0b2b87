// What the binding cycles share, each part alone. binding_cycle.cpp tests one cycle, and binder.cpp the
// whole binder.

#include "usher/actors/binder/binding_cycle.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::binder_parts_suite {
namespace {

using namespace std::chrono_literals;
using actors::gang_barrier;
using actors::task_tracker;
using actors::write_window;
using tickets = std::vector<messages::ticket>;

tickets taken_from(write_window& window) {
  tickets result;
  for (const auto& each : window.take())
    result.push_back(each.ticket);
  return result;
}

void succeed(const plugins::completion& done) {
  done({});
}

/// "allowed" or "refused" for each task that is handed out.
strings results_of(task_tracker& tasks, model::instant now) {
  strings result;
  for (const auto& each : tasks.take(now))
    each.task(
      [&](const plugins::verdict& answer) { result.emplace_back(answer.passed() ? "allowed" : "refused"); });
  return result;
}

void leave(gang_barrier& barrier, std::string_view member) {
  const model::pod_ptr pod = a_pod{member};
  barrier.leave(*pod, plugins::failure::error("no volume"));
}

} // namespace

TEST(a new write never waits for those of cycles that have waited) {
  write_window window;
  for (int i = 0; i < 100; ++i)
    window.send_resumed(nullptr, model::read_object{});
  window.send(nullptr, model::bind_pod{});
  const auto first = taken_from(window);
  CHECK_EQUAL(first.size(), 1 + write_window::resumed_window);
  CHECK_EQUAL(first.at(0), 101);
  CHECK(taken_from(window).empty());

  window.finish(101);
  CHECK(taken_from(window).empty());
  for (messages::ticket oldest = 1; oldest + write_window::resumed_window <= 100; ++oldest) {
    window.finish(oldest);
    CHECK_EQUAL(taken_from(window), {oldest + write_window::resumed_window});
  }
}

TEST(a slow write makes room once and only so many writes count as slow) {
  write_window window;
  for (std::size_t i = 0; i < 2 * write_window::most_slow_writes; ++i)
    window.send_resumed(nullptr, model::read_object{});
  CHECK_EQUAL(taken_from(window).size(), write_window::resumed_window);
  std::size_t let_in = 0;
  messages::ticket ticket = 1;
  for (; window.mark_slow(ticket); ++ticket)
    let_in += taken_from(window).size();
  CHECK_EQUAL(let_in, write_window::most_slow_writes);

  window.finish(1);
  CHECK(taken_from(window).empty());
  CHECK(window.mark_slow(ticket));
  CHECK_EQUAL(taken_from(window).size(), 1);
}

TEST(a task ends once and not after it has been forgotten) {
  task_tracker tasks;
  const auto first = tasks.start("a", {.task = succeed});
  const auto second = tasks.start("b", {.task = succeed});
  CHECK_EQUAL(tasks.take({}).at(1).ticket, second);
  CHECK(tasks.take({}).empty());
  tasks.forget(second);
  CHECK(!tasks.finish(second));
  CHECK_EQUAL(tasks.finish(first), "a");
  CHECK(!tasks.finish(first));
}

TEST(a task waits for a permit that is late and fails without one) {
  const model::instant now{10s};
  struct row {
    std::string story;
    model::write_permit permit;
    strings at_once, after_renewal;
  };
  const row rows[] = {
    {"valid", {now + 1s}, {"allowed"}, {}},
    {"late", {now}, {}, {"allowed"}},
    {"withdrawn", model::write_permit::none(), {"refused"}, {}},
    {"only for Events", {.only_events = true}, {"refused"}, {}},
  };
  for (const auto& each : rows) {
    const story told{each.story};
    task_tracker tasks;
    tasks.set_permit(each.permit);
    tasks.start("a", {.task = succeed});
    CHECK_EQUAL(results_of(tasks, now), each.at_once);
    tasks.set_permit({now + 5s});
    CHECK_EQUAL(results_of(tasks, now), each.after_renewal);
  }
}

TEST(bind tasks start in their order as far as their window has room) {
  task_tracker tasks;
  for (int i = 0; i < 200; ++i)
    tasks.queue_bind(std::to_string(i));
  CHECK_EQUAL(tasks.pop_bind(), "0"); // It is not started, and so takes no room.
  while (tasks.can_start_bind())
    tasks.start_bind(tasks.pop_bind(), succeed, model::duration::max());
  const auto started = tasks.take({});
  CHECK_EQUAL(started.size(), task_tracker::bind_window);
  CHECK_EQUAL(started.at(0).limit, actors::longest_plugin_limit);

  CHECK(tasks.finish(tasks.start("at Permit", {.task = succeed})));
  CHECK(!tasks.can_start_bind());
  CHECK_EQUAL(tasks.finish(started.at(0).ticket), "1");
  CHECK(tasks.can_start_bind());
  CHECK_EQUAL(tasks.pop_bind(), std::to_string(1 + task_tracker::bind_window));
}

TEST(pods take turns on one object and each gets what the last one left) {
  const auto shared = a_volume_claim("shared");
  const auto other = a_volume_claim("other");
  actors::object_turns turns;
  for (const char* pod : {"a", "b", "c"})
    turns.join(shared->key, pod);
  turns.join(other->key, "d");
  CHECK(turns.is_first(shared->key, "a") && turns.is_first(other->key, "d"));
  CHECK(!turns.is_first(shared->key, "b"));
  CHECK(!turns.latest(shared->key));

  turns.withdraw(shared->key, "b");
  turns.end_turn("d", other);
  CHECK(!turns.has_woken());
  turns.end_turn("a", shared);
  CHECK_EQUAL(turns.take_woken(), {"c"});
  CHECK(turns.is_first(shared->key, "c"));
  CHECK(turns.latest(shared->key) == shared);
  turns.end_turn("c", shared);
  CHECK(turns.empty() && !turns.has_woken());
}

TEST(a barrier opens when enough members have arrived and not left) {
  gang_barrier barrier{{{"d", "c", "b", "a"}, 2}};
  barrier.arrive("c");
  barrier.arrive("c");
  leave(barrier, "c");
  barrier.arrive("a");
  CHECK_EQUAL(barrier.current(), gang_barrier::state::closed);
  barrier.arrive("d");
  CHECK_EQUAL(barrier.current(), gang_barrier::state::open);
  CHECK_EQUAL(barrier.members(), {"d", "b", "a"});
  CHECK(!barrier.failure());
}

TEST(a barrier fails when too few members are left) {
  gang_barrier barrier{{{"a", "b", "c"}, 2}};
  barrier.arrive("b");
  leave(barrier, "a");
  CHECK_EQUAL(barrier.current(), gang_barrier::state::closed);
  leave(barrier, "c");
  CHECK_EQUAL(barrier.current(), gang_barrier::state::failed);
  CHECK_EQUAL(barrier.members(), {"b"});
  CHECK_EQUAL(barrier.failure().value().message,
              "pod group is unschedulable: the binding of c has failed: no volume");
}

} // namespace usher::test::binder_parts_suite
