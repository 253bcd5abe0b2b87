// How one scheduler takes the lead and gives it up. simulation.cpp has two.

#include "usher/support/builders.hpp"
#include "usher/support/profiles.hpp"
#include "usher/support/simulation/replica.hpp"
#include "usher/support/test.hpp"

namespace usher::test {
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
  play.pass(5s);
  CHECK_EQUAL(play.lease.spec.holder, "");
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
    play.pass(4s);
    CHECK(play.usher.has_ended());
    CHECK_EQUAL(play.lease.spec.holder, is_in_doubt ? "me" : "");
  }
}

} // namespace usher::test
