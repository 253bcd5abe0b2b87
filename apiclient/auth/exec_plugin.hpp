#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace usher::model {
class field;
} // namespace usher::model

/// What is said to a kubeconfig's `exec` plugin, and what it says. Nothing here does I/O.
namespace usher::apiclient {

enum class interactive_mode : std::uint8_t { never, if_available, always };

struct exec_plugin {
  std::string api_version;
  std::vector<std::string> arguments;   ///< The command is the first.
  std::vector<std::string> environment; ///< `NAME=value`
  interactive_mode mode = interactive_mode::never;
  std::string install_hint;
  std::string cluster_info; ///< JSON, if the plugin is to have it.
};

/// Reads all but `cluster_info` from an `exec` section. `folder` is the kubeconfig's. Throws an input_error.
exec_plugin read_exec_plugin(const model::field& exec, const std::string& folder);

/// `inherited`, overlaid with the plugin's own variables and KUBERNETES_EXEC_INFO.
std::vector<std::string> exec_environment(const exec_plugin& plugin, std::vector<std::string> inherited,
                                          bool is_interactive);

struct exec_credential {
  std::string token;
  std::string client_certificate;
  std::string client_key;
  std::optional<std::int64_t> expiry; ///< Seconds since 1970.
};

/// Throws an input_error, which shows no part of the output.
exec_credential parse_exec_credential(std::string output, std::string_view api_version);

} // namespace usher::apiclient
