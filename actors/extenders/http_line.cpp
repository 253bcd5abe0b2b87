#include "usher/actors/extenders/http_line.hpp"

#include "usher/apiclient/client.hpp"
#include "usher/apiclient/encoding.hpp"
#include "usher/model/input_error.hpp"

namespace usher::actors {
namespace {

using model::input_error;

/// The data goes before the file. `part` is `ca`, `cert` or `key`.
std::string read_pem(const std::string& part, const std::string& data, const std::string& path,
                     std::optional<model::followed_file>& followed) {
  if (data.empty() && !path.empty())
    return model::within("tlsConfig." + part + "File", [&] { return followed.emplace(path).text(); });
  auto decoded = apiclient::decode_base64(data);
  if (!decoded)
    throw input_error{"tlsConfig." + part + "Data: is not base64; encode the PEM file with `base64 -w0`"};
  return std::move(*decoded);
}

apiclient::endpoint endpoint_of(const plugins::extender_config& config) {
  const auto url = apiclient::parse_url(config.url_prefix, "none");
  if (!url || url->scheme == "socks5" || url->has_login())
    throw input_error{"urlPrefix: is not a plain URL; use the form http://HOST:PORT/PATH, or https"};
  const auto tls = config.tls.value_or(plugins::extender_tls{});
  apiclient::endpoint server{.server_name = tls.server_name};
  server.set_server(config.url_prefix);
  server.ca = read_pem("ca", tls.ca_data, tls.ca_file, server.ca_file);
  server.client_certificate = read_pem("cert", tls.cert_data, tls.cert_file, server.client_certificate_file);
  server.client_key = read_pem("key", tls.key_data, tls.key_file, server.client_key_file);
  if (server.client_certificate.empty() != server.client_key.empty())
    throw input_error{"tlsConfig: has only one of a certificate and its key; give both"};
  if (tls.insecure && !server.ca.empty())
    throw input_error{"tlsConfig.insecure: contradicts the certificate authority; remove one of the two"};
  // As in kube-scheduler, enableHTTPS with no authority checks nothing.
  server.skip_verification = tls.insecure || (config.enables_https && server.ca.empty());
  return server;
}

} // namespace

plugins::extender_line open_http_line(const plugins::extender_config& config, const model::logger& log) {
  const auto client = std::make_shared<apiclient::client>(
    endpoint_of(config), apiclient::client_options{.log = log, .peer = "an extender"});
  return [client, limit = config.timeout](const std::string& verb, std::string body,
                                          std::function<void(plugins::extender_reply)> on_reply) {
    auto on_result = [on_reply = std::move(on_reply)](model::write_result result, std::string text) {
      on_reply({result.status, std::move(text), std::move(result.message), result.unknown});
    };
    client->send({.request = {"POST", '/' + verb, std::move(body)},
                  .lane = apiclient::lane::express,
                  .on_result = std::move(on_result),
                  .limit = limit});
  };
}

} // namespace usher::actors
