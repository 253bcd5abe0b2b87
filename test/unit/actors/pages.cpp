#include "usher/actors/admin/decision_output.hpp"
#include "usher/actors/admin/page_queue.hpp"
#include "usher/actors/coordinator/clients/decision_log.hpp"
#include "usher/explain/text/markup.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::pages_suite {
namespace {

using namespace std::chrono_literals;
using actors::page_queue;

constexpr model::instant start;

} // namespace

TEST(one snapshot serves all who wait and the scheduler rests after it) {
  page_queue queue;
  queue.join(1, {.path = "/decisions"}, start);
  CHECK(!queue.advance(start).wanted->with_cluster);
  queue.join(2, {.path = "/decisions"}, start);
  queue.join(3, {.path = "/status"}, start);
  queue.receive(messages::snapshot{}, start + 10ms);
  auto out = queue.advance(start + 10ms);
  CHECK(!out.wanted && out.order->requests.size() == 1);
  queue.receive(make_pages(*out.order));
  out = queue.advance(start + 11ms);
  CHECK(!out.wanted && out.responses.size() == 1);
  CHECK_EQUAL(queue.next_deadline(), start + 210ms);
  CHECK(queue.advance(start + 210ms).wanted->with_cluster);
  queue.receive(messages::snapshot{}, start + 211ms);
  CHECK_EQUAL(queue.advance(start + 211ms).order->requests.size(), 2);
}

TEST(callers are bounded and none waits for ever on a page that is stuck) {
  page_queue queue;
  queue.join(0, {.path = "/explain"}, start);
  CHECK(queue.advance(start).wanted);
  for (actors::request_id id = 1; id <= page_queue::most_callers; ++id)
    queue.join(id, {.path = "/explain"}, start + 1s);
  CHECK_EQUAL(queue.advance(start + 1s).responses.at(0).second.status, 429);
  CHECK_EQUAL(queue.advance(*queue.next_deadline()).responses.at(0).second.status, 503);
  CHECK_EQUAL(queue.advance(*queue.next_deadline()).responses.size(), page_queue::most_callers - 1);
  queue.receive(actors::pages_made{{{0, {}}}});
  CHECK(queue.advance(start + 1min).responses.empty());
  CHECK(!queue.next_deadline());
}

TEST(the log keeps the latest decisions and counts bindings by the second) {
  actors::decision_log log;
  const model::pod_ptr pod = a_pod{};
  for (int i = 0; i < 300; ++i)
    log.add({.pod = pod, .node = std::to_string(i)}, start + i * 500ms);
  log.add({pod, messages::decision_report::result::unschedulable}, start + 150s);
  messages::snapshot seen;
  log.add_to(seen, start + 152s);
  CHECK_EQUAL(seen.decisions.size(), 200);
  CHECK_EQUAL(std::pair(seen.decisions[1].report.node, seen.decisions[1].age), {"299", 2500ms});
  std::vector<std::uint32_t> wanted(118, 2);
  wanted.resize(120);
  CHECK_EQUAL(seen.bound_by_second, wanted);
}

TEST(the decisions of one pod are in order and say what was not kept) {
  using result = messages::decision_report::result;
  const model::pod_ptr web = a_pod{"web"};
  auto seen = std::make_shared<messages::snapshot>();
  seen->decisions = {{{a_pod{"web"}.with("metadata: {uid: next}"), result::error, "", "later"}, 1s},
                     {{a_pod{"web"}.in("other"), result::error}, 2s},
                     {{web, result::bound, "n1"}, 3s},
                     {{web, result::unschedulable, "", "earlier"}, 5s}};
  seen->kept = {{{.pod = "default/web", .uid = "web", .node = "n1", .feasible = 7, .total = 450}, 4s}};
  const auto made =
    make_pages(actors::page_order{seen, {{1, {.path = "/decisions", .query = {{"pod", "web"}}}}}});
  CHECK_EQUAL(
    made.responses.at(0).second.body,
    R"({"decisions":[{"pod":"default/web","result":"error","node":null,"message":"later","victims":[],)"
    R"("millisecondsAgo":1000},{"pod":"default/web","result":"bound","node":"n1","message":"","victims":[],)"
    R"("time":"1970-01-01T00:00:00Z","millisecondsAgo":4000,"wonBy":"score","feasibleNodes":7,"total":450,)"
    R"("scores":null,"runnerUp":null,"partial":true},{"pod":"default/web","result":"unschedulable",)"
    R"("node":null,"message":"earlier","victims":[],"millisecondsAgo":5000}]})"
    "\n");
  CHECK_CONTAINS(actors::decision_text(seen->kept[0].what), "7 nodes that fitted, with 450");
  CHECK_CONTAINS(actors::decision_text(seen->kept[0].what), "Only this part was kept");
}

TEST(markup escapes every string and no markup) {
  using explain::markup;
  CHECK_EQUAL(
    markup::of(R"(<a title="{}">{}{}</a>)", "\"'", markup::of("<b>{}</b>", std::string{"<&{}>\n"}), 1).html(),
    R"(<a title="&#34;&#39;"><b>&#60;&#38;{}&#62;\x0a</b>1</a>)");
}

} // namespace usher::test::pages_suite
