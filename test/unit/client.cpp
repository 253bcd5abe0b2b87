#include "usher/apiclient/client.hpp"

#include "usher/support/loopback_listener.hpp"
#include "usher/support/test.hpp"

#include <csignal>
#include <future>

namespace usher::test {
namespace {

using namespace std::chrono_literals;
using apiclient::lane;

constexpr auto created = "HTTP/1.1 201 Created\r\nContent-Length: 0\r\n\r\n";

std::future<model::write_result> post(apiclient::client& client, lane way = lane::urgent,
                                      model::duration limit = 30s, std::string body = {}) {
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
  const auto far = std::chrono::steady_clock::now() + 1h;
  grant(client, {far, far});
  auto result = post(client);
  const int line = server.accept();
  CHECK_CONTAINS(server.hear(line), "POST /it?timeout=30000ms ");
  server.say(line, created);
  CHECK(result.get().succeeded());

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
    stream->get("/it", 30s);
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

} // namespace usher::test
