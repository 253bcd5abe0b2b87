#include "usher/apiclient/auth/exec_plugin.hpp"

#include "usher/apiclient/auth/renewal.hpp"
#include "usher/model/formats/field.hpp"
#include "usher/model/formats/yaml.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::exec_plugin_suite {
namespace {

using namespace std::chrono_literals;
using apiclient::renewal;

constexpr auto v1 = "client.authentication.k8s.io/v1";
constexpr model::instant start{1h};

/// `rest` goes on from the `v1` of the version.
apiclient::exec_plugin plugin(const std::string& rest) {
  const auto document = model::parse_document(std::string{"{apiVersion: "} + v1 + rest + '}');
  return apiclient::read_exec_plugin(model::field{document}.secret(), "/etc/kube");
}

std::string with_status(const std::string& status) {
  return std::string{R"({"kind": "ExecCredential", "apiVersion": ")"} + v1 + R"(", "status": {)" + status +
         "}}";
}

renewal holding(std::optional<std::chrono::seconds> lifetime) {
  renewal result;
  result.obtained(lifetime, start);
  return result;
}

} // namespace

TEST(only a relative command with a slash is found beside the kubeconfig) {
  CHECK_EQUAL(plugin("beta1, command: aws, args: [eks, '$a b', '']").arguments, {"aws", "eks", "$a b", ""});
  CHECK_EQUAL(plugin("beta1, command: ./bin/login, args: null").arguments, {"/etc/kube/bin/login"});
  CHECK_EQUAL(plugin("beta1, command: /bin/login").arguments, {"/bin/login"});
}

TEST(a bad exec section is refused) {
  const std::vector<std::pair<std::string, std::string>> rows{
    {"alpha1, command: a", "apiVersion: \"client.authentication.k8s.io/v1alpha1\" is not supported"},
    {"beta1", "command: is missing"},
    {", command: a", "interactiveMode: is missing"},
    {"beta1, command: a, interactiveMode: Often", "use one of Never, IfAvailable, Always"},
    {"beta1, command: a, env: [{value: b}]", "env[0].name: is missing"},
    {"beta1, command: a, env: [{name: a=b}]", "env[0].name: has an equals sign"},
    {R"(beta1, command: a, args: ["\0"])", "args[0]: has a null character"},
  };
  for (const auto& row : rows)
    CHECK_CONTAINS(refusal_of([&] { plugin(row.first); }), row.second);
}

TEST(the variables of a plugin replace those that it inherits) {
  const auto login = plugin(", command: a, interactiveMode: Never, env: [{name: A, value: new}]");
  CHECK_EQUAL(
    apiclient::exec_environment(login, {"A=old", "AB=kept", "KUBERNETES_EXEC_INFO=old"}, false),
    {"AB=kept", "A=new",
     R"(KUBERNETES_EXEC_INFO={"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1",)"
     R"("spec":{"interactive":false}})"});
}

TEST(an ExecCredential gives a token or a certificate or both) {
  const auto parse = [](const std::string& status) {
    return show(apiclient::parse_exec_credential(with_status(status), v1));
  };
  CHECK_EQUAL(parse(R"("token": "t", "expirationTimestamp": "1970-01-01T01:01:00+01:00")"),
              R"({"t", "", "", 60})");
  CHECK_EQUAL(parse(R"("token": "t", "expirationTimestamp": "0001-01-01T00:00:00Z")"),
              R"({"t", "", "", nothing})");
  CHECK_EQUAL(parse(R"("clientCertificateData": "c", "clientKeyData": "k")"), R"({"", "c", "k", nothing})");
}

TEST(bad output is refused without being shown) {
  const std::vector<std::pair<std::string, std::string>> rows{
    {"", "is not an ExecCredential"},
    {"31337", "is not an ExecCredential"},
    {R"({"31337": 1, "31337": 2})", "is not an ExecCredential"},
    {R"({"kind": "31337"})", "is not an ExecCredential"},
    {R"({"kind": "ExecCredential", "apiVersion": "31337"})", "apiVersion: is not client.authentication"},
    {with_status(""), "status: has neither"},
    {with_status(R"("token": 31337)"), "status.token: found something else"},
    {with_status(R"("token": "31337\r\nA: b")"), "status.token: the token has a space"},
    {with_status(R"("clientKeyData": "31337")"), "status: has only one of"},
    {with_status(R"("token": "t", "expirationTimestamp": "31337")"), "expirationTimestamp: is not a time"},
  };
  for (const auto& row : rows) {
    const auto refusal = refusal_of([&] { apiclient::parse_exec_credential(row.first, v1); });
    CHECK_CONTAINS(refusal, row.second);
    CHECK(refusal.find("31337") == refusal.npos);
  }
}

TEST(a credential is renewed early and serves until it expires) {
  struct row {
    std::chrono::seconds lifetime, renewed_after, good_for;
  };
  for (const auto& each :
       std::vector<row>{{15min, 14min, 15min}, {1min, 30s, 1min}, {1s, 1s, 1s}, {-1h, 10s, 20s}}) {
    auto cache = holding(each.lifetime);
    CHECK_EQUAL(cache.next_run(), start + each.renewed_after);
    cache.started();
    CHECK(cache.is_usable(start + each.good_for - 1ms) && !cache.is_usable(start + each.good_for));
  }
  CHECK_EQUAL(holding(std::nullopt).next_run(), model::instant::max());
  CHECK_EQUAL(holding(std::chrono::years{8000}).next_run(), model::instant::max());
}

TEST(a plugin first runs when it is wanted and backs off when it fails) {
  renewal cache;
  CHECK(!cache.is_coming(start));
  cache.wanted(start);
  auto now = start;
  for (const auto pause : {1s, 2s, 4s, 8s, 16s, 30s, 30s}) {
    CHECK_EQUAL(cache.next_run(), now);
    cache.started();
    cache.failed(now);
    cache.wanted(now);
    CHECK(!cache.is_coming(now) && !cache.is_usable(now));
    now += pause;
  }
}

TEST(after a 401 requests wait only while the plugin runs) {
  auto cache = holding(1h);
  const auto now = start + 1min;
  cache.refused();
  CHECK(cache.is_coming(now) && !cache.is_usable(now));
  cache.started();
  cache.failed(now);
  cache.refused();
  CHECK(!cache.is_coming(now) && cache.is_usable(now));
}

TEST(a plugin whose credentials are refused runs ever less often) {
  auto cache = holding(1h);
  for (const auto pause : {1s, 2s, 4s}) {
    cache.refused();
    cache.refused();
    CHECK_EQUAL(cache.next_run(), start + pause);
    cache.obtained(1h, start);
  }
  cache.accepted();
  cache.refused();
  CHECK_EQUAL(cache.next_run(), start + 1s);
}

} // namespace usher::test::exec_plugin_suite
