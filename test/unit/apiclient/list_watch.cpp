#include "usher/apiclient/watch/list_watch.hpp"

#include "usher/test/support/test.hpp"

#include <fmt/format.h>

namespace usher::test::list_watch_suite {
namespace {

using namespace std::chrono_literals;

std::string object(std::string_view name, std::string_view version = "1") {
  return fmt::format(R"({{"metadata":{{"name":"{}","resourceVersion":"{}"}}}})", name, version);
}

std::string list(std::string_view items, std::string_view next_page = {}) {
  return fmt::format(R"({{"metadata":{{"resourceVersion":"10","continue":"{}"}},"items":[{}]}})", next_page,
                     items);
}

std::string event(std::string_view type, std::string_view subject) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, subject);
}

// NOLINTBEGIN(bugprone-throwing-static-initialization): only if memory has run out.
const apiclient::collection plain{.path = "/pods", .field_selector = "a!=b"};
const apiclient::collection probed{.path = "/pods", .probe = "/probe", .is_vital = true};
const apiclient::collection optional{.path = "/apis/group/v1/things", .is_optional = true, .may_lag = true};
const apiclient::collection add_on{.path = "/apis/group/v1/things", .add_on = "/apis/group/v1/things"};
const apiclient::collection streamed{.path = "/pods", .streams_lists = true};
const apiclient::collection awaited{.path = "/pods", .probe = "/probe", .can_wait_for_watch = true};

using reply = std::pair<int, std::string>;
/// Answers by the path of a request.
using server = std::function<reply(const std::string&)>;

const reply not_found{404, "404 page not found\n"};
const reply forbidden{403, R"({"kind":"Status","code":403})"};
// NOLINTEND(bugprone-throwing-static-initialization)

/// A sound API server, which answers a list of things with `things`.
server api_server(const reply& things, bool has_group) {
  return [=](const std::string& path) -> reply {
    if (path == "/apis")
      return {200, fmt::format(
                     R"({{"kind":"APIGroupList","groups":[{{"versions":[{{"groupVersion":"{}/v1"}}]}}]}})",
                     has_group ? "group" : "apps")};
    if (path == "/apis/group/v1")
      return has_group
               ? reply{200, fmt::format(R"({{"kind":"APIResourceList","resources":[{{"name":"{}"}}]}})",
                                        things == not_found ? "others" : "things")}
               : not_found;
    return path.ends_with("/things") ? things : reply{200, list("")};
  };
}

server always(const reply& answer) {
  return [=](const std::string&) { return answer; };
}

class session final : public apiclient::object_listener {
public:
  explicit session(const apiclient::collection& source = plain) : source_{source, {}, 1} {}

  std::string target() { return (request = source_.next_request(now)).target; }
  void start_afresh() { source_.start_afresh(apiclient::freshness::consistent); }
  void catch_up(std::string version) { source_.catch_up(std::move(version), *this); }
  bool lags() const { return source_.lags(); }
  model::duration age() const { return now - source_.current_at(); }

  /// Talks to `other_side` for so long. Returns what it has heard, with repeats left out.
  std::string run(const server& other_side, model::duration span) {
    heard.clear();
    for (const auto end = now + span; now < end; ++requests) {
      const auto asked = target();
      const auto [status, body] = other_side(asked.substr(0, asked.find('?')));
      const bool is_watching = request.is_watch && status == 200;
      now += is_watching ? 1s : 1ms;
      now += serve(is_watching ? "" : body, {.status = status});
    }
    auto text = fmt::format("{}", fmt::join(heard, ""));
    for (const std::string_view once : {"~", "[x]"})
      for (std::size_t at = 0; (at = text.find(fmt::format("{0}{0}", once))) != text.npos;)
        text.erase(at, once.size());
    return text;
  }

  /// The server sends a whole answer, a byte at a time. Returns the delay before the next exchange.
  model::duration serve(std::string_view body, apiclient::response head = {.status = 200}) {
    const auto error = std::exchange(head.error, {});
    for (const char c : body) {
      head.body = c;
      if (const auto delay = source_.consume(head, *this, now))
        return *delay;
    }
    return source_
      .consume({.status = head.status,
                .retry_after = head.retry_after,
                .finished = true,
                .error = error,
                .sent = head.sent,
                .withheld = head.withheld,
                .timed_out = head.timed_out,
                .is_protobuf = head.is_protobuf},
               *this, now)
      .value();
  }

  /// Gets as far as a watch from version 10.
  void start_watching() {
    target();
    serve(list(""));
    target();
    heard.clear();
  }

  model::instant now = model::instant{} + 1h;
  strings heard;
  apiclient::stream_request request;
  int requests = 0;

private:
  void list_started() override { heard.emplace_back("["); }
  void list_finished() override { heard.emplace_back("]"); }
  void stored(const model::field& item) override { heard.push_back('+' + item["metadata"]["name"].string()); }
  void deleted(const model::field& item) override {
    heard.push_back('-' + item["metadata"]["name"].string());
  }
  void unserved() override { heard.emplace_back("x"); }
  void list_postponed() override { heard.emplace_back("~"); }
  void garbled(std::string_view /*problem*/) override { heard.emplace_back("?"); }

  apiclient::list_watch source_;
};

} // namespace

TEST(a list is read page by page and then watched from its version) {
  session pods;
  CHECK_EQUAL(pods.target(), "/pods?fieldSelector=a%21%3Db&resourceVersion=0&limit=500");
  CHECK_EQUAL(pods.serve(list(object("a") + ',' + object("b"), "p/2")), 0s);
  CHECK_EQUAL(pods.target(), "/pods?fieldSelector=a%21%3Db&continue=p%2F2&limit=2000");
  CHECK_EQUAL(pods.serve(list(object("c"))), 0s);
  CHECK_EQUAL(pods.heard, {"[", "+a", "+b", "+c", "]"});
  CHECK_CONTAINS(pods.target(), "resourceVersion=10&watch=true&allowWatchBookmarks=true&timeoutSeconds=");
}

TEST(a watch resumes from the last event or bookmark) {
  session pods;
  pods.start_watching();
  CHECK_EQUAL(pods.serve(event("ADDED", object("a", "11")) + event("DELETED", object("a", "12")) +
                         event("BOOKMARK", object("", "20"))),
              0s);
  CHECK_EQUAL(pods.heard, {"+a", "-a"});
  CHECK_CONTAINS(pods.target(), "resourceVersion=20&watch=true");

  pods.serve(event("MODIFIED", object("b", "21")) + R"({"type":"MODI)", {.status = 200, .error = "reset"});
  CHECK_EQUAL(pods.heard, {"+a", "-a", "+b"});
  CHECK_CONTAINS(pods.target(), "resourceVersion=21&watch=true");
}

TEST(a list is streamed where the server can) {
  session pods{streamed};
  CHECK_EQUAL(pods.target(), "/pods?resourceVersion=0&resourceVersionMatch=NotOlderThan&watch=true&"
                             "sendInitialEvents=true&allowWatchBookmarks=true&timeoutSeconds=600");
  const auto* end =
    R"({"metadata":{"resourceVersion":"10","annotations":{"k8s.io/initial-events-end":"true"}}})";
  CHECK_EQUAL(pods.serve(event("ADDED", object("a", "9")) + event("ADDED", object("b", "3")) +
                         event("BOOKMARK", end) + event("ADDED", object("later", "11"))),
              0s);
  CHECK_EQUAL(pods.heard, {"[", "+a", "+b", "]"});
  CHECK(pods.target().starts_with("/pods?resourceVersion=10&watch=true&allow"));
  pods.serve(event("ERROR", R"({"code":410})"));
  CHECK_CONTAINS(pods.target(),
                 "resourceVersion=10&resourceVersionMatch=NotOlderThan&watch=true&sendInitialEvents");
}

TEST(a stream that fails is followed by a plain list at once) {
  struct row {
    std::string name;
    int status;
    std::string body, list;
    bool is_tried_again;
  };
  const auto first = event("ADDED", object("a"));
  const std::string cached = "/pods?resourceVersion=0&limit=500", consistent = "/pods?limit=500";
  for (const auto& [name, status, body, next, is_tried_again] :
       std::vector<row>{{"the feature is off", 422, "", cached, false},
                        {"etcd is too old", 200, event("ERROR", R"({"code":500})"), cached, false},
                        {"it is taken for a plain watch", 200, first + event("MODIFIED", object("a", "2")),
                         consistent, false},
                        {"it breaks off", 200, first, consistent, true},
                        {"it is forbidden", 403, "", cached, true}}) {
    const story told{name};
    session pods{streamed};
    pods.target();
    CHECK_EQUAL(pods.serve(body, {.status = status}), 0s);
    CHECK_EQUAL(std::ranges::count(pods.heard, "]"), 0);
    CHECK_EQUAL(pods.target(), next);
    pods.serve(list(""));
    pods.start_afresh();
    CHECK_EQUAL(pods.target().find("sendInitialEvents") != std::string::npos, is_tried_again);
  }
}

TEST(a watch in protobuf has frames and a Status) {
  const auto frame = [](const std::string& type, const char* kind, const std::string& json) {
    model::json_parser parser;
    const auto message = to_protobuf(parser.parse(json), model::shape_named(kind));
    const auto whole = model::protobuf_envelope{"v1", kind, message}.to_bytes();
    const auto field = [](char tag, const std::string& bytes) {
      return std::string{tag, static_cast<char>(bytes.size())} + bytes;
    };
    const auto bytes = field('\x0A', type) + field('\x12', field('\x0A', whole));
    return std::string{0, 0, 0, static_cast<char>(bytes.size())} + bytes;
  };
  session pods{{.path = "/pods", .protobuf = &model::shape_named("Pod")}};
  pods.start_watching();
  CHECK_EQUAL(pods.request.accept, apiclient::protobuf_or_json);
  CHECK_EQUAL(pods.serve(frame("ADDED", "Pod", object("a", "11")) +
                           frame("DELETED", "Pod", object("a", "12")) +
                           frame("ERROR", "Status", R"({"code":429,"details":{"retryAfterSeconds":7}})"),
                         {.status = 200, .is_protobuf = true}),
              7s);
  CHECK_EQUAL(pods.heard, {"+a", "-a"});
  CHECK_CONTAINS(pods.target(), "resourceVersion=12&watch=true");
}

TEST(a large first list comes from the cache and lags until the watch has passed a consistent read) {
  for (const int rest : {499, 500}) {
    session pods{awaited};
    pods.start_afresh();
    CHECK_EQUAL(pods.target(), "/pods?limit=1");
    pods.serve(fmt::format(R"({{"metadata":{{"resourceVersion":"20","remainingItemCount":{}}}}})", rest));
    CHECK_EQUAL(pods.target(), rest == 500 ? "/pods?resourceVersion=0&limit=500" : "/pods?limit=500");
    pods.serve(list(object("a")));
    for (const auto* version : {"19", "20"}) {
      CHECK_EQUAL(pods.lags(), rest == 500);
      pods.target();
      pods.serve(event("MODIFIED", object("a", version)));
    }
    CHECK(!pods.lags());
  }
}

TEST(a successor catches up without a list) {
  struct row {
    std::string name, handover;
    std::optional<reply> probe;
    std::string next;
    bool lags;
  };
  const auto at = [](const char* version) { return reply{200, object("", version)}; };
  const std::string watch = "/pods?resourceVersion=10&watch=true", relist = "/pods?limit=500";
  for (const auto& [name, handover, probe, next, lags] :
       std::vector<row>{{"it has come as far as the handover", "9", {}, watch, false},
                        {"it has not", "100", {}, watch, true},
                        {"nothing has happened", "", at("10"), watch, false},
                        {"something has", "", at("11"), watch, true},
                        {"etcd was restored", "", at("9"), relist, false},
                        {"the probe fails", "", reply{500, ""}, relist, false}}) {
    const story told{name};
    session pods{awaited};
    pods.start_watching();
    pods.catch_up(handover);
    if (probe) {
      CHECK_EQUAL(pods.target(), "/probe");
      CHECK_EQUAL(pods.heard, {});
      pods.serve(probe->second, {.status = probe->first});
    }
    CHECK(pods.target().starts_with(next));
    CHECK_EQUAL(pods.heard, next == watch ? strings{"~"} : strings{});
    CHECK_EQUAL(pods.lags(), lags);
    pods.start_afresh();
    CHECK_EQUAL(pods.lags(), lags);
    pods.target();
    pods.serve(list(""));
    CHECK(!pods.lags());
  }
}

TEST(what cannot wait for its watch is listed again unless it has come as far as the handover) {
  for (const std::string handover : {"", "10", "11"}) {
    session claims{probed};
    claims.start_watching();
    claims.catch_up(handover);
    CHECK_EQUAL(claims.target() == "/pods?limit=500", handover != "10");
  }
}

TEST(a refusal is believed only once it is confirmed) {
  struct row {
    std::string name;
    server other_side;
    std::string for_optional, for_add_on; ///< `[x]` is an empty list, and `~` one that is postponed.
  };
  const auto but_for_pods = [](const reply& answer) -> server {
    return [=](const std::string& path) { return path.ends_with("/pods") ? reply{200, list("")} : answer; };
  };
  const reply status_404{404, R"({"kind":"Status","code":404})"};
  const auto sound = api_server({200, list(object("a"))}, true);
  for (const auto& [name, other_side, for_optional, for_add_on] : std::vector<row>{
         {"the API is off", api_server(not_found, false), "[x]", "[x]"},
         {"the API is off, and so not in the roles", api_server(forbidden, false), "[x]", "[x]"},
         {"the group has other resources", api_server(not_found, true), "[x]", "[x]"},
         {"it is forbidden for good", api_server(forbidden, true), "", "~[x]"},
         {"a server with no discovery", but_for_pods(status_404), "[x]", "~[x]"},
         {"a server that is starting", always(forbidden), "", "~"},
         {"a gateway with no route", always(not_found), "", "~"},
         {"a gateway that writes a Status", always(status_404), "", "~"},
         {"a gateway with a route for the pods alone", but_for_pods(not_found), "", "~"},
         {"a gateway with a page of its own", always({200, "<html>"}), "[", "[~"},
         {"a group that is yet to be served",
          [&](const auto& path) { return path == "/apis" ? sound(path) : not_found; }, "", "~"}}) {
    for (const auto& [source, wanted] : {std::pair{optional, for_optional}, {add_on, for_add_on}}) {
      const story told{name + (source.add_on.empty() ? ", optional" : ", add-on")};
      session things{source};
      const auto heard = things.run(other_side, 30s);
      CHECK_EQUAL(wanted.starts_with('[') && wanted != "[x]" ? heard.substr(0, wanted.size()) : heard,
                  wanted);
      CHECK(heard.ends_with(']') == wanted.ends_with(']'));
      CHECK_CONTAINS(things.run(sound, 20s), "[+a]");
    }
  }
}

TEST(a poll lists again and again with no version and no watch) {
  session talk{{.path = "/things", .poll_interval = 30s}};
  for (const auto* name : {"a", "b", "c"}) {
    CHECK_EQUAL(talk.target(), "/things?limit=500");
    CHECK_EQUAL(
      talk.serve(fmt::format(R"({{"metadata":{{}},"items":[{{"metadata":{{"name":"{}"}}}}]}})", name)), 30s);
    CHECK_EQUAL(std::exchange(talk.heard, {}), {"[", std::string{"+"} + name, "]"});
  }
  talk.target();
  CHECK(talk.serve("", {.status = 503}) >= 30s);
  CHECK_EQUAL(talk.heard, {}); // What is known stands.
}

TEST(an optional poll holds nothing up and is read once it appears) {
  auto polled = add_on;
  polled.poll_interval = 10s;
  const reply unavailable{503, "service unavailable"};
  for (const auto& [name, failing] :
       std::vector<std::pair<const char*, server>>{{"absent", api_server(not_found, false)},
                                                   {"forbidden", api_server(forbidden, true)},
                                                   {"its list fails", api_server(unavailable, true)},
                                                   {"its discovery fails", always(unavailable)}}) {
    const story told{name};
    session talk{polled};
    const auto heard = talk.run(failing, 100ms);
    CHECK(heard == "~" || heard == "[x]");
    talk.run(failing, 5min);
    CHECK_CONTAINS(talk.run(api_server({200, R"({"items":[{"metadata":{"name":"a"}}]})"}, true), 25s),
                   "[+a][+a]");
  }
}

TEST(what has been listed stands unless an addon is shown to be gone) {
  const auto sound = api_server({200, list(object("a"))}, true);
  for (const auto& source : {optional, add_on}) {
    for (const auto& trouble : {always(not_found), always(forbidden), api_server(forbidden, true)}) {
      session things{source};
      things.run(sound, 5s);
      CHECK_EQUAL(things.run(trouble, 30s), "~");
      CHECK_EQUAL(things.run(sound, 1s), "[+a]");
    }
    session things{source};
    things.run(sound, 5s);
    CHECK_EQUAL(things.run(api_server(not_found, false), 30s), source.add_on.empty() ? "~" : "[x]");
  }
}

TEST(an addon that is absent costs one request every five seconds) {
  session things{add_on};
  things.run(api_server(forbidden, false), 1min);
  CHECK_EQUAL(things.requests, 13);
}

TEST(a scheduler waits for a second list only of what schedulers write) {
  for (const auto& source : {plain, optional}) {
    session things{source};
    things.start_watching();
    things.start_afresh();
    CHECK_EQUAL(things.run(always({500, ""}), 10s), source.may_lag ? "~" : "");
  }
}

TEST(one garbled item or event stops nothing) {
  session pods;
  pods.target();
  pods.serve(list(R"({"a":tru},)" + object("a")));
  pods.target();
  pods.serve("{oops\n" + event("ADDED", object("b")));
  CHECK_EQUAL(pods.heard, {"[", "?", "+a", "]", "?", "+b"});
}

TEST(a client cannot hide an object with what the server stores verbatim) {
  const auto deep = std::string(500, '[') + R"("]\"[")" + std::string(500, ']');
  for (const auto& part : {R"("any":)" + deep, std::string{R"("fieldsV1":{"f:\ud800":1e99999999999})"}}) {
    const auto odd = fmt::format(R"({{"metadata":{{"managedFields":[{{{}}}],"name":"a"}}}})", part);
    session pods;
    pods.target();
    pods.serve(list(odd));
    pods.target();
    pods.serve(event("DELETED", odd));
    CHECK_EQUAL(pods.heard, {"[", "+a", "]", "-a"});
  }
}

TEST(a 410 leads at once to a list that is no older than what was seen) {
  session pods;
  pods.start_watching();
  const auto expired = event("ERROR", R"({"code":410,"message":"too old"})");
  CHECK_EQUAL(pods.serve(expired), 0s);
  CHECK_EQUAL(pods.target(),
              "/pods?fieldSelector=a%21%3Db&resourceVersion=10&resourceVersionMatch=NotOlderThan&limit=500");
  CHECK_EQUAL(pods.serve("", {.status = 410}), 0s);
  CHECK_EQUAL(pods.target(), "/pods?fieldSelector=a%21%3Db&limit=500");
  model::duration delay{};
  for (int again = 0; again < 8; ++again) { // But lists do not follow each other without end.
    pods.serve(list(""));
    pods.target();
    delay = pods.serve(expired);
    pods.target();
  }
  CHECK(delay >= 15s);
}

TEST(a page that outlasts the time out of the server is asked for in smaller parts) {
  const auto page = list(object("a"), "next");
  for (const auto& [status, body] : {reply{504, ""}, reply{200, page.substr(0, page.size() - 2)}}) {
    session pods;
    pods.target();
    CHECK(pods.serve(body, {.status = status}) < 1s);
    CHECK_EQUAL(pods.target(), "/pods?fieldSelector=a%21%3Db&limit=125"); // A cache would ignore the limit.
    pods.serve(page);
    CHECK_CONTAINS(pods.target(), "continue=next&limit=157");
    pods.heard.clear();
    pods.serve(body, {.status = status});
    CHECK_CONTAINS(pods.target(), "continue=next&limit=39");
    pods.serve(list(object("b")));
    CHECK_EQUAL(pods.heard, {"+b", "]"});
  }
}

TEST(pages grow only while they are small and quick) {
  for (const auto& [bytes, taken, wanted] :
       std::vector<std::tuple<std::size_t, model::duration, std::size_t>>{
         {1 << 20, 10ms, 2000}, {100 << 20, 1s, 79}, {1 << 20, 20s, 124}}) {
    apiclient::page_size size;
    size.arrived(bytes, taken);
    CHECK_EQUAL(size.current(), wanted);
  }
}

TEST(a list that has expired starts again and makes progress only once it gets further) {
  session pods;
  for (const int round : {0, 1}) {
    CHECK(pods.target().find("continue") == std::string::npos);
    pods.now += 10s;
    pods.serve(list(object("a"), "next"));
    CHECK_EQUAL(pods.age(), round * 10s);
    pods.target();
    pods.serve("", {.status = 410});
  }
}

TEST(a 429 is waited out and the watch resumed) {
  session pods;
  pods.start_watching();
  CHECK_EQUAL(pods.serve("", {.status = 429, .retry_after = 20s}), 20s);
  CHECK_CONTAINS(pods.target(), "resourceVersion=10&watch=true");
}

TEST(a watch that worked is resumed at once however often it is cut) {
  session pods;
  pods.start_watching();
  for (int cut = 0; cut < 100; ++cut) {
    pods.now += 2s;
    CHECK_EQUAL(pods.serve("", {.status = 200, .error = "it has closed the connection"}), 0s);
    CHECK_CONTAINS(pods.target(), "resourceVersion=10&watch=true");
  }
  CHECK(pods.serve("") > 0s); // One that ends at once has failed.
}

TEST(after an outage of any length the pods are watched again within a second or so) {
  session pods{probed};
  pods.start_watching();
  for (int failure = 0; failure < 1'000; ++failure) {
    const auto delay = pods.serve("", {.error = "refused"});
    CHECK(delay >= 100ms && delay <= 1200ms);
    pods.now += delay;
    CHECK_CONTAINS(pods.target(), "resourceVersion=10&watch=true");
  }
}

TEST(a quiet watch is current only as far as a probe or an event shows) {
  session pods{probed};
  pods.start_watching();
  const auto stay_quiet = [&](model::duration span, const apiclient::response& ending = {.status = 200}) {
    pods.now += span;
    pods.serve(event("BOOKMARK", object("", "10")), ending);
    return pods.target();
  };
  CHECK_EQUAL(stay_quiet(20s), "/probe");
  pods.serve(list(""));
  CHECK_EQUAL(pods.age(), 0s);
  pods.target();

  CHECK_EQUAL(stay_quiet(20s), "/probe");
  CHECK_EQUAL(pods.serve("", {.error = "timed out"}), 0s);
  CHECK_CONTAINS(pods.target(), "watch=true&allowWatchBookmarks=true&timeoutSeconds=2");
  CHECK_EQUAL(pods.age(), 20s);
  // A probe would show nothing of a watch that does not end when it should.
  CHECK_CONTAINS(stay_quiet(10s, {.status = 200, .error = "timed out", .timed_out = true}), "watch=true");

  pods.serve(event("ADDED", object("a", "11")));
  CHECK_EQUAL(pods.age(), 0s);
  CHECK_CONTAINS(pods.target(), "watch=true");
}

TEST(a watch that the client has cut itself is no ground for a probe) {
  session pods{probed};
  pods.start_watching();
  pods.now += 26s;
  pods.serve("", {.status = 200, .withheld = true});
  CHECK_CONTAINS(pods.target(), "timeoutSeconds=2");
  pods.now += 2s;
  pods.serve("");
  CHECK_EQUAL(pods.target(), "/probe");
}

TEST(a probe that finds an earlier version leads to a consistent list) {
  session pods{probed};
  pods.start_watching();
  pods.serve(event("BOOKMARK", object("", "99")));
  pods.now += 20s;
  CHECK_EQUAL(pods.target(), "/probe");
  pods.serve(list(""));
  CHECK_EQUAL(pods.target(), "/pods?limit=500");
}

TEST(a consistent list that hangs is tried again where a probe is answered) {
  session pods{probed};
  pods.start_afresh();
  const apiclient::response silence{.error = "timed out", .sent = true, .timed_out = true};
  pods.target();
  CHECK_EQUAL(pods.request.silence_limit, 10s);
  pods.serve("", silence);
  CHECK_EQUAL(pods.target(), "/probe");
  pods.serve("", silence);
  CHECK_EQUAL(pods.target(), "/probe");
  pods.serve(list(""));
  CHECK_EQUAL(pods.target(), "/pods?limit=500");
  CHECK_EQUAL(pods.request.silence_limit, 70s);
}

TEST(a fresh start names no version however often its list fails) {
  session pods{probed};
  pods.start_afresh();
  for (const int status : {0, 403, 404, 410, 429, 500, 503, 504}) {
    CHECK(pods.target().starts_with("/pods?limit="));
    pods.serve("", {.status = status});
  }
}

} // namespace usher::test::list_watch_suite
