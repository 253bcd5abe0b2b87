#include "usher/apiclient/auth/endpoint.hpp"

#include "usher/test/support/scratch_folder.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::endpoint_suite {
namespace {

using apiclient::endpoint;

endpoint load(const scratch_folder& folder, std::string_view cluster, std::string_view user) {
  return apiclient::load_kubeconfig(folder.write("kubeconfig", fmt::format(R"(
current-context: right
contexts:
- {{name: wrong, context: {{cluster: other, user: other}}}}
- {{name: right, context: {{cluster: c, user: u}}}}
clusters:
- {{name: other, cluster: {{server: 'https://other.test'}}}}
- {{name: c, cluster: {{{}}}}}
users:
- {{name: other, user: {{exec: {{command: login}}}}}}
- {{name: u, user: {{{}}}}}
)",
                                                                           cluster, user)));
}

} // namespace

TEST(a server address is split into its parts) {
  const std::vector<std::pair<std::string, std::string>> rows{
    {"https://api.test:6443", "tls api.test:6443"},
    {"api.test", "tls api.test:443"},
    {"https://10.0.0.1.nip.io:6443", "tls 10.0.0.1.nip.io:6443"},
    {"http://127.0.0.1/", "plain 127.0.0.1:80"},
    {"https://[::1]:6443/k8s/c1/", "tls [::1]:6443/k8s/c1"},
  };
  for (const auto& [url, wanted] : rows) {
    endpoint server;
    server.set_server(url);
    CHECK_EQUAL((server.tls ? "tls " : "plain ") + server.authority() + server.path_prefix, wanted);
  }
  for (const auto* url : {"", "ftp://api.test", "https://api.test:0", "https://api.test:65979",
                          "https://api.test?a", "https://api.test#a", "socks5://api.test",
                          "https://me:secret@api.test", "https://[::1", "https://::1", "https://a\r\nb"})
    CHECK_EQUAL(refusal_of([&] { endpoint{}.set_server(url); }),
                "is not the address of a server; use the form https://HOST:PORT");
}

TEST(a kubeconfig gives what its current context names) {
  const scratch_folder folder;
  const auto server = load(folder, "server: 'https://api.test', certificate-authority-data: Q0E=",
                           "token: secret, as-user-extra: {}, as-groups: [], client-certificate-data: "
                           "Q0VSVA==, client-key-data: S0VZ");
  CHECK_EQUAL(strings{server.host, server.ca, server.token, server.client_certificate, server.client_key},
              {"api.test", "CA", "secret", "CERT", "KEY"});
}

TEST(files are found beside the kubeconfig) {
  const scratch_folder folder;
  folder.write("ca.crt", "CA");
  const auto token_file = folder.write("token", "from-file\r\n");
  const auto server =
    load(folder, "server: api.test, certificate-authority: ca.crt", "token: old, tokenFile: token");
  CHECK_EQUAL(strings{server.ca, server.token, server.token_file->path()}, {"CA", "from-file", token_file});
}

TEST(impersonation becomes headers) {
  const scratch_folder folder;
  const auto server =
    load(folder, "server: a",
         R"(as: Zoë, as-uid: '7', as-groups: [a, b c], as-user-extra: {"x.test/a\n": [d, e]})");
  CHECK_EQUAL(server.impersonation,
              "Impersonate-Uid: 7\r\nImpersonate-Group: a\r\nImpersonate-Group: b c\r\n"
              "Impersonate-Extra-x.test%2Fa%0A: d\r\nImpersonate-Extra-x.test%2Fa%0A: e\r\n"
              "Impersonate-User: Zoë\r\n");
}

TEST(any other credential comes before an exec plugin) {
  const scratch_folder folder;
  const std::string exec = "exec: {command: login, apiVersion: client.authentication.k8s.io/v1beta1}";
  CHECK(load(folder, "server: a", exec).exec);
  for (const auto* other :
       {", token: t", ", username: me", ", client-certificate-data: Q0E=, client-key-data: Q0E="})
    CHECK(!load(folder, "server: a", exec + other).exec);
}

TEST(a bad kubeconfig is refused without showing a credential) {
  struct row {
    std::string cluster, user, refusal;
  };
  const std::vector<row> rows{
    {"", "", "kubeconfig: clusters[1].cluster.server: is missing"},
    {"server: a, certificate-authority: gone.crt", "", "gone.crt: cannot be read"},
    {"server: a, certificate-authority-data: '%%%%'", "", "certificate-authority-data: is not base64"},
    {"server: a, certificate-authority-data: 'YQ==YQ=='", "", "certificate-authority-data: is not base64"},
    {"server: a, certificate-authority-data: 'YWJj-'", "", "certificate-authority-data: is not base64"},
    {"server: a, certificate-authority-data: Q0E=, insecure-skip-tls-verify: true", "", "contradicts"},
    {"server: a, proxy-url: 'ftp://me:31337@proxy.test'", "", "proxy-url: is not the address of a proxy"},
    {"server: a", "auth-provider: {name: oidc}", "users[1].user.auth-provider: is not supported"},
    {"server: a", "exec: {command: login}", "users[1].user.exec.apiVersion: is missing"},
    {"server: a", "username: me, password: 31337", "users[1].user.password: "},
    {"server: a", "username: me, token: '31337'", "has both a token and a username"},
    {"server: a", "as-groups: [admins]", "users[1].user.as: is missing"},
    {"server: a", R"(as: "me\r\nX-Header: 1")", "users[1].user.as: has a line break"},
    {"server: a", R"(as: me, as-user-extra: {a: ["\n"]})", "as-user-extra.a[0]: has a line break"},
    {"server: a", "client-key-data: S0VZ", "has only one of a client certificate and its key"},
    {"server: a", R"(token: "31337\r\nX-Header: 1")",
     "users[1].user.token: the token has a space, a line break"},
    {"server: a", "token: 31337", "users[1].user.token: "},
    {"server: a", "client-key-data: 31337", "users[1].user.client-key-data: "},
  };
  const scratch_folder folder;
  for (const auto& bad : rows) {
    const auto refusal = refusal_of([&] { load(folder, bad.cluster, bad.user); });
    CHECK_CONTAINS(refusal, bad.refusal);
    CHECK(refusal.find("31337") == refusal.npos);
  }
}

TEST(a pod uses its service account) {
  const scratch_folder mount;
  mount.write("ca.crt", "CA");
  CHECK_CONTAINS(refusal_of([&] { apiclient::load_service_account("10.0.0.1", "443", mount.path()); }),
                 "token: cannot be read");
  const auto token_file = mount.write("token", "secret");
  const auto server = apiclient::load_service_account("fd00::1", "443", mount.path());
  CHECK(server.tls && !server.skip_verification);
  CHECK_EQUAL(
    strings{server.authority(), server.ca, server.token, server.token_file->path(), server.ca_file->path()},
    {"[fd00::1]:443", "CA", "secret", token_file, mount.path() + "/ca.crt"});
}

} // namespace usher::test::endpoint_suite
