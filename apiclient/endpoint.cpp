#include "usher/apiclient/endpoint.hpp"

#include "usher/apiclient/encoding.hpp"
#include "usher/apiclient/http.hpp"
#include "usher/apiclient/proxy.hpp"
#include "usher/model/field.hpp"
#include "usher/model/yaml.hpp"

#include <boost/json/serialize.hpp>

#include <filesystem>

namespace usher::apiclient {
namespace {

using model::field;
using model::input_error;

std::string impersonation_headers(const field& user) {
  std::string lines;
  const auto add = [&](const std::string& name, const field& source) {
    const auto value = source.text();
    lines += model::within(source.path(), [&] { return header("Impersonate-" + name, value); });
  };
  if (!user["as-uid"].text().empty())
    add("Uid", user["as-uid"]);
  for (const auto& group : user["as-groups"].items())
    add("Group", group);
  for (const auto& [key, values] : user["as-user-extra"].members())
    for (const auto& value : values.items())
      add("Extra-" + escape(key), value);
  if (!user["as"].text().empty())
    add("User", user["as"]);
  else if (!lines.empty())
    user["as"].fail("is missing; as-uid, as-groups and as-user-extra need it");
  return lines;
}

/// An ExecCredential's `spec.cluster`.
std::string cluster_info(const field& cluster, std::string_view address, const std::string& ca) {
  boost::json::object info{{"server", address}, {"config", nullptr}};
  for (const auto* key : {"tls-server-name", "proxy-url"})
    if (!cluster[key].text().empty())
      info[key] = cluster[key].text();
  for (const auto* key : {"insecure-skip-tls-verify", "disable-compression"})
    if (cluster[key].boolean())
      info[key] = true;
  if (!ca.empty())
    info["certificate-authority-data"] = encode_base64(ca);
  for (const auto& item : cluster["extensions"].items())
    if (item["name"].text() == "client.authentication.k8s.io/exec" && item["extension"])
      info["config"] = *item["extension"].json();
  return boost::json::serialize(info);
}

class kubeconfig_reader {
public:
  kubeconfig_reader(const field& document, std::filesystem::path folder)
    : document_(document), folder_(std::move(folder)) {}

  endpoint read(std::string_view server) const {
    const auto context = entry("contexts", document_["current-context"])["context"];
    const auto cluster = entry("clusters", context["cluster"])["cluster"];
    endpoint result{.server_name = cluster["tls-server-name"].string(),
                    .skip_verification = cluster["insecure-skip-tls-verify"].boolean()};
    result.ca = pem(cluster["certificate-authority-data"], cluster["certificate-authority"], result.ca_file);
    if (result.skip_verification && !result.ca.empty())
      cluster["insecure-skip-tls-verify"].fail(
        "contradicts the certificate authority; remove one of the two");
    const auto address = server.empty() ? cluster["server"].required_string() : std::string{server};
    model::within(server.empty() ? cluster["server"].path() : "--master",
                  [&] { result.set_server(address); });
    if (const auto proxy = cluster["proxy-url"].text(); !proxy.empty())
      result.proxy = model::within(cluster["proxy-url"].path(), [&] { return parse_proxy(proxy); });
    if (context["user"].text().empty())
      return result;
    const auto user = entry("users", context["user"])["user"];
    read_user(user, result);
    if (result.exec && user["exec"]["provideClusterInfo"].boolean())
      result.exec->cluster_info = cluster_info(cluster, address, result.ca);
    return result;
  }

private:
  field entry(std::string_view list, const field& reference) const {
    const auto name = reference.required_string();
    for (const auto& item : document_[list].items())
      if (item["name"].text() == name)
        return item;
    reference.fail(model::quoted(name) + " is not among the " + std::string{list} +
                   "; add it, or name another");
  }

  void read_user(const field& user, endpoint& into) const {
    if (!user["auth-provider"].members().empty())
      user["auth-provider"].fail("is not supported; use an exec plugin, a token or a client certificate");
    into.client_certificate =
      pem(user["client-certificate-data"], user["client-certificate"], into.client_certificate_file);
    into.client_key = pem(user["client-key-data"], user["client-key"], into.client_key_file);
    if (into.client_certificate.empty() != into.client_key.empty())
      user.fail("has only one of a client certificate and its key; give both");
    if (const auto file = user["tokenFile"]; !file.text().empty()) {
      into.token =
        model::within(file.path(), [&] { return token_in(into.token_file.emplace(folder_ / file.text())); });
    } else {
      const auto token = user["token"].text();
      into.token = model::within(user["token"].path(), [&] { return clean_token(token); });
    }
    into.username = user["username"].string();
    into.password = user["password"].string();
    if (!into.username.empty() && !into.token.empty())
      user.fail("has both a token and a username; remove one of the two");
    into.impersonation = impersonation_headers(user);
    if (user["exec"])
      into.exec = read_exec_plugin(user["exec"], folder_);
    if (!into.token.empty() || !into.username.empty() || !into.client_key.empty())
      into.exec.reset(); // As in client-go, any other credential comes first.
  }

  std::string pem(const field& data, const field& file, std::optional<model::followed_file>& followed) const {
    if (data.text().empty() && !file.text().empty())
      return model::within(file.path(), [&] { return followed.emplace(folder_ / file.text()).text(); });
    const auto decoded = decode_base64(data.string());
    if (!decoded)
      data.fail("is not base64; encode the PEM file with `base64 -w0`");
    return *decoded;
  }

  field document_;
  std::filesystem::path folder_;
};

} // namespace

std::string endpoint::authority() const {
  return join_host_port(host, port);
}

void endpoint::set_server(std::string_view address) {
  const auto parts = parse_url(address, "https");
  if (!parts || parts->scheme == "socks5" || parts->has_login())
    throw input_error{"is not the address of a server; use the form https://HOST:PORT"};
  tls = parts->scheme == "https";
  host = parts->host;
  port = parts->port;
  path_prefix = parts->path;
}

endpoint load_kubeconfig(const std::string& path, std::string_view server) {
  return model::within(path, [&] {
    const auto document = model::read_document(path);
    return kubeconfig_reader{field{document}.secret(), std::filesystem::absolute(path).parent_path()}.read(
      server);
  });
}

endpoint load_service_account(const std::string& host, const std::string& port, const std::string& mount) {
  endpoint result{.host = host, .port = port};
  model::within("KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT",
                [&] { result.set_server(result.authority()); });
  result.token = token_in(result.token_file.emplace(mount + "/token"));
  result.ca = result.ca_file.emplace(mount + "/ca.crt").text();
  return result;
}

std::string token_in(const model::followed_file& file) {
  return model::within(file.path(), [&] {
    auto token = clean_token(file.text());
    if (token.empty())
      throw input_error{"is empty; put the token there"};
    return token;
  });
}

} // namespace usher::apiclient
