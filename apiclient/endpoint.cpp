#include "usher/apiclient/endpoint.hpp"

#include "usher/model/field.hpp"
#include "usher/model/labels.hpp"
#include "usher/model/text_file.hpp"
#include "usher/model/yaml.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <filesystem>

namespace usher::apiclient {
namespace {

using model::field;
using model::input_error;

std::string read_file(const std::string& path) {
  return model::within(path, [&] { return model::text_file{path}.read_all(4 << 20); });
}

/// Whether the text can go into a request's head as it is.
bool is_visible_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c > ' ' && c < 0x7F; });
}

std::string clean_token(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
  text = text.substr(0, text.find_last_not_of(blanks) + 1);
  if (!is_visible_ascii(text))
    throw input_error{"the token has a space, a line break or another character that no token has"};
  return std::string{text};
}

std::string decode_base64(const field& source) {
  auto text = source.string();
  std::erase_if(text, [](char c) { return c == '\n' || c == '\r' || c == ' '; });
  std::string bytes(text.size(), '\0');
  const int length =
    EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                    reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  const auto padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  if (length < padding)
    source.fail("is not base64; encode the PEM file with `base64 -w0`");
  bytes.resize(length - padding);
  return bytes;
}

class kubeconfig_reader {
public:
  kubeconfig_reader(const field& document, std::filesystem::path folder)
    : document_(document), folder_(std::move(folder)) {}

  endpoint read(std::string_view server) const {
    const auto context = entry("contexts", document_["current-context"])["context"];
    const auto cluster = entry("clusters", context["cluster"])["cluster"];
    refuse(cluster, {"proxy-url"}, "connect to the API server directly");
    endpoint result{.server_name = cluster["tls-server-name"].string(),
                    .ca = pem(cluster["certificate-authority-data"], cluster["certificate-authority"]),
                    .skip_verification = cluster["insecure-skip-tls-verify"].boolean()};
    if (result.skip_verification && !result.ca.empty())
      cluster["insecure-skip-tls-verify"].fail(
        "contradicts the certificate authority; remove one of the two");
    const auto url = server.empty() ? cluster["server"].required_string() : std::string{server};
    model::within(server.empty() ? cluster["server"].path() : "--master", [&] { result.set_server(url); });
    if (!context["user"].text().empty())
      read_user(entry("users", context["user"])["user"], result);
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
    refuse(user, {"exec", "auth-provider", "username", "as", "as-uid", "as-groups", "as-user-extra"},
           "use a token, a tokenFile or a client certificate");
    into.client_certificate = pem(user["client-certificate-data"], user["client-certificate"]);
    into.client_key = pem(user["client-key-data"], user["client-key"]);
    if (into.client_certificate.empty() != into.client_key.empty())
      user.fail("has only one of a client certificate and its key; give both");
    if (const auto file = user["tokenFile"]; !file.text().empty()) {
      into.token_file = folder_ / file.text();
      into.token = model::within(file.path(), [&] { return read_token(into.token_file); });
    } else {
      const auto token = user["token"].text();
      into.token = model::within(user["token"].path(), [&] { return clean_token(token); });
    }
  }

  static void refuse(const field& section, std::initializer_list<std::string_view> keys, const char* remedy) {
    for (const auto key : keys)
      if (const auto* value = section[key].json(); value != nullptr && *value != "" &&
                                                   *value != boost::json::object{} &&
                                                   *value != boost::json::array{})
        section[key].fail(std::string{"is not supported yet; "} + remedy);
  }

  std::string pem(const field& data, const field& file) const {
    if (!data.text().empty())
      return decode_base64(data);
    return file.text().empty() ? ""
                               : model::within(file.path(), [&] { return read_file(folder_ / file.text()); });
  }

  field document_;
  std::filesystem::path folder_;
};

} // namespace

std::string endpoint::authority() const {
  return (host.find(':') == host.npos ? host : '[' + host + ']') + ':' + port;
}

void endpoint::set_server(std::string_view url) {
  const auto scheme_end = url.find("://");
  const auto scheme = scheme_end == url.npos ? "https" : url.substr(0, scheme_end);
  auto rest = url.substr(scheme_end == url.npos ? 0 : scheme_end + 3);
  auto address = rest.substr(0, rest.find('/'));
  rest.remove_prefix(address.size());
  tls = scheme == "https";
  path_prefix = rest.substr(0, rest.find_last_not_of('/') + 1);
  port = tls ? "443" : "80";
  if (const auto colon = address.find_last_of(":]"); colon != address.npos && address[colon] == ':') {
    port = address.substr(colon + 1);
    address = address.substr(0, colon);
  }
  host = address.starts_with('[') && address.ends_with(']') ? address.substr(1, address.size() - 2) : address;

  const auto number = model::parse_integer(port).value_or(0);
  if ((!tls && scheme != "http") || host.empty() || number < 1 || number > UINT16_MAX ||
      !is_visible_ascii(url) || url.find_first_of("@?#") != url.npos)
    throw input_error{"is not the address of a server; use the form https://HOST:PORT"};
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
  result.token_file = mount + "/token";
  result.token = read_token(result.token_file);
  result.ca = read_file(mount + "/ca.crt");
  return result;
}

std::string read_token(const std::string& path) {
  const auto text = read_file(path);
  return model::within(path, [&] {
    auto token = clean_token(text);
    if (token.empty())
      throw input_error{"is empty; put the token there"};
    return token;
  });
}

} // namespace usher::apiclient
