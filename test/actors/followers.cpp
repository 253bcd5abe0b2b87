#include "usher/actors/coordinator/clients/decision_feed.hpp"
#include "usher/model/pod_request.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/rig.hpp"

#include <fmt/core.h>

namespace usher::test::followers_suite {

TEST(a follower hears how each attempt ends) {
  rig scheduler{profile_of()};
  scheduler.follow();
  scheduler.edit({{a_node{"n1"}}, {a_pod{"low"}.requests("cpu: 3")}});
  scheduler.edit({.pods = {a_pod{"high"}.requests("cpu: 3").priority(1)}});
  strings heard;
  for (const auto& each : scheduler.decisions)
    heard.push_back(
      fmt::format("{} {} {} {}", each.pod->name, show(each.outcome), each.node, each.victims.size()));
  CHECK_EQUAL(heard, {"low 0 n1 0", "high 1 n1 1", "high 0 n1 0"});
  CHECK_EQUAL(scheduler.decisions.at(1).message, "0/1 nodes are available: 1 Insufficient cpu.");
}

TEST(one that is stuck holds nothing up and gets the rest at the end) {
  rig scheduler{profile_of()};
  scheduler.follow(true);
  for (const auto* name : {"a", "b", "c"})
    scheduler.edit({{a_node{"n1"}}, {a_pod{name}}});
  CHECK_EQUAL(scheduler.bound().size(), 3);
  CHECK_EQUAL(scheduler.decisions.size(), 1);
  scheduler.shut_down();
  CHECK_EQUAL(scheduler.state(), "stopped");
  CHECK_EQUAL(scheduler.decisions.size(), 3);
}

TEST(a slow one is told how much it has missed) {
  actors::decision_feed feed;
  feed.add(std::vector<messages::decision_report>(1));
  CHECK(feed.next().has_value());
  feed.add(std::vector<messages::decision_report>(actors::decision_feed::most_unsent + 5));
  CHECK(!feed.next());
  feed.taken();
  const auto batch = feed.next().value();
  CHECK_EQUAL(batch.missed, 5);
  CHECK_EQUAL(batch.reports.size(), actors::decision_feed::most_unsent);
}

TEST(a pod that a host makes by hand is weighed like a decoded one) {
  model::pod made;
  set_request(made, {.cpu = 1500});
  const auto decoded = a_pod{}.requests("cpu: 1500m").decoded();
  CHECK_EQUAL(made.spec.uses, decoded->spec.uses);
  CHECK_EQUAL(made.spec.scored_request, decoded->spec.scored_request);
}

} // namespace usher::test::followers_suite
