#include "usher/actors/extender_client.hpp"

#include "usher/apiclient/client.hpp"
#include "usher/model/base/input_error.hpp"
#include "usher/model/formats/base64.hpp"

#include <algorithm>
#include <map>

namespace usher::actors {
namespace {

using model::input_error;

/// The data goes before the file. `part` is `ca`, `cert` or `key`.
std::string read_pem(const std::string& part, const std::string& data, const std::string& path,
                     std::optional<model::followed_file>& followed) {
  if (data.empty() && !path.empty())
    return model::within("tlsConfig." + part + "File", [&] { return followed.emplace(path).text(); });
  auto decoded = model::decode_base64(data);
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

struct call {
  std::string path; ///< With its query.
  std::string body;
  model::instant deadline;
  std::function<void(plugins::extender_reply)> on_reply;
  unsigned redirects = 0;
};

/// One scheme, host and port. As Go does, it follows a 307 or a 308 with the same body.
class origin {
public:
  origin(apiclient::endpoint server, model::logger log)
    : server_(std::move(server)), log_(std::move(log)),
      client_(server_, {.log = log_, .peer = "an extender"}) {}

  void post(call next) {
    apiclient::job work{.request = {"POST", next.path, next.body},
                        .lane = apiclient::lane::express,
                        .limit = next.deadline - std::chrono::steady_clock::now()};
    work.on_result = [this, next = std::move(next)](model::write_result result, std::string text) mutable {
      const bool is_redirect = result.status == 307 || result.status == 308;
      if (auto* there = is_redirect && ++next.redirects < most_redirects ? follow(text, next.path) : nullptr)
        there->post(std::move(next));
      else
        next.on_reply({result.status, std::move(text), std::move(result.message), result.unknown});
    };
    client_.send(std::move(work));
  }

private:
  static constexpr unsigned most_redirects = 10;
  /// Each further origin takes a thread.
  static constexpr std::size_t most_origins = 2;

  /// Sets the new path. Null if the location is unusable. Only this client's thread calls it.
  origin* follow(const std::string& location, std::string& path) {
    const auto is_plain = [](char c) { return c > ' ' && c <= '~'; };
    if (!std::ranges::all_of(location, is_plain))
      return nullptr;
    const auto scheme_end = location.find("://");
    if (location.starts_with('/') || scheme_end == location.npos) {
      path = location.starts_with('/') ? location : path.substr(0, path.rfind('/') + 1) + location;
      return this;
    }
    const auto address = location.substr(0, location.find('/', scheme_end + 3));
    path = address == location ? "/" : location.substr(address.size());
    try {
      auto moved = server_;
      moved.set_server(address);
      if (moved.tls == server_.tls && moved.authority() == server_.authority())
        return this;
      if (!others_.contains(address) && (depth_ == most_origins || others_.size() == most_redirects))
        return nullptr;
      auto& other = others_[address];
      if (!other) {
        other = std::make_unique<origin>(std::move(moved), log_);
        other->depth_ = depth_ + 1;
      }
      return other.get();
    } catch (const input_error& error) {
      log_.warning("cannot follow an extender's redirect: {}", error.what());
      return nullptr;
    }
  }

  apiclient::endpoint server_;
  model::logger log_;
  std::size_t depth_ = 0;
  std::map<std::string, std::unique_ptr<origin>> others_;
  apiclient::client client_; ///< Last, so that its thread ends before what that uses.
};

} // namespace

plugins::extender_client open_extender_client(const plugins::extender_config& config,
                                              const model::logger& log) {
  auto server = endpoint_of(config);
  auto prefix = std::exchange(server.path_prefix, {}) + '/';
  return [first = std::make_shared<origin>(std::move(server), log), prefix = std::move(prefix),
          limit = config.timeout](const std::string& verb, std::string body,
                                  std::function<void(plugins::extender_reply)> on_reply) {
    first->post(
      {prefix + verb, std::move(body), std::chrono::steady_clock::now() + limit, std::move(on_reply)});
  };
}

} // namespace usher::actors
