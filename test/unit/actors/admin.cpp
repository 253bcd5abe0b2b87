#include "usher/actors/admin/admin.hpp"

#include "usher/model/base/metrics.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::admin_suite {
namespace {

using namespace std::chrono_literals;
using actors::access_result;
using actors::review;

/// Plays the server, the API server and the scheduler.
struct front {
  explicit front(actors::access_settings settings = {.open_paths = {"*"}})
    : queue{actors::authorizer{std::move(settings), {true, true}, {}}, {}} {}

  actors::admin queue;
  model::instant now;
  std::vector<review> reviews;
  std::vector<actors::http_response> responses;
  int questions = 0; ///< To the scheduler.

  void flush() {
    auto out = queue.advance(now);
    std::ranges::move(out.reviews, std::back_inserter(reviews));
    for (auto& [id, response] : out.responses)
      responses.push_back(std::move(response));
    questions += out.wants_health + out.wants_readings + out.wants_pods;
  }

  void get(std::string_view target, const std::string& token = "") {
    actors::http_request request{.headers = {{"authorization", "Bearer " + token}}};
    CHECK(request.set_target(target));
    queue.receive(1, std::move(request), now);
    flush();
  }

  void tell(const auto&... news) {
    queue.receive(news..., now);
    flush();
  }

  void answer(const access_result& result) { tell(review{reviews.back()}, result); }

  void pass(model::duration span) {
    now += span;
    flush();
  }
};

} // namespace

TEST(a probe fails once the scheduler has been silent or waiting for too long) {
  front silent;
  for (const int status : {200, 200, 200, 500}) {
    silent.get("/livez");
    CHECK_EQUAL(silent.queue.next_deadline(), silent.now + 500ms);
    silent.pass(500ms);
    CHECK_EQUAL(silent.responses.back().status, status);
    silent.pass(10s);
  }
  CHECK_EQUAL(silent.questions, 1);
  silent.tell(messages::health{});
  silent.get("/livez");
  silent.tell(messages::health{.waiting_since = silent.now - 30s});
  CHECK_EQUAL(silent.responses.back().body, "ok");
  silent.get("/livez");
  silent.tell(messages::health{.waiting_since = silent.now - 31s});
  CHECK_EQUAL(silent.responses.back().body,
              "[+]ping ok\n[-]scheduling-cycle failed: the scheduling cycle is stuck\nlivez check failed\n");
}

TEST(a target is split into its path as sent and its decoded parameters) {
  actors::http_request request;
  CHECK(request.set_target("/a%2Fb//c?pod=a%2Fb&flag&pod=c=d+e&"));
  CHECK_EQUAL(request.path, "/a%2Fb//c");
  CHECK_EQUAL(request.parameter("pod"), {"a/b", "c=d e"});
  CHECK_EQUAL(request.parameter("flag"), {""});
  for (const std::string target :
       {"", "*", "a", "http://a/b", "/a b", "/\xC3\xA9", "/a%2", "/a?b=%zz", "/a#b"})
    CHECK_EQUAL(std::pair(target, actors::http_request{}.set_target(target)), {target, false});
}

TEST(readiness needs the first lists and ends with stopping) {
  struct row {
    const char* target;
    messages::health report;
    int status;
  };
  for (const auto& [target, report, status] :
       {row{"/readyz", {}, 500}, row{"/healthz", {}, 200}, row{"/readyz", {true}, 200},
        row{"/readyz", {true, true}, 500}, row{"/readyz?exclude=shut%64own", {true, true}, 200},
        row{"/readyz/shutdown", {}, 200},
        row{"/readyz", {.is_synced = true, .stale = {model::resource::nodes}}, 500},
        row{"/livez", {.is_synced = true, .stale = {model::resource::nodes}}, 200}}) {
    const story told{target};
    front usher;
    usher.get(target);
    usher.tell(report);
    CHECK_EQUAL(usher.responses.at(0).status, status);
  }
}

TEST(scrapers share one question and do not wait for ever) {
  front usher;
  usher.get("/metrics");
  usher.pass(8s);
  usher.get("/metrics");
  usher.get("/metrics");
  model::readings readings;
  for (const double victims : {1, 2, 3, 100})
    readings.of(model::metrics::preemption_victims).observe(victims);
  readings.add(model::metrics::pending_pods, {"a\"\n"}, 2);
  usher.tell(readings);
  CHECK_EQUAL(usher.questions, 1);
  CHECK_EQUAL(usher.responses.at(0).status, 503);
  for (const auto* line : {"_count 4\n", "_sum 106\n", "{le=\"1\"} 1\n", "{le=\"2\"} 2\n", "{le=\"64\"} 3\n",
                           "{le=\"+Inf\"} 4\n", R"(scheduler_pending_pods{queue="a\"\n"} 2)"})
    CHECK_CONTAINS(usher.responses.at(2).body, line);
}

TEST(the resource_list of many pods come in pieces with one head for each family) {
  front usher;
  usher.get("/metrics/resources");
  usher.tell(messages::pod_list{
    {2500, a_pod{}.container("resources: {requests: {cpu: 1500m}, limits: {memory: 1Ki}}")}});
  std::string text;
  int pieces = 0;
  for (std::string piece; !(piece = usher.responses.at(0).more()).empty(); ++pieces)
    text += piece;
  CHECK_EQUAL(pieces, 6);
  CHECK_EQUAL(std::ranges::count(text, '#'), 4);
  CHECK_EQUAL(std::ranges::count(text, '\n'), 5004);
  CHECK(text.ends_with("resource=\"cpu\",scheduler=\"default-scheduler\",unit=\"cores\"} 1.5\n"));
}

TEST(reviews are shared and remembered for their lifetime) {
  front usher{{.allowance_lifetime = 1min}};
  usher.get("/configz", "secret");
  usher.get("/configz", "secret");
  usher.answer({.is_granted = true, .who = {"alice"}});
  CHECK_CONTAINS(usher.reviews.back().call.body,
                 R"("user":"alice","uid":"","groups":["system:authenticated"])");
  CHECK_CONTAINS(usher.reviews.back().call.body, R"({"path":"/configz","verb":"get"})");
  usher.answer({.is_granted = true});
  usher.pass(9s);
  usher.get("/configz", "secret");
  CHECK_EQUAL(usher.reviews.size(), 2);
  CHECK_EQUAL(std::ranges::count(usher.responses, 200, &actors::http_response::status), 3);
  usher.pass(1s);
  usher.get("/configz", "secret");
  usher.answer({});
  CHECK_EQUAL(usher.responses.back().status, 401);
}

TEST(a review that fails lets nobody in and is not remembered) {
  front usher{actors::access_settings{}};
  for (int round = 0; round < 2; ++round) {
    usher.get("/configz", "secret");
    usher.answer({.problem = "timed out"});
    CHECK_EQUAL(usher.responses.back().status, 401);
    usher.get("/configz");
    usher.answer({.problem = "timed out"});
    CHECK_EQUAL(usher.responses.back().status, 500);
  }
  CHECK_EQUAL(usher.reviews.size(), 4);
}

TEST(only the path of one explanation names a pod) {
  const std::string root = "/apis/explain.usher/v1/namespaces/";
  CHECK_EQUAL(actors::explain_api::pod_in(root + "team/explanations/web-0.a").value().full_name(),
              "team/web-0.a");
  for (const std::string rest :
       {"", "team", "team/explanations", "team/explanations/", "/explanations/web", "team/pods/web",
        "team/explanations/web/log", "team/explanations/other%2Fweb", "../explanations/web",
        "a/b/explanations/web"})
    CHECK_EQUAL(std::pair(rest, actors::explain_api::pod_in(root + rest).has_value()), {rest, false});
}

TEST(an explanation needs the right to get its pod even where every path is open) {
  struct row {
    const char* name;
    std::vector<access_result> answers; ///< About the pod, and about the pods of all namespaces.
    int refusal;
    bool sees_all;
  };
  const access_result yes{.is_granted = true}, no, failed{.problem = "timed out"};
  for (const auto& [name, answers, refusal, sees_all] :
       {row{"stranger", {no}, 403, false}, row{"no review", {failed}, 500, false},
        row{"developer", {yes, no}, 0, false}, row{"no second review", {yes, failed}, 0, false},
        row{"operator", {yes, yes}, 0, true}}) {
    const story told{name};
    actors::authorizer gate{{.open_paths = {"*"}}, {true, true}, {}};
    gate.receive(1, {.path = actors::explain_api::path_of({"team", "web"}), .query = {{"pod", "other/db"}}},
                 {});
    const std::array questions{
      R"({"verb":"get","version":"v1","resource":"pods","namespace":"team","name":"web"})",
      R"({"verb":"list","version":"v1","resource":"pods"})"};
    for (std::size_t i = 0; i < answers.size(); ++i) {
      const auto asked = gate.advance().reviews.at(0);
      CHECK_CONTAINS(asked.call.body, questions.at(i));
      gate.receive(asked, answers[i], {});
    }
    const auto ruling = gate.advance().rulings.at(0);
    CHECK_EQUAL(ruling.refusal ? ruling.refusal->status : 0, refusal);
    CHECK_EQUAL(ruling.request.sees_all_namespaces, sees_all);
    CHECK_EQUAL(pod_asked_about(ruling.request).value().full_name(), "team/web");
  }
}

TEST(only the first caller with a certificate waits for the authorities) {
  front usher;
  const auto call = [&] {
    usher.tell(actors::request_id{}, actors::http_request{.path = "/configz", .certificates = {"DER"}});
  };
  call();
  CHECK_EQUAL(usher.responses.size(), 0);
  usher.answer({});
  usher.pass(10s);
  call();
  call();
  CHECK_EQUAL(usher.responses.size(), 3);
  CHECK_EQUAL(usher.reviews.size(), 2);
  usher.answer({.authorities = {"some authority"}});
  call();
  CHECK_EQUAL(usher.responses.back().status, 401);
}

TEST(a flood of tokens is turned away and keeps no probe out) {
  front usher{actors::access_settings{}};
  for (int i = 0; i < 100; ++i)
    usher.get("/configz", fmt::format("token-{}", i));
  CHECK_EQUAL(usher.reviews.size(), actors::authorizer::max_reviews);
  CHECK_EQUAL(usher.responses.back().status, 429);
  usher.get("/livez");
  usher.tell(messages::health{});
  CHECK_EQUAL(usher.responses.back().status, 200);
}

} // namespace usher::test::admin_suite
