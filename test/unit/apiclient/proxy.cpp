#include "usher/apiclient/auth/proxy.hpp"

#include "usher/apiclient/transport/tunnel.hpp"
#include "usher/test/support/test.hpp"

#include <map>

namespace usher::test::proxy_suite {
namespace {

using namespace std::string_literals;
using apiclient::parse_proxy;

/// What the tunnel writes, followed by `open`, `waiting` or its complaint.
strings dialogue(const std::string& proxy, const std::string& host, const strings& replies,
                 std::size_t step) {
  apiclient::tunnel way{parse_proxy(proxy), host, "443"};
  strings said{way.take_output()};
  const auto refusal = refusal_of([&] {
    for (const auto& reply : replies) {
      for (std::size_t at = 0; at < reply.size(); at += step)
        way.feed(reply.substr(at, step));
      if (auto output = way.take_output(); !output.empty())
        said.push_back(std::move(output));
    }
  });
  said.push_back(refusal != "accepted" ? refusal : way.is_open() ? "open" : "waiting");
  return said;
}

} // namespace

TEST(a proxy address is split into its parts) {
  const std::vector<std::pair<std::string, strings>> rows{
    {"proxy.test:3128", {"http", "", "", "proxy.test", "3128"}},
    {" HTTPS://proxy.test/\n", {"https", "", "", "proxy.test", "443"}},
    {"socks5h://me@[::1]", {"socks5", "me", "", "::1", "1080"}},
    {"http://a%5Cb:p%2f:@x@proxy.test", {"http", "a\\b", "p/:@x", "proxy.test", "80"}},
  };
  for (const auto& [text, wanted] : rows) {
    const auto got = parse_proxy(text);
    CHECK_EQUAL(strings{got.scheme, got.user, got.password, got.host, got.port}, wanted);
  }
  for (const auto& text :
       strings{"socks4://a", "http://", "http://a:99999", "http://me:31337/x@a", "me:31337#@a", "me:31337%@a",
               "me:31337%4@a", "socks5://31337" + std::string(251, 'x') + "@a"}) {
    const story row{text};
    const auto refusal = refusal_of([&] { parse_proxy(text); });
    CHECK(refusal != "accepted" && refusal.find("31337") == refusal.npos);
  }
}

TEST(an IP address is the whole text) {
  CHECK_EQUAL(apiclient::parse_ip("1.2.3.4"), "\1\2\3\4");
  CHECK_EQUAL(apiclient::parse_ip("1.2.3.4\0.test"s), "");
}

TEST(NO_PROXY lists domains and addresses and networks) {
  struct row {
    std::string list, host;
    bool is_exempt;
  };
  const std::vector<row> rows{
    {"", "a.test", false},
    {"b.test, *", "10.0.0.1", true},
    {"a.test", "a.test", true},
    {"b.test,, A.test ", "api.a.TEST", true},
    {"a.test", "banana.test", false},
    {".a.test", "a.test", false},
    {".a.test", "api.a.test", true},
    {"*.a.test", "a.test", false},
    {"*.a.test", "api.a.test", true},
    {"a.test:443", "a.test", true},
    {"a.test:80", "a.test", false},
    {":443", "a.test", false},
    {"10.0.0.1", "10.0.0.1", true},
    {"10.0.0.1:80", "10.0.0.1", false},
    {"0.0.1", "10.0.0.1", false},
    {"10.96.0.0/12", "10.111.255.1", true},
    {"10.96.0.0/12", "10.112.0.1", false},
    {"10.0.0.0/8", "::ffff:10.0.0.1", true},
    {"0.0.0.0/0", "a.test", false},
    {"10.0.0.1/33,10.0.0.1/,/", "10.0.0.1", false},
    {"fd00:0::1", "fd00::1", true},
    {"[fd00::1]:443", "fd00::1", true},
    {"[fd00::1]:80", "fd00::1", false},
    {"fd00::/8", "fdff::1", true},
    {"::/0", "10.0.0.1", false},
  };
  for (const auto& each : rows) {
    const story about{each.list + " for " + each.host};
    CHECK_EQUAL(apiclient::is_exempt(each.list, each.host, "443"), each.is_exempt);
  }
}

TEST(the environment names a proxy unless the kubeconfig does) {
  struct row {
    std::string server;
    std::map<std::string, std::string> variables;
    std::string chosen;
    std::string own;
  };
  const std::vector<row> rows{
    {"https://a.test", {{"HTTPS_PROXY", "upper"}, {"https_proxy", "lower"}}, "upper"},
    {"https://a.test", {{"HTTPS_PROXY", ""}, {"https_proxy", "lower"}}, "lower"},
    {"https://a.test", {{"HTTP_PROXY", "plain"}}, "none"},
    {"http://a.test", {{"http_proxy", "plain"}, {"HTTPS_PROXY", "upper"}}, "plain"},
    {"https://a.test", {{"HTTPS_PROXY", "ftp://p"}, {"no_proxy", "test"}}, "none"},
    {"https://a.test", {{"HTTPS_PROXY", "p"}, {"NO_PROXY", "b.test"}, {"no_proxy", "*"}}, "p"},
    {"https://localhost", {{"HTTPS_PROXY", "p"}}, "none"},
    {"https://127.1.2.3", {{"HTTPS_PROXY", "p"}}, "none"},
    {"https://[::1]", {{"HTTPS_PROXY", "p"}}, "none"},
    {"https://localhost", {{"HTTPS_PROXY", "p"}, {"NO_PROXY", "*"}}, "own", "own"},
    {"https://a.test", {{"https_proxy", "ftp://p"}}, "the variable https_proxy: is not the address"},
  };
  for (const auto& each : rows) {
    apiclient::endpoint server{.proxy =
                                 each.own.empty() ? std::nullopt : std::optional{parse_proxy(each.own)}};
    server.set_server(each.server);
    std::string chosen;
    const auto refusal = refusal_of([&] {
      const auto variable = [&](const char* name) {
        return each.variables.contains(name) ? each.variables.at(name).c_str() : nullptr;
      };
      chosen = apiclient::choose_proxy(server, variable).value_or(apiclient::url{.host = "none"}).host;
    });
    CHECK_EQUAL(chosen.empty() ? refusal.substr(0, each.chosen.size()) : chosen, each.chosen);
  }
}

TEST(a tunnel opens however the replies are split) {
  struct row {
    std::string proxy, host;
    strings replies, said;
  };
  const std::vector<row> rows{
    {"http://p",
     "a.test",
     {"HTTP/1.0 200 OK\n\n"},
     {"CONNECT a.test:443 HTTP/1.1\r\nHost: a.test:443\r\n\r\n", "open"}},
    {"https://me:pw@p",
     "::1",
     {"HTTP/1.1 200 OK\r\nVia: p\r\n\r\n"},
     {"CONNECT [::1]:443 HTTP/1.1\r\nHost: [::1]:443\r\nProxy-Authorization: Basic bWU6cHc=\r\n\r\n",
      "open"}},
    {"socks5://p", "10.0.0.1", {"\5\0"s, "\5\0\0\1wxyzPP"s}, {"\5\1\0"s, "\5\1\0\1\12\0\0\1\1\xBB"s, "open"}},
    {"socks5://p",
     "::1",
     {"\5\0"s, "\5\0\0\4"s + std::string(18, 'x')},
     {"\5\1\0"s, "\5\1\0\4"s + std::string(15, '\0') + "\1\1\xBB", "open"}},
    {"socks5://me:pw@p",
     "a.test",
     {"\5\2", "\1\0"s, "\5\0\0\3\1xPP"s},
     {"\5\2\0\2"s, "\1\2me\2pw", "\5\1\0\3\6a.test\1\xBB"s, "open"}},
  };
  for (const auto& each : rows)
    for (const std::size_t step : {1, 100})
      CHECK_EQUAL(dialogue(each.proxy, each.host, each.replies, step), each.said);
}

TEST(a tunnel says why it does not open) {
  struct row {
    std::string proxy;
    strings replies;
    std::string outcome;
  };
  const std::vector<row> rows{
    {"http://p", {"HTTP/1.1 200 OK\r\n"}, "waiting"},
    {"http://p", {"HTTP/1.1 407 Who\r\n\r\nbody"}, "wants another user and password"},
    {"http://p", {"HTTP/1.1 403 No\r\n\r\n"}, "it answered 403; check that it may connect to a.test:443"},
    {"http://p", {"HTTP/1.\n\n"}, "makes no sense"},
    {"http://p", {"SSH-2.0"}, "makes no sense"},
    {"http://p", {"HTTP/1.1 200 OK\r\n\r\nmore"}, "makes no sense"},
    {"http://p", {"HTTP/1.1 200 " + std::string(70'000, 'x')}, "makes no sense"},
    {"socks5://p", {"HTTP/1.1 400"}, "makes no sense"},
    {"socks5://p", {"\5\2"}, "wants another user and password"},
    {"socks5://me:pw@p", {"\5\xFF"}, "wants another user and password"},
    {"socks5://me:pw@p", {"\5\2", "\1\2"}, "wants another user and password"},
    {"socks5://p", {"\5\0"s, "\5\5\0\1wxyzPP"s}, "the server refused"},
    {"socks5://p", {"\5\0"s, "\5\xFF"}, "it failed"},
    {"socks5://p", {"\5\0"s, "\5\0\0\7x"s}, "makes no sense"},
  };
  for (const auto& each : rows)
    CHECK_CONTAINS(dialogue(each.proxy, "a.test", each.replies, 4096).back(), each.outcome);
}

} // namespace usher::test::proxy_suite
