#include "usher/apiclient/writes/requests.hpp"

#include "usher/apiclient/http/body_parser.hpp"
#include "usher/apiclient/writes/moves_config_map.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/test.hpp"

#include <boost/json/parse.hpp>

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

TEST(stored moves read back whole and replace one version) {
  model::stored_move move{"u1", "shop", "web-0", "usher", "StatefulSet", "web",     3,
                          -7,   {},     "n1",    "n2",    "load",        "a cause", {"u2"}};
  move.request = a_pod{}.requests("cpu: 1500m, memory: 1Ti, example.com/gpu: 2").decoded()->spec.uses.request;
  const model::stored_moves moves{{move}, {"u3", "u4"}};
  const auto call = request_for(model::store_moves{{"system", "usher-moves"}, "17", moves}, "host");
  CHECK_EQUAL(call.method + ' ' + call.path,
              "PATCH /api/v1/namespaces/system/configmaps/usher-moves?force=true&fieldManager=usher");
  const auto found = apiclient::with_moves({200}, call.body).moves;
  CHECK(found && found->resource_version == "17" && found->moves == moves);
}

TEST(a ConfigMap of moves that makes no sense can be overwritten) {
  for (const auto& [data, problem] :
       {std::pair{R"({})", ""}, std::pair{R"({"moves.json": "{"})", "moves.json: "},
        std::pair{R"({"moves.json": "{\"underWay\": [{}]}"})", "underWay[0].uid"}}) {
    const auto found =
      *apiclient::with_moves({200},
                             std::string{R"({"metadata": {"resourceVersion": "4"}, "data": )"} + data + '}')
         .moves;
    CHECK(found.resource_version == "4" && found.moves == model::stored_moves{});
    CHECK_EQUAL(found.problem.empty(), *problem == 0);
    CHECK_CONTAINS(found.problem, problem);
  }
  CHECK(!apiclient::with_moves({200}, "<html>").succeeded());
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

TEST(what is sent in protobuf says the same as in JSON) {
  const model::pod_ptr pod = a_pod{"web"};
  const auto subject = model::event_subject::of(*pod);
  const model::timestamp when{std::chrono::microseconds{1'767'225'600'000'042}};
  for (const auto& what : std::vector<model::write>{
         model::bind_pod{pod, "n1"}, model::delete_preempted{pod, pod},
         model::record_event{subject, model::event_reason::preempted, "note", when, when, 2, false,
                             std::make_shared<model::event_subject>(subject)}}) {
    auto text = boost::json::parse(apiclient::request_for(what, "host").body).as_object();
    const auto sent = apiclient::request_for(what, "host", apiclient::body_format::protobuf);
    const auto envelope = model::protobuf_envelope::open(sent.body);
    CHECK_EQUAL(sent.content_type, std::string{apiclient::protobuf_type});
    CHECK_EQUAL(model::field{text.at("kind")}.text(), envelope.kind);
    CHECK_EQUAL(model::field{text.at("apiVersion")}.text(), envelope.api_version);
    text.erase("kind");
    text.erase("apiVersion");
    CHECK(*apiclient::body_parser{}.parse(sent.body, envelope.kind).json() == text);
  }
}

TEST(a Status in protobuf gives its message) {
  const apiclient::response refusal{
    .status = 409, .body = model::protobuf_envelope{"v1", "Status", "\x1A\x02no"}.to_bytes()};
  CHECK_EQUAL(refusal.problem(), "no");
  CHECK(refusal.has_status_object());
}

} // namespace usher::test::requests_suite
