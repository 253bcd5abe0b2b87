#include "usher/apiclient/writes/requests.hpp"

#include "usher/test/support/builders.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::requests_suite {

using apiclient::request_for;

TEST(a binding names the uid of its pod) {
  const auto call = request_for(model::bind_pod{a_pod{"web"}.with("metadata: {uid: u1}"), "n1"}, "host");
  const document body{call.body};
  CHECK_EQUAL(call.method + ' ' + call.path, "POST /api/v1/namespaces/default/pods/web/binding");
  CHECK_EQUAL(body.root()["metadata"]["uid"].text(), "u1");
  CHECK_EQUAL(body.root()["target"]["name"].text(), "n1");
}

TEST(a status patch applies to one version of one pod) {
  const auto call = request_for(model::mark_unscheduled{a_pod{"web"}, {"Unschedulable", "no room"}}, "host");
  const document body{call.body};
  CHECK_EQUAL(body.root()["metadata"]["uid"].text(), "web");
  CHECK_EQUAL(body.root()["metadata"]["resourceVersion"].text(), "1");
  CHECK_EQUAL(body.root()["status"]["conditions"].items().at(0)["message"].text(), "no room");
}

TEST(an eviction names the uid of its victim and leaves it its own grace period) {
  const auto victim = a_pod{"web"}.with("metadata: {uid: u1}");
  const document patch{request_for(model::mark_preempted{victim, a_pod{}}, "host").body};
  CHECK_EQUAL(patch.root()["metadata"]["uid"].text(), "u1");
  const auto call = request_for(model::delete_preempted{victim, a_pod{}}, "host");
  const document options{call.body};
  CHECK_EQUAL(call.method + ' ' + call.path, "DELETE /api/v1/namespaces/default/pods/web");
  CHECK_EQUAL(options.root()["preconditions"]["uid"].text(), "u1");
  CHECK(!options.root()["gracePeriodSeconds"]);
}

TEST(only a read that shows no node confirms that a pod is unbound) {
  CHECK_EQUAL(request_for(model::confirm_unbound{a_pod{"web"}}, "host").path,
              "/api/v1/namespaces/default/pods/web");
  CHECK(apiclient::check_unbound({200}, a_pod{}.json()).succeeded());
  CHECK_CONTAINS(apiclient::check_unbound({200}, a_pod{}.on("n1").json()).message, "already assigned");
  CHECK(!apiclient::check_unbound({200}, "<html>").succeeded());
  CHECK(!apiclient::check_unbound({403}, "{}").succeeded());
}

TEST(a name cannot change the path) {
  const auto call = request_for(model::bind_pod{a_pod{}.with("metadata: {name: '../a b?'}"), "n1"}, "host");
  CHECK_EQUAL(call.path, "/api/v1/namespaces/default/pods/..%2Fa%20b%3F/binding");
}

TEST(an Event stays within the limits of the server) {
  std::string note = "x";
  while (note.size() < 2000)
    note += "é";
  const model::record_event event{.pod = {.name = std::string(253, 'p')},
                                  .note = note,
                                  .first_seen = model::timestamp{} + std::chrono::years{60}};
  const document body{request_for(event, std::string(200, 'h')).body};
  CHECK_EQUAL(body.root()["metadata"]["name"].text().size(), 253);
  CHECK_EQUAL(body.root()["reportingInstance"].text().size(), 128);
  CHECK_EQUAL(body.root()["note"].text(), note.substr(0, 1019) + " ...");
}

} // namespace usher::test::requests_suite
