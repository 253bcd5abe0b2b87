#include "usher/apiclient/auth/exec_plugin.hpp"

#include "usher/apiclient/http/encoding.hpp"
#include "usher/model/formats/field.hpp"
#include "usher/model/formats/yaml.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace usher::apiclient {
namespace {

using model::field;

constexpr std::string_view v1 = "client.authentication.k8s.io/v1";
constexpr std::string_view v1beta1 = "client.authentication.k8s.io/v1beta1";
constexpr std::int64_t zero_time_of_go = -62'135'596'800;

std::string c_string(const field& source) {
  if (source.text().find('\0') != std::string_view::npos)
    source.fail("has a null character; remove it");
  return source.string();
}

boost::json::value parse_unseen(std::string output) {
  try {
    return model::parse_document(std::move(output));
  } catch (const model::input_error&) { // Its text may quote the output.
    return {};
  }
}

} // namespace

exec_plugin read_exec_plugin(const field& exec, const std::string& folder) {
  const bool is_beta = exec["apiVersion"].one_of({v1, v1beta1}) == 1;
  exec_plugin result{.api_version = exec["apiVersion"].string(),
                     .arguments = {c_string(exec["command"])},
                     .mode = interactive_mode::if_available,
                     .install_hint = std::string{trim(exec["installHint"].text())}};
  if (const auto command = exec["command"].required_string(); command.find('/') != command.npos)
    result.arguments[0] = (std::filesystem::path{folder} / command).lexically_normal();
  if (const auto mode = exec["interactiveMode"]; !is_beta || !mode.text().empty())
    result.mode = static_cast<interactive_mode>(mode.one_of({"Never", "IfAvailable", "Always"}));
  for (const auto& argument : exec["args"].items())
    result.arguments.push_back(c_string(argument));
  for (const auto& variable : exec["env"].items()) {
    if (variable["name"].required_string().find('=') != std::string::npos)
      variable["name"].fail("has an equals sign; put what follows it in `value`");
    result.environment.push_back(c_string(variable["name"]) + '=' + c_string(variable["value"]));
  }
  return result;
}

std::vector<std::string> exec_environment(const exec_plugin& plugin, std::vector<std::string> inherited,
                                          bool is_interactive) {
  const auto set = [&](const std::string& variable) {
    const auto name = variable.substr(0, variable.find('=') + 1);
    std::erase_if(inherited, [&](const auto& other) { return other.starts_with(name); });
    inherited.push_back(variable);
  };
  for (const auto& variable : plugin.environment)
    set(variable);
  set(fmt::format(
    R"(KUBERNETES_EXEC_INFO={{"kind":"ExecCredential","apiVersion":"{}","spec":{{{}"interactive":{}}}}})",
    plugin.api_version, plugin.cluster_info.empty() ? "" : R"("cluster":)" + plugin.cluster_info + ',',
    is_interactive));
  return inherited;
}

exec_credential parse_exec_credential(std::string output, std::string_view api_version) {
  const auto document = parse_unseen(std::move(output));
  const auto root = field{document}.secret();
  if (!document.is_object() || root["kind"].text("ExecCredential") != "ExecCredential")
    throw model::input_error{"is not an ExecCredential; have the plugin print one, and nothing else"};
  if (root["apiVersion"].text() != api_version)
    root["apiVersion"].fail(fmt::format("is not {}; make the kubeconfig and the plugin agree", api_version));

  const auto status = root["status"];
  const auto token = status["token"].text();
  exec_credential result{model::within("status.token", [&] { return clean_token(token); }),
                         status["clientCertificateData"].string(), status["clientKeyData"].string()};
  if (result.client_certificate.empty() != result.client_key.empty())
    status.fail("has only one of clientCertificateData and clientKeyData; have the plugin give both");
  if (result.token.empty() && result.client_key.empty())
    status.fail("has neither a token nor a client certificate; have the plugin give one");
  if (const auto expiry = status["expirationTimestamp"]) {
    result.expiry = model::parse_time(expiry.text());
    if (!result.expiry)
      expiry.fail("is not a time; have the plugin write one like 2026-01-02T03:04:05Z");
    if (result.expiry == zero_time_of_go)
      result.expiry.reset();
  }
  return result;
}

} // namespace usher::apiclient
