#include "usher/apiclient/auth/credentials.hpp"

#include "usher/apiclient/auth/subprocess.hpp"
#include "usher/test/support/scratch_folder.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::credentials_suite {
namespace {

using namespace std::chrono_literals;

/// A self-signed certificate and its key.
std::pair<std::string, std::string> certificate_and_key() {
  const auto both = apiclient::run_command(
    {{"sh", "-c", "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout - 2>/dev/null"},
     {std::string{"PATH="} + std::getenv("PATH")}},
    {});
  const auto middle = both.find("-----BEGIN CERTIFICATE");
  return {both.substr(middle), both.substr(0, middle)};
}

/// Credentials on a clock that the test moves. What a plugin posts is dropped.
struct holder {
  explicit holder(apiclient::endpoint server)
    : kept(std::move(server), {[this](auto, int, std::string_view line) { warnings.emplace_back(line); }, 0},
           {[](const auto&) {}, [this](model::instant when) { alarm = when; }, [this] { ++changes; }}) {
    kept.tend(std::chrono::steady_clock::now());
  }

  void wait_for_alarm() { kept.tend(alarm); }

  strings warnings;
  model::instant alarm;
  int changes = 0;
  apiclient::credentials kept;
};

} // namespace

TEST(a token file is read each minute and after a 401) {
  const scratch_folder folder;
  holder client{{.token = "one", .token_file = model::followed_file{folder.write("token", "one")}}};
  const auto first_alarm = client.alarm;
  folder.write("token", "two\n");
  client.kept.answered(0, 403);
  CHECK_EQUAL(client.kept.authorization(), "Authorization: Bearer one\r\n");
  client.wait_for_alarm();
  CHECK_EQUAL(client.kept.authorization(), "Authorization: Bearer two\r\n");
  CHECK_EQUAL(client.alarm, first_alarm + 1min);

  for (const auto* text : {"three", ""}) {
    folder.write("token", text);
    client.kept.answered(0, 401);
    CHECK_EQUAL(client.kept.authorization(), "Authorization: Bearer three\r\n");
  }
  CHECK_EQUAL(client.warnings,
              {"keeping the old token: " + folder.path() + "/token: is empty; put the token there"});
}

TEST(only whole and matching files replace those of a pod or a kubeconfig) {
  const auto [old_certificate, old_key] = certificate_and_key();
  const auto [certificate, key] = certificate_and_key();
  const scratch_folder folder;
  folder.write("token", "secret");
  folder.write("ca.crt", old_certificate);
  auto server = apiclient::load_service_account("10.0.0.1", "443", folder.path());
  server.client_certificate =
    server.client_certificate_file.emplace(folder.write("crt", old_certificate)).text();
  server.client_key = server.client_key_file.emplace(folder.write("key", old_key)).text();
  holder client{server};

  struct row {
    std::string file, text;
    int changes;
    std::string warning;
  };
  const std::vector<row> rows{
    {"crt", old_certificate, 0},
    {"crt", "", 0, "crt: is empty"},
    {"crt", certificate.substr(0, 200), 0, "the client certificate is not usable"},
    {"crt", certificate, 0, "does not match"},
    {"ca.crt", certificate, 1}, // A bad pair does not hold it up, and is not warned of twice.
    {"key", key.substr(0, 60), 1, "the client key is not usable"},
    {"key", key, 2},
    {"ca.crt", "", 2, "ca.crt: is empty"},
    {"ca.crt", certificate + old_certificate.substr(0, 200), 2, "the certificate authority is not usable"},
    {"ca.crt", certificate + old_certificate, 3},
  };
  for (const auto& each : rows) {
    const story about{each.file + ": " + each.warning};
    folder.write(each.file, each.text);
    client.warnings.clear();
    client.wait_for_alarm();
    client.wait_for_alarm();
    CHECK_EQUAL(client.changes, each.changes);
    if (CHECK_EQUAL(client.warnings.size(), each.warning.empty() ? 0 : 1) && !each.warning.empty())
      CHECK_CONTAINS(client.warnings[0], each.warning);
  }
}

TEST(a request waits for a plugin only until its deadline) {
  holder client{{.exec = apiclient::exec_plugin{.arguments = {"sleep", "600"}}}};
  const auto deadline = std::chrono::steady_clock::now() + 1h;
  strings outcomes;
  CHECK(!client.kept.is_ready());
  client.kept.when_ready(deadline, [&](const std::string& problem) { outcomes.push_back(problem); });
  client.wait_for_alarm();
  CHECK(outcomes.empty() && client.alarm == deadline);
  client.wait_for_alarm();
  CHECK_EQUAL(outcomes, {"timed out waiting for a credential"});
}

TEST(no credential goes to a server without TLS) {
  for (const auto& server :
       std::vector<apiclient::endpoint>{{.tls = false, .token = "secret"},
                                        {.tls = false, .username = "me"},
                                        {.tls = false, .exec = apiclient::exec_plugin{}}}) {
    const holder client{server};
    CHECK(client.kept.is_ready() && client.kept.authorization().empty());
  }
}

} // namespace usher::test::credentials_suite
