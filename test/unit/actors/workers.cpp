// The two ends of the link between a leader and its workers: `worker_registry` and `leader_sessions`.

#include "usher/actors/remote/leader_sessions.hpp"
#include "usher/actors/remote/worker_registry.hpp"
#include "usher/messages/internal/bytes.hpp"
#include "usher/model/base/metrics.hpp"
#include "usher/plugins/built_in.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::workers_suite {
namespace {

using namespace std::chrono_literals;
using result = messages::hello_reply::result;
using enum messages::worker_status;

struct worker {
  actors::leader_sessions sessions{{.identity = "worker", .plugins = plugins::built_in_plugins}};
  model::instant now;

  messages::hello_reply admit(const std::string& leader, std::int64_t term,
                              const std::string& lease_id = "lease", const std::string& address = "here",
                              const plugins::profiles_ptr& profiles = profile_of()) {
    auto [answer, built] = sessions.admit({{lease_id, term}, leader, address, profiles->serialized}, now);
    CHECK_EQUAL(built != nullptr, answer.outcome == result::welcome);
    return answer;
  }
};

/// It has looked up "pool:1", and found the addresses "a" and "b".
struct leader {
  leader() {
    CHECK_EQUAL(advance().look_up, strings{"pool:1"});
    find({"a", "b"});
    CHECK_EQUAL(advance().connect, (strings{"a", "b"}));
  }

  actors::worker_registry::outbox advance(model::duration span = {}) { return workers.advance(now += span); }
  void find(strings addresses, std::string problem = "") {
    workers.receive(messages::addresses_found{"pool:1", std::move(addresses), std::move(problem)}, now);
  }

  void report(const std::string& address, messages::worker_status status, std::string reason = "") {
    workers.receive(messages::worker_report{address, status, std::move(reason)}, now);
    if (status != serving)
      workers.connection_ended(address, now);
  }

  std::string workers_found() const {
    return workers.await_workers(now).value_or(messages::workers_found{"too early"}).problem;
  }

  model::instant now;
  strings lines;
  actors::worker_registry workers{
    {"pool:1"}, {[this](model::severity, int, std::string_view line) { lines.emplace_back(line); }, 0}, now};
};

} // namespace

TEST(a worker follows a new leader and refuses the deposed one) {
  worker host;
  CHECK_EQUAL(host.admit("old", 3).outcome, result::welcome);
  CHECK_EQUAL(host.admit("new", 4).outcome, result::welcome);
  CHECK_EQUAL(host.admit("old", 3).reason, "the leader of term 3 is deposed, as new has led in term 4");
  CHECK_EQUAL(host.admit("new", 4).outcome, result::welcome);
  CHECK_EQUAL(host.sessions.measure().of(model::metrics::leaders_served).value, 1);

  host.sessions.end_session("lease", host.now);
  host.now += 9min;
  CHECK_EQUAL(host.admit("old", 3).outcome, result::deposed);
  host.now += 1min;
  CHECK_EQUAL(host.admit("restored", 1).outcome, result::welcome);
}

TEST(it serves the leaders of several Leases up to a limit and none once it is stopping) {
  worker host;
  for (int i = 0; i < 8; ++i)
    CHECK_EQUAL(host.admit("any", 8 - i, std::to_string(i)).outcome, result::welcome);
  CHECK_EQUAL(host.admit("any", 0, "8").reason, "it serves 8 schedulers already");
  CHECK_EQUAL(host.admit("successor", 9, "0").outcome, result::welcome);
  host.sessions.close();
  CHECK_EQUAL(host.admit("successor", 10, "0").reason, "it is stopping");
}

TEST(a worker with two addresses counts once) {
  worker host;
  host.admit("leader", 1, "lease", "10.0.0.1:1");
  CHECK_EQUAL(host.admit("leader", 1, "lease", "[fd00::1]:1").outcome, result::repeated);
}

TEST(it builds the profiles of the leader and refuses other plugins) {
  const auto theirs = build_profiles(
    configuration_of(
      "profiles: [{schedulerName: packer, plugins: {score: {disabled: [{name: ImageLocality}]}}}]"),
    plugins::built_in_plugins({}), {.score_storage_capacity = true});
  const auto built = config::deserialize_profiles(theirs->serialized, plugins::built_in_plugins);
  CHECK_EQUAL(built->all.at(0).scheduler_name, "packer");
  CHECK_EQUAL(built->all.at(0).score.size(), theirs->all.at(0).score.size());
  CHECK_EQUAL(built->serialized, theirs->serialized);

  auto known = plugins::built_in_plugins({});
  known.push_back({"Extra"});
  CHECK_EQUAL(
    worker{}.admit("leader", 1, "lease", "here", build_profiles(config::configuration{}, known, {})).reason,
    "the plugins differ (only in the scheduler: Extra; only in the worker: none); run the same program "
    "on both sides, with the same --plugin files in the same order");
}

TEST(the worker_registry follows the addresses of a name) {
  leader active;
  active.report("a", serving);
  active.report("b", serving);
  CHECK_EQUAL(active.workers.next_deadline(), active.now + 2s);
  CHECK_EQUAL(active.advance(2s).look_up, strings{"pool:1"});
  active.find({}, "the name server does not answer");
  CHECK(active.advance(2s).retire.empty());

  active.find({"b", "c"});
  const auto orders = active.advance();
  CHECK_EQUAL(orders.connect, strings{"c"});
  CHECK_EQUAL(orders.retire, strings{"a"});
  CHECK(active.advance().retire.empty());
  active.report("a", gone);
  CHECK(active.advance(1min).connect.empty());
  CHECK_EQUAL(active.workers.measure().of(model::metrics::workers, {"serving"}).value, 1);
  CHECK_EQUAL(active.workers.measure().of(model::metrics::workers, {"gone"}).value, 0);
}

TEST(it tries again ever more slowly and logs a problem once) {
  leader active;
  const auto pause_after = [&](messages::worker_status status) {
    active.report("a", status, "no");
    const auto failed_at = active.now;
    while (active.advance(50ms).connect.empty()) {
    }
    return (active.now - failed_at) / 1ms;
  };
  for (const int wanted : {250, 500, 1000, 2000, 4000, 4000})
    CHECK_EQUAL(pause_after(unreachable), wanted);
  CHECK_EQUAL(active.lines, strings{"cannot use the worker at a: no"});

  active.report("a", serving);
  CHECK_EQUAL(pause_after(gone), 4000);
  active.report("a", serving);
  active.now += 30s;
  CHECK_EQUAL(pause_after(gone), 250);
}

TEST(await_workers wants one worker for a name and every address tried) {
  leader lucky;
  lucky.report("a", serving);
  CHECK_EQUAL(lucky.workers_found(), "too early");
  lucky.report("b", unreachable, "nobody listens");
  CHECK_EQUAL(lucky.workers_found(), "");

  leader early;
  for (const char* address : {"a", "b"})
    early.report(address, unreachable, "nobody listens");
  CHECK_EQUAL(early.workers_found(), "too early");
  early.now += 5s;
  CHECK_EQUAL(early.workers_found(), "there is no worker to use at pool:1: nobody listens");

  leader unwanted;
  unwanted.report("a", unreachable, "nobody listens");
  unwanted.report("b", refused, "the plugins differ");
  CHECK_EQUAL(unwanted.workers_found(), "there is no worker to use at pool:1: the plugins differ");
}

/// Sizes rather than bytes, as they miss few changes of layout and say more about one.
} // namespace usher::test::workers_suite
