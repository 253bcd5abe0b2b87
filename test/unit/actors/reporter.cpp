#include "usher/actors/reporter/reporter.hpp"

#include "usher/actors/coordinator/clients/condition_tracker.hpp"
#include "usher/model/base/metrics.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::reporter_suite {
namespace {

using namespace std::chrono_literals;

model::record_event failed(std::string note) {
  return {{.uid = "pod"}, model::event_reason::failed_scheduling, std::move(note)};
}

/// For a pod whose status shows `shown`, if that is not empty.
model::mark_unscheduled condition(int number, const std::string& shown, std::string wanted,
                                  std::string nominee = "") {
  static const model::pod_ptr original = a_pod{};
  auto pod = std::make_shared<model::pod>(*original);
  pod->uid = std::to_string(number);
  pod->failure = {shown.empty() ? "" : "Unschedulable", shown};
  return {pod, {"Unschedulable", std::move(wanted)}, std::move(nominee)};
}

struct writer {
  actors::reporter reporter{{}};
  model::instant now = model::instant{} + 1h;

  void report(messages::reports batch) { reporter.receive(std::move(batch), {}, now); }

  /// Answers the writes that are due after `span`, and describes them.
  strings written(model::duration span = {}, int status = 201) {
    strings result;
    for (const auto& [ticket, write] : reporter.advance(now += span)) {
      if (const auto* event = std::get_if<model::record_event>(&write))
        result.push_back(
          fmt::format("{} {} x{}", event->exists ? "patch" : "create", event->note, event->count));
      else if (const auto* call = std::get_if<model::api_call>(&write))
        result.push_back("call " + call->path);
      else
        result.push_back("condition " + std::get<model::mark_unscheduled>(write).failure.message);
      CHECK(reporter.receive({{{ticket, {status}}}}, {}, now).empty());
    }
    return result;
  }

  /// All that is written within `span`, if it wakes only when it asks to.
  strings written_within(model::duration span) {
    strings result;
    for (const auto end = now + span;;) {
      const auto more = written();
      result.insert(result.end(), more.begin(), more.end());
      if (!more.empty())
        continue;
      now = std::min(end, reporter.next_deadline().value_or(end));
      if (now == end)
        return result;
    }
  }
};

} // namespace

TEST(repeats of an Event become a series) {
  writer events;
  events.report({.events = {failed("full")}});
  CHECK_EQUAL(events.written(), {"create full x1"});
  events.report({.events = {failed("full")}});
  CHECK_EQUAL(events.written(), {"patch full x2"});
  events.report({.events = {failed("full"), failed("full")}});
  CHECK_EQUAL(events.written(5min), {});
  CHECK_EQUAL(events.written(1min), {"patch full x4"});
  CHECK(!events.reporter.next_deadline());
}

TEST(another message is another Event) {
  writer events;
  events.report({.events = {failed("full"), failed("tainted")}});
  CHECK_EQUAL(events.written(), {"create full x1", "create tainted x1"});
}

TEST(failures yield to other Events) {
  writer events;
  events.report({.events = {failed("full"), {{.uid = "other"}, model::event_reason::scheduled, "placed"}}});
  CHECK_EQUAL(events.written(), {"create placed x1", "create full x1"});
}

TEST(an Event that has expired is created again) {
  writer events;
  events.report({.events = {failed("full")}});
  events.written();
  events.report({.events = {failed("full")}});
  CHECK_EQUAL(events.written(0s, 404), {"patch full x2"});
  CHECK_EQUAL(events.written(), {"create full x2"});
}

TEST(only a passing failure is retried and not for ever) {
  for (const auto& [status, wanted] :
       std::vector<std::pair<int, std::size_t>>{{503, 12}, {403, 1}, {409, 1}}) {
    writer events;
    events.report({.events = {failed("full")}});
    std::size_t tries = 0;
    for (int turn = 0; turn < 30; ++turn)
      tries += events.written(10s, status).size();
    CHECK_EQUAL(tries, wanted);
  }
}

TEST(a condition is tried again if the role is denied it but not if admission is against it) {
  for (const auto& [message, is_retried] :
       {std::pair{R"(pods "web" is forbidden: User "usher" cannot patch resource "pods/status")", true},
        std::pair{R"(admission webhook "guard" denied the request)", false}}) {
    writer pods;
    pods.report({.conditions = {condition(1, "", "full")}});
    const auto ticket = pods.reporter.advance(pods.now).at(0).ticket;
    CHECK(pods.reporter.receive({{{ticket, {403, message}}}}, {}, pods.now).empty());
    CHECK_EQUAL(pods.written(1s).size(), is_retried ? 1 : 0);
  }
}

TEST(a condition does not wait behind Events and replaces an older one) {
  writer busy;
  busy.report({.events = std::vector<model::record_event>(1000, {.note = "bound"})});
  busy.report({.conditions = {{a_pod{}, {"Unschedulable", "old"}}, {a_pod{}, {"Unschedulable", "new"}}}});
  const auto first = busy.written();
  CHECK_EQUAL(first.at(0), "condition new");
  CHECK_EQUAL(first.at(1), "create bound x1");
}

TEST(the backlog of Events is bounded) {
  writer busy;
  busy.report({.events = std::vector<model::record_event>(actors::reporter::max_waiting_events + 500)});
  std::size_t total = 0;
  while (const auto count = busy.written().size())
    total += count;
  CHECK_EQUAL(total, actors::reporter::max_waiting_events);
}

TEST(messages that differ only in counts) {
  for (const auto& [a, b, wanted] : std::vector<std::tuple<std::string, std::string, bool>>{
         {"0/9 nodes are available: 9 Insufficient cpu.", "0/10 nodes are available: 10 Insufficient cpu.",
          true},
         {"1 Too many pods, 9 Insufficient cpu.", "10 Insufficient cpu, 2 Too many pods.", true},
         {"9 Insufficient cpu.", "9 Insufficient memory.", false},
         {"9 Insufficient cpu.", "1 Too many pods, 9 Insufficient cpu.", false},
         {"1 node(s) had untolerated taint {pool: a1}.", "1 node(s) had untolerated taint {pool: a2}.",
          false}}) {
    const story told{b};
    CHECK_EQUAL(actors::differ_only_in_counts(a, b), wanted);
  }
}

TEST(first failures have no budget and new counts are folded) {
  constexpr int pods = 2'000;
  writer busy;
  const auto fail_all = [&](const std::string& shown, const std::string& wanted) {
    messages::reports batch;
    for (int i = 0; i < pods; ++i) {
      batch.conditions.push_back(condition(i, shown, wanted));
      batch.events.push_back({{.uid = std::to_string(i)}, model::event_reason::failed_scheduling, wanted});
    }
    busy.report(std::move(batch));
  };
  fail_all("", "100 full");
  CHECK_EQUAL(busy.written_within(0s).size(), 2 * pods);
  std::size_t rewrites = 0;
  for (int nodes = 101; nodes <= 110; ++nodes) {
    fail_all("100 full", fmt::format("{} full", nodes));
    rewrites += busy.written_within(2s).size();
  }
  CHECK(rewrites > 2 * 50 * 19 && rewrites <= 2 * (50 * 20 + 100));

  busy.report({.conditions = {condition(-1, "1 full", "1 tainted"), condition(-2, "", "first"),
                              condition(7, "1 full", "2 full", "n1")}});
  auto next = busy.written();
  next.resize(3);
  CHECK_EQUAL(next, {"condition 2 full", "condition first", "condition 1 tainted"});
  for (const auto& each : busy.written_within(1min))
    CHECK_CONTAINS(each, " 110 full");
  CHECK_EQUAL(busy.written_within(1min), {});
}

TEST(a pod that no longer waits gets no condition) {
  writer busy;
  busy.report({.conditions = {condition(1, "", "gone"), condition(2, "", "here")}});
  busy.report({.settled = {"1"}});
  CHECK_EQUAL(busy.written(), {"condition here"});
}

TEST(the writes of plugins are bounded and delay no nomination) {
  for (const std::size_t bytes : {0, 1 << 20}) {
    writer busy;
    const auto most =
      bytes == 0 ? actors::reporter::max_waiting_calls : actors::reporter::max_waiting_call_bytes / bytes;
    busy.report(
      {.writes = std::vector<model::write>(most + 50, model::api_call{.body = std::string(bytes, 'x')})});
    const auto unanswered = busy.reporter.advance(busy.now).size();
    busy.report({.conditions = {condition(1, "", "preempting", "n1")}});
    CHECK_EQUAL(busy.written(), {"condition preempting"});
    CHECK_EQUAL(unanswered, 16);
    CHECK_EQUAL(busy.reporter.measure().of(model::metrics::plugin_writes_dropped).value, 50);
  }
}

TEST(a slow write leaves its window) {
  writer busy;
  for (int i = 0; i < 17; ++i)
    busy.report({.conditions = {condition(i, "", std::to_string(i))}});
  const auto sent = busy.reporter.advance(busy.now);
  CHECK_EQUAL(busy.written(), {});
  CHECK(busy.reporter.receive({.slow = {sent.at(0).ticket}}, {}, busy.now).empty());
  CHECK_EQUAL(busy.written(), {"condition 16"});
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

} // namespace usher::test::reporter_suite
