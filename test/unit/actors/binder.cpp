#include "usher/actors/binder/binder.hpp"

#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::binder_suite {
namespace {

using namespace std::chrono_literals;
using status = messages::binding_status;

model::write_result timed_out() {
  return {0, "timed out", true};
}

/// One pod's binding to n1, whose request has just been sent.
struct one_binding {
  one_binding() {
    const auto attempt = std::make_shared<const plugins::attempt>(plugins::attempt{.pod = a_pod{}});
    const auto profiles = profile_of();
    const plugins::binding chosen{
      .attempt = attempt, .node = "n1", .profile = {profiles, profiles->all.data()}};
    cycles.receive({.start = {std::make_shared<const plugins::binding>(chosen)}}, now);
    pass(0s);
  }

  actors::binder cycles;
  model::instant now;
  std::vector<messages::ticketed_write> sent;
  std::vector<status> news;

  void pass(model::duration span) {
    auto out = cycles.advance(now += span);
    sent.insert(sent.end(), out.writes.begin(), out.writes.end());
    for (const auto& update : out.news.updates)
      news.push_back(update.status);
  }

  void answer(model::write_result result) {
    cycles.receive(messages::writes_finished{{{sent.back().ticket, std::move(result)}}}, now);
    pass(0s);
  }

  void watch_shows(std::string node) {
    cycles.receive({.settled = {{"pod", std::move(node)}}}, now);
    pass(0s);
  }
};

} // namespace

TEST(a slow bind leaves the window and still ends with its answer) {
  one_binding slow;
  slow.cycles.receive(messages::writes_finished{.slow = {slow.sent.at(0).ticket}}, slow.now);
  slow.pass(20s);
  CHECK_EQUAL(slow.news, {status::waiting});
  slow.answer(timed_out());
  slow.pass(1s);
  slow.answer({201});
  CHECK_EQUAL(slow.news, {status::waiting, status::bound});
}

TEST(a definite answer ends a binding) {
  one_binding accepted;
  accepted.answer({201});
  CHECK_EQUAL(accepted.news, {status::bound});

  one_binding refused;
  refused.answer({403, "forbidden"});
  CHECK_EQUAL(refused.news, {status::failed});
}

TEST(a bind that may have committed is sent again and never given up) {
  one_binding unsure;
  for (int tries = 1; tries <= 50; ++tries) {
    CHECK_EQUAL(unsure.sent.size(), tries);
    CHECK_EQUAL(std::get<model::bind_pod>(unsure.sent.back().write).node, "n1");
    unsure.answer(timed_out());
    unsure.pass(10s);
  }
  CHECK_EQUAL(unsure.news, {status::waiting, status::unanswered});
  unsure.answer({201});
  CHECK_EQUAL(unsure.news.back(), status::bound);
}

TEST(a refusal ends a doubtful bind only once that has expired and the pod is seen unbound) {
  const std::vector<std::pair<model::write_result, status>> rows{
    {{200}, status::failed},
    {{409, "already assigned"}, status::unanswered},
    {timed_out(), status::unanswered}};
  for (const auto& [read, wanted] : rows) {
    one_binding unsure;
    unsure.answer(timed_out());
    for (unsure.pass(10s); unsure.now < model::instant{} + actors::request_lifetime; unsure.pass(10s)) {
      CHECK(std::holds_alternative<model::bind_pod>(unsure.sent.back().write));
      unsure.answer({403, "denied"});
    }
    CHECK(std::holds_alternative<model::confirm_unbound>(unsure.sent.back().write));
    unsure.answer(read);
    CHECK_EQUAL(unsure.news.back(), wanted);
  }
}

TEST(after already assigned only the watch decides) {
  const std::vector<std::pair<std::string, status>> rows{
    {"n1", status::bound}, {"n2", status::failed}, {"", status::failed}};
  for (const auto& [node, wanted] : rows) {
    one_binding second;
    second.answer({409, R"(pod pod is already assigned to node "n1")"});
    second.pass(1h);
    CHECK_EQUAL(second.sent.size(), 1);
    second.watch_shows(node);
    CHECK_EQUAL(second.news, {status::waiting, wanted});
  }
}

TEST(the watch may be faster than the answer) {
  one_binding overtaken;
  overtaken.watch_shows("n1");
  overtaken.answer(timed_out());
  CHECK_EQUAL(overtaken.news, {status::bound});
  CHECK(!overtaken.cycles.next_deadline());
}

TEST(only a large gang sends its Bindings a few at a time) {
  const auto profiles = profile_of();
  for (const auto& [size, sent] : {std::pair{16, 32}, std::pair{17, 16}}) {
    messages::binder_orders orders;
    for (int i = 0; i < 2 * size; ++i) {
      if (i % size == 0)
        orders.gangs.push_back({{}, static_cast<std::size_t>(size)});
      const auto& name = orders.gangs.back().members.emplace_back(std::to_string(i));
      orders.start.push_back(std::make_shared<const plugins::binding>(plugins::binding{
        .attempt = std::make_shared<const plugins::attempt>(plugins::attempt{.pod = a_pod{name}}),
        .node = "n1",
        .profile = {profiles, profiles->all.data()}}));
    }
    actors::binder cycles;
    cycles.receive(orders, {});
    CHECK_EQUAL(std::ssize(cycles.advance({}).writes), sent);
  }
}

TEST(the members of a gang are bound in their order once enough are ready or else fail together) {
  const auto profiles = profile_with({{.pre_bind = [](const plugins::placement& where) {
    return plugins::step{.wait = where.pod->name == "last" ? 1min : 0min};
  }}});
  const strings members{"b", "last", "a"};
  for (const bool is_allowed : {true, false}) {
    messages::binder_orders orders{.gangs = {{members, 3}}};
    for (const auto& name : members)
      orders.start.push_back(std::make_shared<const plugins::binding>(plugins::binding{
        .attempt = std::make_shared<const plugins::attempt>(plugins::attempt{.pod = a_pod{name}}),
        .node = "n1",
        .profile = {profiles, profiles->all.data()}}));
    actors::binder cycles;
    cycles.receive(orders, {});
    CHECK(cycles.advance({}).writes.empty());

    const auto answer = is_allowed ? plugins::verdict{} : plugins::verdict::error("no");
    cycles.receive({.signals = {{"last", "Scripted", answer}}}, {});
    const auto out = cycles.advance({});
    strings sent;
    strings failed;
    for (const auto& each : out.writes)
      sent.push_back(std::get<model::bind_pod>(each.write).pod->name);
    for (const auto& each : out.news.updates)
      if (each.status == status::failed)
        failed.push_back(each.binding->pod().name);
    CHECK_EQUAL(sent, is_allowed ? members : strings{});
    CHECK_EQUAL(failed, is_allowed ? strings{} : strings{"last", "b", "a"});
    cycles.wind_down();
    CHECK_EQUAL(cycles.has_wound_down(), !is_allowed);
  }
}

} // namespace usher::test::binder_suite
