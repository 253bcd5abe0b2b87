#include "usher/apiclient/dispatcher.hpp"

#include "usher/support/test.hpp"

namespace usher::test {
namespace {

using namespace apiclient;
using namespace std::chrono_literals;

response answer(int status, std::optional<std::chrono::seconds> retry_after = {}) {
  return {.status = status, .retry_after = retry_after, .finished = true, .sent = true};
}

struct desk {
  explicit desk(rate_limit limit = {}) : requests(limit) {}

  dispatcher requests;
  model::instant now = model::instant{} + 1h;
  std::vector<model::write_result> results;

  void submit(int count, lane priority = lane::urgent) {
    for (int i = 0; i < count; ++i)
      requests.submit(
        {{}, priority, [this](auto result, const auto&) { results.push_back(std::move(result)); }});
  }

  void submit(std::string path, std::optional<int> priority) {
    requests.submit({{.path = std::move(path)}, lane::urgent, [](const auto&, const auto&) {}, priority});
  }

  std::vector<job> send() {
    std::vector<job> sent;
    while (auto work = requests.next(now))
      sent.push_back(std::move(*work));
    return sent;
  }

  strings send_paths() {
    strings paths;
    for (const auto& work : send())
      paths.push_back(work.request.path);
    return paths;
  }

  /// Sends all that may go, and answers it after `latency`. Returns how many that were.
  std::size_t round(const response& reply, model::duration latency = {}) {
    auto sent = send();
    now += latency;
    for (auto& work : sent)
      requests.finish(std::move(work), reply, now);
    return sent.size();
  }
};

} // namespace

TEST(a burst goes at once and the rest at qps) {
  desk limited{{.qps = 10, .burst = 5}};
  const auto start = limited.now;
  limited.submit(25);
  CHECK_EQUAL(limited.round(answer(201)), 5);
  while (const auto due = limited.requests.wake_at()) {
    CHECK_EQUAL(*due - limited.now, 100ms);
    limited.now = *due;
    CHECK_EQUAL(limited.round(answer(201)), 1);
  }
  CHECK_EQUAL(limited.now - start, 2s);

  limited.now += 1h; // A long rest earns no more than the burst.
  limited.submit(25);
  CHECK_EQUAL(limited.round(answer(201)), 5);
}

TEST(Events have a rate limit of their own) {
  desk limited{{.qps = 1, .burst = 2}};
  limited.submit(5, lane::events);
  CHECK_EQUAL(limited.round(answer(201)), 2);
  limited.submit(5);
  CHECK_EQUAL(limited.round(answer(201)), 2);
}

TEST(Events yield to bindings but are not starved) {
  desk busy;
  busy.submit(100, lane::events);
  busy.submit(100);
  const auto sent = busy.send();
  CHECK_EQUAL(std::ranges::count(sent, lane::urgent, &job::lane), concurrency_limit::initial);
  CHECK_EQUAL(std::ranges::count(sent, lane::events, &job::lane), 1);
}

TEST(a bind goes ahead of those of less important pods and other writes keep their places) {
  desk busy;
  const std::vector<std::pair<std::string, std::optional<int>>> arrivals{
    {"condition", {}}, {"low", -5}, {"eviction", {}}, {"plain", 0}, {"high", 9}, {"second plain", 0}};
  for (const auto& [name, priority] : arrivals)
    busy.submit(name, priority);
  CHECK_EQUAL(busy.send_paths(), {"condition", "high", "eviction", "plain", "second plain", "low"});
}

TEST(a repeated bind goes ahead of its equals only) {
  desk busy;
  busy.submit("repeated", 0);
  busy.round(answer(429, 1s));
  busy.submit("equal", 0);
  busy.submit("high", 9);
  busy.now += 1s;
  CHECK_EQUAL(busy.send_paths(), {"high", "repeated", "equal"});
}

TEST(a bind does not wait out a burst of more important pods) {
  desk busy;
  busy.submit("low", 0);
  for (int i = 0; i < 1'000; ++i)
    busy.submit("high", 9);
  std::size_t sent_before = 0;
  for (auto work = busy.requests.next(busy.now); work && work->request.path != "low"; ++sent_before) {
    busy.requests.finish(std::move(*work), answer(201), busy.now);
    work = busy.requests.next(busy.now);
  }
  CHECK_EQUAL(sent_before, dispatcher::max_overtakers);
}

TEST(with no qps concurrency grows until the server refuses) {
  desk open;
  open.submit(10'000);
  for (const std::size_t wanted : {8, 16, 32, 64, 64})
    CHECK_EQUAL(open.round(answer(201), 5ms), wanted);

  open.round(answer(429), 5ms); // However many refusals one round brings, they count once.
  CHECK_EQUAL(open.round(answer(429), 5ms), 32);
  CHECK_EQUAL(open.round(answer(201), 5ms), 16);
  for (int calm = 0; calm < 10; ++calm)
    open.round(answer(201), 5ms);
  CHECK_EQUAL(open.requests.concurrency(), 26);
}

TEST(with no qps concurrency shrinks while answers are slow) {
  desk open;
  open.submit(10'000);
  for (int fast = 0; fast < 4; ++fast)
    open.round(answer(201), 5ms);
  for (const std::size_t wanted : {64, 51, 40, 32})
    CHECK_EQUAL(open.round(answer(201), 1s), wanted);
  for (int slow = 0; slow < 20; ++slow)
    CHECK(open.round(answer(201), 1s) >= 1);
}

TEST(a 429 is repeated after its Retry After) {
  desk open;
  open.submit(1);
  open.round(answer(429, 3s));
  CHECK(open.results.empty());
  CHECK_EQUAL(open.requests.wake_at(), open.now + 3s);
  open.now += 2999ms;
  CHECK_EQUAL(open.round(answer(201)), 0);
  open.now += 1ms;
  CHECK_EQUAL(open.round(answer(201)), 1);
  CHECK(open.results.at(0).succeeded());
}

TEST(a failure says whether the write may have been applied) {
  struct row {
    std::string name;
    response first, later;
    std::size_t tries;
    bool unknown;
  };
  const response unreachable{.finished = true, .error = "refused"};
  const response cut_off{.finished = true, .error = "timed out", .sent = true};
  const std::vector<row> rows{
    {"a refusal", answer(403), {}, 1, false},
    {"a server error", answer(500), {}, 1, true},
    {"a webhook that is down",
     {.status = 500,
      .body = R"({"message": "Internal error occurred: failed calling webhook \"a\""})",
      .sent = true},
     {},
     1,
     false},
    {"no answer", cut_off, {}, 1, true},
    {"429 for ever", answer(429), answer(429), dispatcher::max_tries, false},
    {"never sent", unreachable, unreachable, dispatcher::max_tries, false},
    {"a refusal after a time-out in the server", answer(504, 1s), answer(403), 2, true},
  };
  for (const auto& [name, first, later, tries, unknown] : rows) {
    const story told{name};
    desk open;
    open.submit(1);
    auto sent = open.round(first);
    while (const auto due = open.requests.wake_at()) {
      open.now = *due;
      sent += open.round(later);
    }
    CHECK_EQUAL(sent, tries);
    CHECK_EQUAL(open.results.size(), 1);
    CHECK_EQUAL(open.results.at(0).unknown, unknown);
  }
}

TEST(answers lie unread only while many requests are in flight) {
  desk open;
  open.submit(10'000);
  for (int i = 0; i < 10; ++i)
    open.round(answer(201), 12ms);
  CHECK_EQUAL(open.requests.nap(), 0s);
  auto sent = open.send();
  CHECK(open.requests.nap() > 1ms && open.requests.nap() <= 2ms);

  open.now += 1min;
  for (; sent.size() > 8; sent.pop_back())
    open.requests.finish(std::move(sent.back()), answer(201), open.now);
  CHECK_EQUAL(open.requests.nap(), 10ms);
  open.requests.finish(std::move(sent.back()), answer(201), open.now);
  CHECK_EQUAL(open.requests.nap(), 0s);
}

TEST(an express request waits for nothing and is not repeated) {
  desk busy{{1, 1}};
  busy.submit(100);
  busy.send();
  busy.submit(20, lane::express);
  CHECK_EQUAL(busy.round(answer(429)), 20);
  CHECK_EQUAL(busy.results.size(), 20);
  CHECK_EQUAL(busy.requests.concurrency(), concurrency_limit::initial);
}

TEST(a write that is withheld is not repeated and keeps the doubt of an earlier try) {
  desk fenced;
  fenced.submit(1);
  fenced.round(answer(503, 0s));
  fenced.round({.withheld = true});
  const auto& result = fenced.results.at(0);
  CHECK(result.withheld && result.unknown && !result.transient());
}

} // namespace usher::test
