#include "usher/actors/informer/informer_cache.hpp"

#include "usher/actors/informer/lag_tracker.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::informer_cache_suite {
namespace {

struct collection {
  explicit collection(model::resource kind = model::resource::pods)
    : copy(actors::informer_cache::of(model::declare(kind), {},
                                      {[this](auto, int, auto line) { log.emplace_back(line); }, 0})) {}

  strings log;
  std::unique_ptr<actors::informer_cache> copy;

  void store(const auto& object) const { copy->stored(document{object.json()}.root()); }

  /// `+` for an added object, `~` for a changed one and `-` for a deleted one.
  strings changes() const {
    strings result;
    for (const auto& update : copy->take_changes().updates)
      std::visit(
        [&](const auto& u) {
          result.emplace_back(1, !u.before ? '+' : u.after ? '~' : '-');
          if constexpr (requires { u.latest().key; })
            result.back() += u.latest().key.name;
          else
            result.back() += u.latest().name;
        },
        update);
    return result;
  }
};

} // namespace

TEST(an update that changes nothing we read is dropped) {
  const collection pods;
  const auto running = a_pod{"running"}.on("n1");
  pods.store(running);
  pods.store(a_pod{"waiting"});
  CHECK_EQUAL(pods.changes(), {"+running", "+waiting"});

  pods.store(running.with("metadata: {resourceVersion: '2'}, status: {podIP: 10.0.0.1}"));
  pods.store(a_pod{"waiting"}.with("metadata: {resourceVersion: '2'}")); // Status patches need its version.
  CHECK_EQUAL(pods.changes(), {"~waiting"});
}

TEST(a pod that returns under the same name is another pod) {
  const collection pods;
  pods.store(a_pod{"web"});
  pods.store(a_pod{"web"}.with("metadata: {uid: second}"));
  CHECK_EQUAL(pods.changes(), {"+web", "-web", "+web"});
}

TEST(a new list deletes what it lacks) {
  const collection pods;
  pods.store(a_pod{"kept"});
  pods.store(a_pod{"gone"}.on("n1"));
  pods.changes();
  pods.copy->list_started();
  pods.store(a_pod{"kept"});
  CHECK(pods.copy->take_changes().is_mid_list);
  pods.copy->list_finished();
  CHECK_EQUAL(pods.changes(), {"-gone"});
  CHECK(!pods.copy->take_changes().is_mid_list);
}

TEST(a list with a nameless item frees no room) {
  collection pods;
  pods.store(a_pod{"bound"}.on("n1"));
  pods.changes();
  pods.copy->list_started();
  pods.copy->garbled("not JSON");
  pods.copy->list_finished();
  CHECK_EQUAL(pods.changes(), {});
  CHECK_EQUAL(pods.log, {"passing over a pod that cannot be read: not JSON"});
}

TEST(a bound pod that becomes unreadable keeps its room) {
  collection pods;
  pods.store(a_pod{"web"}.on("n1").requests("cpu: 2"));
  pods.store(a_pod{"web"}.on("n1").requests("cpu: lots"));
  const auto after = std::get<model::update<model::pod>>(pods.copy->take_changes().updates.at(1)).after;
  CHECK_EQUAL(after->spec.uses.request.cpu, 2000);
  CHECK_CONTAINS(pods.log.at(0), "cannot read the pod web: spec.containers[0].resources.requests.cpu");
}

TEST(a node counts as gone while it is unreadable) {
  collection nodes{model::resource::nodes};
  nodes.store(a_node{"n1"});
  nodes.store(a_node{"n1"}.offers("cpu: lots"));
  nodes.store(a_node{"n2"});
  nodes.store(a_node{"n1"});
  CHECK_EQUAL(nodes.changes(), {"+n1", "-n1", "+n2", "+n1"});
  CHECK_EQUAL(nodes.log.size(), 1);
}

TEST(a heartbeat goes no further than the informer) {
  const collection nodes{model::resource::nodes};
  nodes.store(a_node{"n1"});
  nodes.changes();
  nodes.store(a_node{"n1"}.with(R"(metadata: {resourceVersion: '2'},
    status: {conditions: [{type: Ready, status: 'True', lastHeartbeatTime: '2026-01-01T00:00:10Z'}]})"));
  CHECK_EQUAL(nodes.changes(), {});
}

TEST(a list of resource claims is passed on whole) {
  const collection claims{model::resource::resource_claims};
  claims.copy->list_started();
  claims.copy->stored(document{"metadata: {name: c}"}.root());
  CHECK_EQUAL(claims.changes(), {});
  claims.copy->list_finished();
  CHECK_EQUAL(claims.changes(), {"+c"});
}

TEST(pods are listed again only if the watch stands still while it is waited for) {
  using enum actors::lag_tracker::verdict;
  const auto pod = a_pod{}.decoded();
  actors::lag_tracker lag;
  CHECK(!lag.starts_checks("1"));
  CHECK(lag.note_waiting(pod) && lag.starts_checks("1") && !lag.starts_checks("1"));
  CHECK_EQUAL(lag.check(true, "2"), check_again);
  CHECK(!lag.note_waiting(a_pod{}.on("n1")));
  CHECK(!lag.note_waiting(nullptr));
  CHECK_EQUAL(lag.check(true, "2"), rest);
  unsigned touches = 1;
  for (int i = 0; i < 100; ++i)
    touches += lag.note_waiting(pod) ? 1 : 0;
  CHECK_EQUAL(touches, lag.most_touches);

  actors::lag_tracker after_handover;
  after_handover.begin(true);
  CHECK(after_handover.starts_checks("1") && !after_handover.note_waiting(pod));
  CHECK_EQUAL(after_handover.check(true, "1"), list);
  CHECK(!after_handover.starts_checks("1"));
}

} // namespace usher::test::informer_cache_suite
