#include "usher/cli/daemon/connect.hpp"

#include "usher/apiclient/watch/discovery.hpp"
#include "usher/model/formats/json_parser.hpp"

#include <csignal>
#include <future>
#include <unistd.h>

namespace usher::cli {
namespace {

using namespace std::chrono_literals;

constexpr int default_burst = 100;

apiclient::endpoint find_server(const std::string& kubeconfig, const std::string& master) {
  if (!kubeconfig.empty())
    return apiclient::load_kubeconfig(kubeconfig, master);
  if (!master.empty()) {
    apiclient::endpoint server;
    model::within("--master", [&] { server.set_server(master); });
    return server;
  }
  const char* host = std::getenv("KUBERNETES_SERVICE_HOST");
  const char* port = std::getenv("KUBERNETES_SERVICE_PORT");
  if (host == nullptr || port == nullptr)
    throw model::input_error{
      "no API server is given, and this is not a pod; use --kubeconfig, or with --config set "
      "clientConnection.kubeconfig"};
  return apiclient::load_service_account(host, port);
}

} // namespace

std::optional<int> minor_version_in(const std::string& body) {
  try {
    model::json_parser parser;
    return config::kube_version::minor_of_server(parser.parse(body));
  } catch (const model::input_error&) {
    return std::nullopt;
  }
}

std::shared_ptr<apiclient::client> make_client(const config::client_connection& connection,
                                               const std::string& master, const model::logger& log) {
  if (connection.qps == 0 && connection.burst > 0)
    log.warning("burst has no effect without qps");
  if (connection.content_type != apiclient::protobuf_type && connection.content_type != apiclient::json_type)
    log.warning("contentType is neither {} nor {}; using JSON", apiclient::protobuf_type,
                apiclient::json_type);
  const auto& accepted = connection.accept_content_types;
  const bool wants_protobuf = connection.content_type == apiclient::protobuf_type &&
                              (accepted.empty() || accepted.find(apiclient::protobuf_type) != accepted.npos);
  auto server = find_server(connection.kubeconfig, master);
  return model::within(!connection.kubeconfig.empty() ? connection.kubeconfig
                       : master.empty()               ? "the pod's service account"
                                                      : "--master",
                       [&] {
                         return std::make_shared<apiclient::client>(
                           std::move(server), apiclient::client_options{.rate = rate_of(connection),
                                                                        .user_agent = "usher/" USHER_VERSION,
                                                                        .log = log,
                                                                        .wants_protobuf = wants_protobuf});
                       });
}

apiclient::rate_limit rate_of(const config::client_connection& connection) {
  return {connection.qps, connection.burst > 0 ? connection.burst : default_burst};
}

std::optional<fetched> fetch(apiclient::client& client, apiclient::request request,
                             const signal_waiter& bell) {
  const auto promise = std::make_shared<std::promise<fetched>>();
  auto future = promise->get_future();
  const auto on_result = [promise, &bell](auto result, auto body) {
    promise->set_value({std::move(result), std::move(body)});
    bell.ring();
  };
  client.send({.request = std::move(request), .on_result = on_result});
  if (bell.wait() != signal_waiter::caller::stop)
    return future.get();
  kill(getpid(), SIGTERM);
  return std::nullopt;
}

std::optional<config::kube_version> ask_version(apiclient::client& client, const signal_waiter& bell,
                                                const model::logger& log) {
  constexpr unsigned refusals_to_believe = 4;
  constexpr unsigned tries_between_warnings = 30;
  for (unsigned tries = 1, refusals = 0;; ++tries) {
    const auto answer = fetch(client, {"GET", "/version"}, bell);
    if (!answer)
      return std::nullopt;
    const auto& [result, body] = *answer;
    if (const auto minor = result.succeeded() ? minor_version_in(body) : std::nullopt)
      return config::kube_version::nearest_to(*minor);
    // A server that is starting, or a gateway with no server, refuses the pods too.
    const bool is_refusal = result.succeeded() || result.status == 403 || result.status == 404;
    const auto pods = is_refusal ? fetch(client, {"GET", apiclient::least_list}, bell) : answer;
    if (!pods)
      return std::nullopt;
    refusals = is_refusal && pods->result.succeeded() && pods->body.starts_with('{') ? refusals + 1 : 0;
    if (tries % tries_between_warnings == 1 || refusals == refusals_to_believe)
      log.warning("cannot get the server's version: {}",
                  result.succeeded() ? "its answer is " + model::quoted(body) : result.message);
    if (refusals == refusals_to_believe)
      return config::kube_version{};
    if (bell.wait(model::back_off(100ms, 500ms, tries)) == signal_waiter::caller::stop)
      return std::nullopt;
  }
}

} // namespace usher::cli
