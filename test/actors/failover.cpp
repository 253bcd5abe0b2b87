// How one scheduler takes the lead and gives it up. simulation.cpp has two.

#include "usher/model/base/metrics.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/simulation/replica.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::failover_suite {
namespace {

using namespace std::chrono_literals;

/// One node, one pod, and a Lease that the test may have a rival hold.
struct stage {
  replica::history changes{model::update<model::node>{nullptr, a_node{}},
                           model::update<model::pod>{nullptr, a_pod{}}};
  simulation_result tally;
  replica usher{{.profiles = profile_of(), .election = {{"me"}}}, changes, 0s, flaw::none, tally};
  model::lease lease{{"", 1}, "1"};
  bool serves_lists = true;

  void pass(model::duration span) {
    for (; span >= 0s; span -= 1s, usher.pass(span >= 0s ? 1s : 0s)) {
      while (usher.step(0) || serve_lease() ||
             (serves_lists && (usher.watch(0, 9) || usher.watch(1, 9) || usher.watch(2, 9)))) {
      }
    }
  }

  bool serve_lease() {
    const auto request = std::exchange(usher.lease_request, std::nullopt);
    if (request)
      usher.answer({{200}, lease = request->write.value_or(lease)});
    return request.has_value();
  }
};

} // namespace

TEST(a new leader that cannot list the cluster again makes way) {
  stage play;
  play.lease.spec = {"rival", 15};
  play.pass(1s);
  play.serves_lists = false;
  play.pass(100s);
  CHECK_EQUAL(play.lease.spec.holder, "me");
  CHECK(!play.usher.has_unsent_bind());
  play.pass(7s);
  CHECK_EQUAL(play.lease.spec.holder, "");
  CHECK(play.usher.has_ended());
}

TEST(a new leader whose list makes progress is not cut off) {
  stage play;
  play.lease.spec = {"rival", 15};
  play.pass(1s);
  play.serves_lists = false;
  for (int minute = 0; minute < 10; ++minute) {
    play.pass(60s);
    play.usher.report_current(model::resource::pods);
  }
  CHECK_EQUAL(play.lease.spec.holder, "me");
  play.serves_lists = true;
  play.pass(0s);
  CHECK(play.usher.has_unsent_bind());
}

TEST(a leader makes way if its watch of pods is stale but not for any other) {
  for (const auto kind :
       {model::resource::pods, model::resource::nodes, model::resource::disruption_budgets}) {
    stage play;
    play.pass(0s);
    play.usher.answer(play.usher.unsent.at(0), {201});
    play.pass(0s);
    play.usher.answer(play.usher.unsent.at(1), {201}); // Its Event.
    play.usher.report_current(kind);
    play.pass(55s);
    CHECK_EQUAL(play.lease.spec.holder, "me");
    play.pass(kind == model::resource::pods ? 15s : 70s);
    CHECK_EQUAL(play.lease.spec.holder, kind == model::resource::pods ? "" : "me");
    CHECK_EQUAL(play.usher.has_ended(), kind == model::resource::pods);
    if (!play.usher.has_ended())
      CHECK_EQUAL(
        play.usher.measure().of(model::metrics::watch_stale, {std::string{names_of(kind).plural}}).value, 1);
  }
}

TEST(a leader that is stopping waits for a slow bind and then releases the Lease) {
  stage play;
  play.pass(0s);
  play.usher.shut_down();
  play.pass(10s);
  CHECK(!play.usher.has_ended() && !play.usher.may_write());
  CHECK_EQUAL(play.lease.spec.holder, "me");
  play.usher.answer(play.usher.unsent.at(0), {201});
  play.pass(0s);
  CHECK_EQUAL(play.lease.spec.holder, "");
}

TEST(Events are written after the release for as long as the server takes them) {
  stage play;
  for (int i = 0; i < 9; ++i)
    play.changes.emplace_back(model::update<model::pod>{nullptr, a_pod{"p" + std::to_string(i)}});
  const auto answer_one = [&] {
    play.usher.answer(play.usher.unsent.at(0), {201});
    play.usher.unsent.pop_front();
  };
  for (play.pass(0s); play.usher.has_unsent_bind(); play.pass(0s))
    answer_one();
  play.usher.shut_down();
  play.pass(0s);
  CHECK_EQUAL(play.lease.spec.holder, "");
  for (int event = 0; event < 8; ++event) {
    play.pass(15s);
    CHECK(!play.usher.has_ended() && play.usher.permit.allows(true, play.usher.now()));
    answer_one();
  }
  play.pass(22s);
  CHECK(play.usher.has_ended());
}

TEST(the Lease is released only once no bind can commit) {
  for (const bool is_in_doubt : {false, true}) {
    stage play;
    play.pass(0s);
    play.usher.shut_down();
    play.pass(1s);
    CHECK_EQUAL(play.lease.spec.holder, "me");
    play.usher.answer(play.usher.unsent.at(0), {is_in_doubt ? 504 : 201, "", is_in_doubt});
    play.pass(0s);
    CHECK_EQUAL(play.lease.spec.holder, is_in_doubt ? "me" : "");
    CHECK_EQUAL(play.usher.may_write(), is_in_doubt);
    CHECK(play.usher.permit.allows(true, play.usher.now()));
    play.pass(is_in_doubt ? 4s : 20s); // Or else its Event waits.
    CHECK(play.usher.has_ended());
    CHECK_EQUAL(play.lease.spec.holder, is_in_doubt ? "me" : "");
  }
}

} // namespace usher::test::failover_suite
