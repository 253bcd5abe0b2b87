#include "usher/apiclient/auth/endpoint.hpp"

#include "usher/apiclient/auth/proxy.hpp"
#include "usher/apiclient/http/encoding.hpp"
#include "usher/apiclient/http/http.hpp"
#include "usher/model/base/text_file.hpp"
#include "usher/model/formats/base64.hpp"
#include "usher/model/formats/field.hpp"
#include "usher/model/formats/yaml.hpp"

#include <boost/json/serialize.hpp>

#include <algorithm>
#include <deque>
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
    info["certificate-authority-data"] = model::encode_base64(ca);
  for (const auto& item : cluster["extensions"].items())
    if (item["name"].text() == "client.authentication.k8s.io/exec" && item["extension"])
      info["config"] = *item["extension"].json();
  return boost::json::serialize(info);
}

/// One file. The paths in it are relative to its folder.
class kubeconfig {
public:
  explicit kubeconfig(const std::string& path)
    : path_(path), folder_(std::filesystem::absolute(path).parent_path()),
      text_(
        model::within(path, [&] { return model::text_file{path}.read_all(model::max_small_file_bytes); })) {
    within([&] {
      constexpr auto repeats = model::repeated_keys::last_counts;
      // An empty file adds nothing.
      if (!model::parse_yaml(model::looks_like_json(text_) ? "{}" : text_, repeats).empty())
        document_ = model::parse_document(text_, "Config", repeats);
    });
  }

  field root() const { return field{document_}.secret(); }
  void within(const std::function<void()>& read) const { model::within_file(path_, text_, "Config", read); }

  /// Returns the server's address.
  std::string read_cluster(const field& cluster, std::string_view server, endpoint& into) const {
    into.server_name = cluster["tls-server-name"].string();
    into.skip_verification = cluster["insecure-skip-tls-verify"].boolean();
    into.ca = pem(cluster["certificate-authority-data"], cluster["certificate-authority"], into.ca_file);
    if (into.skip_verification && !into.ca.empty())
      cluster["insecure-skip-tls-verify"].fail(
        "contradicts the certificate authority; remove one of the two");
    auto address = server.empty() ? cluster["server"].required_string() : std::string{server};
    model::within(server.empty() ? cluster["server"].path() : "--master", [&] { into.set_server(address); });
    if (const auto proxy = cluster["proxy-url"].text(); !proxy.empty())
      into.proxy = model::within(cluster["proxy-url"].path(), [&] { return parse_proxy(proxy); });
    return address;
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

private:
  std::string pem(const field& data, const field& file, std::optional<model::followed_file>& followed) const {
    if (data.text().empty() && !file.text().empty())
      return model::within(file.path(), [&] { return followed.emplace(folder_ / file.text()).text(); });
    const auto decoded = model::decode_base64(data.string());
    if (!decoded)
      data.fail("is not base64; encode the PEM file with `base64 -w0`");
    return *decoded;
  }

  std::string path_;
  std::filesystem::path folder_;
  std::string text_;
  boost::json::value document_;
};

/// A context, a cluster or a user, and the file that it is in.
struct entry {
  const kubeconfig* file = nullptr;
  field item;
};

std::optional<entry> find_entry(const std::deque<kubeconfig>& files, std::string_view list,
                                std::string_view name) {
  std::optional<entry> found;
  for (const auto& file : files)
    file.within([&] {
      for (const auto& item : file.root()[list].items())
        if (!found && item["name"].text() == name)
          found = {&file, item};
    });
  return found;
}

/// The entry that a field names.
entry follow(const std::deque<kubeconfig>& files, std::string_view list, const entry& reference) {
  std::string name;
  reference.file->within([&] { name = reference.item.required_string(); });
  const auto found = find_entry(files, list, name);
  if (!found)
    reference.file->within([&] {
      reference.item.fail(model::quoted(name) + " is not among the " + std::string{list} +
                          "; add it, or name another");
    });
  return *found;
}

/// A member of an entry, such as the `cluster` of a context.
entry member_of(const entry& parent, std::string_view key) {
  auto result = parent;
  parent.file->within([&] { result.item = parent.item[key]; });
  return result;
}

entry choose_context(const std::deque<kubeconfig>& files, const std::string& name) {
  if (name.empty()) {
    const auto current = [](const kubeconfig& file) {
      return member_of({&file, file.root()}, "current-context");
    };
    const auto first = std::ranges::find_if(files, [&](const kubeconfig& file) {
      const auto* value = current(file).item.json();
      return value != nullptr && *value != "";
    });
    return follow(files, "contexts", current(first != files.end() ? *first : files.front()));
  }
  if (const auto found = find_entry(files, "contexts", name))
    return *found;
  std::vector<std::string_view> known;
  for (const auto& file : files)
    for (const auto& item : file.root()["contexts"].items())
      known.push_back(item["name"].text());
  throw input_error{"--context: there is no context " + model::quoted(name) + "; " +
                    model::suggestion(name, known, "see kubectl config get-contexts")};
}

} // namespace

std::string endpoint::authority() const {
  return join_host_port(host, port);
}

void endpoint::impersonate(const std::string& user, const std::vector<std::string>& groups,
                           const std::string& uid) {
  impersonation = header("Impersonate-User", user);
  for (const auto& group : groups)
    impersonation += header("Impersonate-Group", group);
  if (!uid.empty())
    impersonation += header("Impersonate-Uid", uid);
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
  return load_kubeconfigs({path}, "", server).server;
}

kubectl_context load_kubeconfigs(const std::vector<std::string>& paths, const std::string& context,
                                 std::string_view server) {
  const std::deque<kubeconfig> files{paths.begin(), paths.end()};
  const auto chosen = member_of(choose_context(files, context), "context");
  const auto cluster = member_of(follow(files, "clusters", member_of(chosen, "cluster")), "cluster");
  kubectl_context result;
  auto& into = result.server;
  std::string address;
  bool has_user = false;
  cluster.file->within([&] { address = cluster.file->read_cluster(cluster.item, server, into); });
  chosen.file->within([&] {
    result.namespace_name = chosen.item["namespace"].string();
    has_user = !chosen.item["user"].text().empty();
  });
  if (!has_user)
    return result;
  const auto user = member_of(follow(files, "users", member_of(chosen, "user")), "user");
  bool wants_cluster = false;
  user.file->within([&] {
    user.file->read_user(user.item, into);
    wants_cluster = into.exec && user.item["exec"]["provideClusterInfo"].boolean();
  });
  if (wants_cluster)
    cluster.file->within([&] { into.exec->cluster_info = cluster_info(cluster.item, address, into.ca); });
  return result;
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
