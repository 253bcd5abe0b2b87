#include "usher/actors/queue/scheduling_queue.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::queue_suite {
namespace {

using namespace std::chrono_literals;
using messages::requeue_reason;
using plugins::node_change;
using plugins::pending_change;
using plugins::placement_change;
using place = actors::scheduling_queue::place;

/// Plays the coordinator.
struct line {
  explicit line(bool pop_from_backoff = true) : queue(profiles, {.pop_from_backoff = pop_from_backoff}) {}

  plugins::profiles_ptr profiles = profile_of();
  actors::scheduling_queue queue;
  model::instant now;
  std::uint64_t changes = 0;
  std::uint64_t judged_at = 0;

  void tell(plugins::change what) { queue.exchange({.changes = {{++changes, std::move(what)}}}, now); }
  void add(const model::pod_ptr& pod) { tell(pending_change{nullptr, pod}); }

  strings take() {
    judged_at = changes;
    strings uids;
    for (const auto& pod : queue.exchange({.wanted = 100}, now).pods)
      uids.push_back(pod.uid);
    return uids;
  }

  void give_back(const std::string& uid, requeue_reason kind, std::string_view plugin = "NodeResourcesFit") {
    const auto& all = profiles->all[0].instances;
    const auto id = std::ranges::find(all, plugin, &plugins::profile::instance::name) - all.begin();
    queue.exchange({.returned = {{uid, kind, {plugins::just(id), plugins::just(id)}, judged_at}}}, now);
  }
};

} // namespace

TEST(pods leave by priority and then by arrival) {
  line pods;
  pods.add(a_pod{"z"});
  pods.add(a_pod{"low"}.spec("priority: -1"));
  pods.add(a_pod{"a"});
  pods.add(a_pod{"urgent"}.spec("priority: 5"));
  CHECK_EQUAL(pods.take(), {"urgent", "z", "a", "low"});
  CHECK_EQUAL(pods.take(), {});
}

TEST(a pod whose attempt was unfinished needs no change and lets the others go first) {
  line pods;
  pods.add(a_pod{"slow"}.spec("priority: 5"));
  for (int i = 0; i < 10; ++i) {
    CHECK_EQUAL(pods.take(), {"slow"});
    pods.give_back("slow", requeue_reason::unfinished, "DynamicResources");
  }
  pods.add(a_pod{"other"});
  CHECK_EQUAL(pods.take(), {"other"});
  pods.add(a_pod{"next"});
  pods.now += 10s;
  CHECK_EQUAL(pods.take(), {"slow", "next"});
}

TEST(a pod that comes back untried keeps its place and has had no attempt) {
  line pods;
  pods.add(a_pod{"first"});
  CHECK_EQUAL(pods.take(), {"first"});
  pods.add(a_pod{"second"});
  pods.add(a_pod{"urgent"}.priority(1));
  pods.give_back("first", requeue_reason::untried);
  const auto next = pods.queue.exchange({.wanted = 3}, pods.now).pods;
  CHECK_EQUAL(strings{next.at(0).uid, next.at(1).uid, next.at(2).uid}, {"urgent", "first", "second"});
  CHECK_EQUAL(next[1].history.attempts, 1);
}

TEST(retries that have used up their time let new pods pass for as long) {
  for (const auto& [spent, waited, order] : {std::tuple{5ms, 0ms, strings{"old", "new"}},
                                             {50ms, 30ms, {"new", "old"}},
                                             {50ms, 40ms, {"old", "new"}}}) {
    line pods;
    pods.add(a_pod{"old"}.priority(1));
    pods.take();
    pods.give_back("old", requeue_reason::none);
    pods.add(a_pod{"new"});
    pods.queue.exchange({.spent_on_failed_retries = spent}, pods.now);
    pods.now += waited;
    CHECK_EQUAL(pods.take(), order);
  }
}

TEST(a gated pod waits for its last gate) {
  line pods;
  const auto two = a_pod{}.spec("schedulingGates: [{name: a}, {name: b}]");
  const auto one = a_pod{}.spec("schedulingGates: [{name: a}]");
  pods.add(two);
  pods.tell(pending_change{two, one});
  pods.now += 1h;
  CHECK_EQUAL(pods.take(), {});
  CHECK_EQUAL(pods.queue.count(place::gated), 1);
  pods.tell(pending_change{one, a_pod{}});
  CHECK_EQUAL(pods.take(), {"pod"});
}

TEST(a change wakes a rejected pod only if it may help whether it comes after the attempt or during it) {
  const auto pod =
    a_pod{}.requests("cpu: 5").spec("nodeSelector: {zone: a}").container("ports: [{hostPort: 80}]");
  const auto other = a_pod{"other"}.on("node").requests("cpu: 2");
  const auto tainted = a_node{}.spec("taints: [{key: a, effect: NoSchedule}]");
  const auto big = a_node{}.offers("cpu: 8");
  struct row {
    std::string plugin, name;
    plugins::change change;
    bool wakes;
  };
  const std::vector<row> rows{
    {"NodeResourcesFit", "a big node", node_change{nullptr, big}, true},
    {"NodeResourcesFit", "a small node", node_change{nullptr, a_node{}}, false},
    {"NodeResourcesFit", "a node grows", node_change{a_node{}, big}, true},
    {"NodeResourcesFit", "a node is labelled", node_change{big, big.labels("a: b")}, false},
    {"NodeResourcesFit", "a pod leaves", placement_change{"node", other, nullptr}, true},
    {"NodeResourcesFit", "a pod shrinks", placement_change{"node", other, other.requests("cpu: 1")}, true},
    {"NodeResourcesFit", "a pod grows", placement_change{"node", other, other.requests("cpu: 3")}, false},
    {"NodeResourcesFit", "a pod arrives", placement_change{"node", nullptr, other}, false},
    {"NodeResourcesFit", "its own hold ends", placement_change{"node", pod, nullptr}, false},
    {"NodeResourcesFit", "its own status", pending_change{pod, pod.with("metadata: {resourceVersion: '2'}")},
     false},
    {"TaintToleration", "its own spec", pending_change{pod, pod.spec("tolerations: [{operator: Exists}]")},
     true},
    {"TaintToleration", "a taint goes", node_change{tainted, a_node{}}, true},
    {"TaintToleration", "a tainted node", node_change{nullptr, tainted}, false},
    {"NodeUnschedulable", "a cordon ends", node_change{a_node{}.spec("unschedulable: true"), a_node{}}, true},
    {"NodeAffinity", "the right label", node_change{a_node{}, a_node{}.labels("zone: a")}, true},
    {"NodeAffinity", "a wrong label", node_change{a_node{}, a_node{}.labels("zone: b")}, false},
    {"NodePorts", "the holder leaves",
     placement_change{"node", other.container("ports: [{hostPort: 80}]"), nullptr}, true},
    {"NodePorts", "another pod leaves", placement_change{"node", other, nullptr}, false},
  };
  for (const auto& [plugin, name, change, wakes] : rows) {
    for (const bool during : {false, true}) {
      const story told{name + (during ? ", during the attempt" : "")};
      line pods;
      pods.add(pod);
      pods.take();
      if (during)
        pods.tell(change);
      pods.give_back("pod", requeue_reason::rejected, plugin);
      if (!during)
        pods.tell(change);
      CHECK_EQUAL(pods.take().size(), wakes ? 1 : 0);
    }
  }
}

TEST(a pod that missed too many changes is simply tried again) {
  line pods;
  pods.add(a_pod{});
  pods.take();
  const placement_change useless{"node", nullptr, a_pod{"other"}};
  for (int i = 0; i < 2000; ++i)
    pods.tell(useless);
  pods.give_back("pod", requeue_reason::rejected);
  CHECK_EQUAL(pods.take(), {"pod"});
}

TEST(errors back off from one second to ten) {
  line pods;
  pods.add(a_pod{});
  pods.take();
  for (const auto delay : {1s, 2s, 4s, 8s, 10s, 10s}) {
    pods.give_back("pod", requeue_reason::error);
    CHECK_EQUAL(pods.queue.next_deadline(), pods.now + delay);
    pods.now += delay - 1ms;
    CHECK_EQUAL(pods.take(), {});
    pods.now += 1ms;
    CHECK_EQUAL(pods.take(), {"pod"});
  }
}

TEST(a woken pod cuts its back off short only when nothing else is ready) {
  for (const bool allowed : {true, false}) {
    line pods{allowed};
    pods.add(a_pod{"urgent"}.spec("priority: 9"));
    pods.take();
    pods.give_back("urgent", requeue_reason::rejected);
    pods.tell(node_change{nullptr, a_node{}});
    pods.add(a_pod{"fresh"});
    CHECK_EQUAL(pods.take(), {"fresh"});
    CHECK_EQUAL(pods.take().size(), allowed ? 1 : 0);
  }
}

TEST(a rejected pod is tried again after five minutes) {
  line pods;
  pods.add(a_pod{});
  pods.take();
  pods.give_back("pod", requeue_reason::rejected);
  pods.now += 299s;
  CHECK_EQUAL(pods.take(), {});
  pods.now += 1s;
  CHECK_EQUAL(pods.take(), {"pod"});
}

TEST(a rejected pod that nothing helps serves at least its back off) {
  line pods;
  pods.queue = {pods.profiles, {.max_parked = 0s}};
  pods.add(a_pod{});
  pods.take();
  pods.give_back("pod", requeue_reason::rejected);
  CHECK_EQUAL(pods.take(), {});
  CHECK_EQUAL(pods.queue.next_deadline(), pods.now + 1s);
}

TEST(a deleted pod leaves no trace wherever it was) {
  line pods;
  const std::vector<model::pod_ptr> all{a_pod{"backoff"}, a_pod{"parked"}, a_pod{"out"},
                                        a_pod{"gated"}.spec("schedulingGates: [{name: a}]")};
  for (const auto& pod : all)
    pods.add(pod);
  pods.take();
  pods.give_back("backoff", requeue_reason::error);
  pods.give_back("parked", requeue_reason::rejected);
  pods.add(a_pod{"active"});
  const auto each_place_has = [&](std::size_t count) {
    for (const auto where :
         {place::active, place::backoff, place::unschedulable, place::gated, place::in_flight})
      CHECK_EQUAL(pods.queue.count(where), count);
  };
  each_place_has(1);

  for (const auto& pod : all)
    pods.tell(pending_change{pod, nullptr});
  pods.tell(pending_change{a_pod{"active"}, nullptr});
  pods.give_back("out", requeue_reason::rejected);
  each_place_has(0);
  CHECK(!pods.queue.next_deadline());
}

TEST(a preemptor is ready once it is activate or its back off ends) {
  for (const bool is_gone : {true, false}) {
    line pods;
    pods.add(a_pod{}.requests("cpu: 3"));
    pods.take();
    pods.tell(placement_change{"node", a_pod{"first"}.requests("cpu: 2"), nullptr});
    pods.give_back("pod", requeue_reason::awaits_victims);
    CHECK_EQUAL(pods.take(), {});
    if (is_gone)
      pods.queue.exchange({.activate = {"unknown", "pod"}}, pods.now);
    else
      pods.now += 1s;
    CHECK_EQUAL(pods.take(), {"pod"});
  }
}

TEST(being activate does not end the back off of an error) {
  line pods;
  pods.add(a_pod{});
  pods.take();
  pods.give_back("pod", requeue_reason::error);
  pods.queue.exchange({.activate = {"pod"}}, pods.now);
  CHECK_EQUAL(pods.take(), {});
}

TEST(only the attempt that follows the longest wait is marked as flushed) {
  line pods;
  pods.add(a_pod{});
  const auto was_flushed = [&] {
    return pods.queue.exchange({.wanted = 1}, pods.now).pods.at(0).history.was_flushed;
  };
  CHECK(!was_flushed());
  pods.judged_at = pods.changes;
  pods.give_back("pod", requeue_reason::rejected);
  pods.now += 5min;
  CHECK(was_flushed());
  pods.give_back("pod", requeue_reason::error);
  pods.now += 5min;
  CHECK(!was_flushed());
}

} // namespace usher::test::queue_suite
