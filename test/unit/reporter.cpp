#include "usher/actors/reporter/reporter.hpp"

#include "usher/actors/coordinator/condition_tracker.hpp"
#include "usher/support/builders.hpp"
#include "usher/support/test.hpp"

#include <fmt/core.h>

namespace usher::test {
namespace {

using namespace std::chrono_literals;

model::record_event failed(std::string note) {
  return {{.uid = "pod"}, model::event_reason::failed_scheduling, std::move(note)};
}

struct desk {
  actors::reporter reporter{{}};
  model::instant now;

  void report(messages::reports batch) { reporter.receive(std::move(batch), {}, now); }

  /// Answers the writes that are due after `span`, and describes them.
  strings written(model::duration span = {}, int status = 201) {
    strings result;
    for (const auto& [ticket, write] : reporter.advance(now += span)) {
      if (const auto* event = std::get_if<model::record_event>(&write))
        result.push_back(
          fmt::format("{} {} x{}", event->exists ? "patch" : "create", event->note, event->count));
      else
        result.push_back("condition " + std::get<model::mark_unscheduled>(write).failure.message);
      CHECK(reporter.receive({{{ticket, {status}}}}, {}, now).empty());
    }
    return result;
  }
};

} // namespace

TEST(repeats of an Event become a series) {
  desk events;
  events.report({.events = {failed("full")}});
  CHECK_EQUAL(events.written(), {"create full x1"});
  events.report({.events = {failed("full"), failed("full"), failed("full")}});
  CHECK_EQUAL(events.written(), {"patch full x2"});
  CHECK_EQUAL(events.written(5min), {});
  CHECK_EQUAL(events.written(1min), {"patch full x4"});
  CHECK(!events.reporter.next_deadline());
}

TEST(another message is another Event) {
  desk events;
  events.report({.events = {failed("full"), failed("tainted")}});
  CHECK_EQUAL(events.written(), {"create full x1", "create tainted x1"});
}

TEST(failures yield to other Events) {
  desk events;
  events.report({.events = {failed("full"), {{.uid = "other"}, model::event_reason::scheduled, "placed"}}});
  CHECK_EQUAL(events.written(), {"create placed x1", "create full x1"});
}

TEST(an Event that has expired is created again) {
  desk events;
  events.report({.events = {failed("full")}});
  events.written();
  events.report({.events = {failed("full")}});
  CHECK_EQUAL(events.written(0s, 404), {"patch full x2"});
  CHECK_EQUAL(events.written(), {"create full x2"});
}

TEST(only a passing failure is retried and not for ever) {
  for (const auto& [status, wanted] :
       std::vector<std::pair<int, std::size_t>>{{503, 12}, {403, 1}, {409, 1}}) {
    desk events;
    events.report({.events = {failed("full")}});
    std::size_t tries = 0;
    for (int turn = 0; turn < 30; ++turn)
      tries += events.written(10s, status).size();
    CHECK_EQUAL(tries, wanted);
  }
}

TEST(a condition does not wait behind Events and replaces an older one) {
  desk busy;
  busy.report({.events = std::vector<model::record_event>(1000, {.note = "bound"})});
  busy.report({.conditions = {{a_pod{}, {"Unschedulable", "old"}}, {a_pod{}, {"Unschedulable", "new"}}}});
  const auto first = busy.written();
  CHECK_EQUAL(first.at(0), "condition new");
  CHECK_EQUAL(first.at(1), "create bound x1");
}

TEST(the backlog of Events is bounded) {
  desk busy;
  busy.report({.events = std::vector<model::record_event>(actors::reporter::max_waiting_events + 500)});
  std::size_t total = 0;
  while (const auto count = busy.written().size())
    total += count;
  CHECK_EQUAL(total, actors::reporter::max_waiting_events);
}

TEST(a condition is written until the watch shows it) {
  const model::scheduling_failure full{"Unschedulable", "full"};
  const auto showing = a_pod{}.with(
    "status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: full}]}");
  actors::condition_tracker tracker;
  CHECK(tracker.want(a_pod{}, full, {}));

  // Someone else changed the pod first, so our patch was refused.
  CHECK_EQUAL(tracker.observe(a_pod{}.with("metadata: {resourceVersion: '2'}")).value().pod->resource_version,
              "2");
  CHECK(!tracker.observe(showing));
  CHECK(!tracker.want(showing, full, {}));
}

} // namespace usher::test
