#include "usher/actors/coordinator/group_status.hpp"

#include "usher/test/support/gangs.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::group_status_suite {
namespace {

using actors::group_tally;

model::object showing(model::group_status status, std::string version = "1") {
  auto group = *a_gang("g", 3);
  group.version = std::move(version);
  std::get<model::pod_group>(group.content).status = std::move(status);
  return group;
}

} // namespace

TEST(the phase follows the members) {
  const model::scheduling_failure refused{"Unschedulable"};
  struct row {
    std::string story, shown;
    group_tally members;
    std::string wanted;
  };
  const row rows[] = {
    {"waiting", "", {.pending = 3, .failure = refused}, "Pending"},
    {"being bound", "Pending", {.pending = 2, .bound = 1}, "Pending"},
    {"bound", "Pending", {.bound = 3, .running = 2}, "Scheduling"},
    {"running", "Scheduling", {.pending = 1, .bound = 3, .running = 3}, "Running"},
    {"one has ended well", "Running", {.bound = 2, .running = 2, .succeeded = 1}, "Running"},
    {"one is deleted", "Running", {.bound = 2, .running = 2}, "Pending"},
    {"one has ended badly", "Running", {.bound = 2, .running = 2, .failed = 1}, "Failed"},
    {"all have ended well", "Running", {.succeeded = 3}, "Finished"},
    {"stuck in part", "Pending", {.pending = 1, .bound = 2, .failure = refused}, "Unknown"},
    {"all are deleted", "Running", {}, "Pending"},
    {"the end is final", "Finished", {}, "Finished"},
  };
  for (const auto& [name, shown, members, wanted] : rows) {
    const story told{name};
    CHECK_EQUAL(status_for(showing({shown}), members).state, wanted);
  }
}

TEST(a status is written until it shows and then left to others) {
  actors::status_tracker tracker;
  const auto written = [&](const model::object& group, const group_tally& members) {
    return tracker.next_write(group, members).value_or(model::group_status{"nothing"});
  };
  CHECK_EQUAL(written(showing({}), {.pending = 3}), {"Pending"});
  CHECK_EQUAL(written(showing({}), {.pending = 3}), {"nothing"});
  CHECK_EQUAL(written(showing({}, "2"), {.pending = 3}), {"Pending"}); // The first has met a conflict.
  CHECK_EQUAL(written(showing({"Pending"}, "3"), {.pending = 3}), {"nothing"});
  CHECK_EQUAL(written(showing({"Scheduling"}, "4"), {.pending = 3}), {"nothing"});

  CHECK_EQUAL(written(showing({"Scheduling"}, "4"), {.bound = 3, .running = 1}), {"Scheduling", "", 1});
  CHECK_EQUAL(written(showing({"Scheduling"}, "4"), {.bound = 3}), {"nothing"});
  CHECK_EQUAL(written(showing({"Scheduling", "", 1}, "5"), {.bound = 3}), {"Scheduling"});
}

} // namespace usher::test::group_status_suite
