#include "usher/apiclient/client.hpp"

#include "usher/test/support/loopback_listener.hpp"
#include "usher/test/support/test.hpp"

#include <csignal>
#include <future>

namespace usher::test::client_suite {
namespace {

using namespace std::chrono_literals;
using apiclient::lane;

constexpr auto created = "HTTP/1.1 201 Created\r\nContent-Length: 0\r\n\r\n";

std::future<model::write_result> post(apiclient::client& client, lane way = lane::urgent,
                                      model::duration limit = apiclient::full_write_time,
                                      std::string body = {}) {
  const auto promise = std::make_shared<std::promise<model::write_result>>();
  client.send({.request = {.method = "POST", .path = "/it", .body = std::move(body)},
               .lane = way,
               .on_result = [promise](auto result, const auto&) { promise->set_value(std::move(result)); },
               .limit = limit});
  return promise->get_future();
}

/// Returns once the client's thread has it.
void grant(apiclient::client& client, model::write_permit permit) {
  const auto done = std::make_shared<std::promise<void>>();
  client.set_permit(permit);
  client.measure([done](const auto&) { done->set_value(); });
  done->get_future().wait();
}

} // namespace

TEST(a permit that ends while a request is connecting withholds it) {
  loopback_listener proxy;
  auto server = proxy.endpoint;
  server.proxy = apiclient::url{.scheme = "socks5", .host = server.host, .port = server.port};
  apiclient::client client{server, {}};
  auto result = post(client);
  const int line = proxy.accept();
  proxy.hear(line);
  grant(client, model::write_permit::none());
  proxy.say(line, {"\5\0", 2});
  proxy.hear(line);
  proxy.say(line, {"\5\0\0\1\0\0\0\0\0\0", 10});
  CHECK_EQUAL(proxy.hear(line), "");
  CHECK(result.get().withheld);
}

TEST(a write tells the server to give up by the end of the Lease or when the client does) {
  loopback_listener server;
  apiclient::client client{server.endpoint, {}};
  auto result = post(client);
  const int line = server.accept();
  CHECK_CONTAINS(server.hear(line), "POST /it?timeout=35000ms "); // With no election too.
  server.say(line, created);
  CHECK(result.get().succeeded());

  const auto far = std::chrono::steady_clock::now() + 1h;
  grant(client, {far, far, true});
  CHECK(post(client).get().withheld);
  result = post(client, lane::events);
  CHECK_CONTAINS(server.hear(line), "POST /it ");
  server.say(line, created);
  result.wait();

  grant(client, {far, far});
  post(client, lane::urgent, 2h);
  CHECK_CONTAINS(server.hear(line), "POST /it?timeout=35");
}

TEST(a write waits for a permit that is late but not for one that is revoked) {
  loopback_listener server;
  apiclient::client client{server.endpoint, {}};
  const auto now = std::chrono::steady_clock::now();
  grant(client, {now, now});
  auto result = post(client);
  grant(client, {now + 1h, now + 1h});
  const int line = server.accept();
  server.hear(line);
  server.say(line, created);
  CHECK(result.get().succeeded());

  grant(client, {now, now});
  result = post(client);
  grant(client, model::write_permit::none());
  CHECK(result.get().withheld);
}

TEST(a client whose Lease has been released still serves a scheduler with none or with a new one) {
  loopback_listener server;
  apiclient::client client{server.endpoint, {}};
  const auto far = std::chrono::steady_clock::now() + 1h;
  client.stop_writing([] {});
  grant(client, {far, far});
  CHECK(post(client).get().withheld);

  grant(client, {});
  auto result = post(client);
  const int line = server.accept();
  server.hear(line);
  server.say(line, created);
  CHECK(result.get().succeeded());

  grant(client, model::write_permit::none());
  grant(client, {far, far});
  post(client);
  CHECK_CONTAINS(server.hear(line), "POST /it");
}

TEST(an answer counts only if it is the final one and whole) {
  const std::string hints = "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n";
  const auto after_hints = "HTTP/1.1 100 Continue\r\n\r\n" + hints + hints + created;
  for (const auto& [said, status] : std::vector<std::pair<std::string, int>>{
         {after_hints, 201}, {hints, 0}, {"HTTP/1.1 200 OK\r\nContent-Length: 30\r\n\r\n{\"items\": [", 0}}) {
    const story told{said};
    loopback_listener server;
    apiclient::client client{server.endpoint, {}};
    auto result = post(client, lane::express);
    const int line = server.accept();
    server.hear(line);
    server.say(line, said);
    shutdown(line, SHUT_WR);
    CHECK_EQUAL(result.get().status, status);
  }
}

TEST(the Host header has no default port) {
  for (const auto& [port, host] :
       {std::pair{"80", "Host: api.test\r\n"}, {"443", "Host: api.test:443\r\n"}}) {
    loopback_listener proxy;
    const apiclient::url via{.scheme = "http", .host = proxy.endpoint.host, .port = proxy.endpoint.port};
    apiclient::client client{{.tls = false, .host = "api.test", .port = port, .proxy = via}, {}};
    post(client);
    CHECK_CONTAINS(proxy.hear(proxy.accept()), host);
  }
}

TEST(a watch connects again when a request for the Lease fails) {
  loopback_listener server;
  apiclient::client client{server.endpoint, {}};
  const auto stream = client.open_stream([](const auto&) {});
  stream->get({"/watch", 1h, true});
  const int watch = server.accept();
  server.hear(watch);
  post(client, lane::express);
  const int lease = server.accept();
  server.hear(lease);
  server.say(lease, "HTTP/1.1 500 -\r\nContent-Length: 0\r\n\r\n");
  CHECK_EQUAL(server.hear(watch), "");
  CHECK_EQUAL(server.hear(lease), "");
  CHECK_CONTAINS(server.hear(server.accept()), "GET /watch ");
}

TEST(the end of a connection finishes only an answer of no stated length) {
  for (const auto& [said, problem] : std::vector<std::pair<std::string, std::string>>{
         {"HTTP/1.1 200 OK\r\n\r\n", ""},
         {"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n", "it has closed the connection"},
         {"HTTP/1.1 200 O", "it has closed the connection"}}) {
    const story told{said};
    loopback_listener server;
    std::promise<apiclient::response> last_piece;
    auto pending = last_piece.get_future();
    apiclient::client client{server.endpoint, {}};
    const auto stream = client.open_stream([&](const apiclient::response& piece) {
      if (piece.finished)
        last_piece.set_value(piece);
    });
    stream->get({"/it", 30s});
    const int line = server.accept();
    server.hear(line);
    server.say(line, said);
    shutdown(line, SHUT_WR);
    const auto answer = pending.get();
    CHECK_EQUAL(answer.ok(), problem.empty());
    CHECK_CONTAINS(answer.error, problem);
  }
}

TEST(a server that hangs up during a long request does not end the process) {
  const auto handler = std::signal(SIGPIPE, SIG_DFL);
  loopback_listener server;
  apiclient::client client{server.endpoint, {}};
  auto result = post(client, lane::express, 30s, std::string(16 << 20, 'x'));
  const int line = server.accept();
  server.hear(line);
  server.hang_up(line);
  CHECK_CONTAINS(result.get().message, "Broken pipe");
  std::signal(SIGPIPE, handler);
}

TEST(after a time out no connection that was idle is trusted) {
  loopback_listener server;
  apiclient::client client{server.endpoint, {}};
  std::array results{post(client), post(client)};
  const std::array lines{server.accept(), server.accept()};
  for (const int line : lines)
    server.hear(line);
  for (const int line : lines)
    server.say(line, created);
  for (auto& each : results)
    each.wait();
  CHECK_CONTAINS(post(client, lane::express, 1ms).get().message, "timed out");
  for (const int line : lines)
    CHECK(server.hear(line).empty() || server.hear(line).empty());
}

} // namespace usher::test::client_suite
