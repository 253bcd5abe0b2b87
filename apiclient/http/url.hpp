#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace usher::apiclient {

/// The address of a server or a proxy.
struct url {
  std::string scheme; ///< `http`, `https` or `socks5`.
  std::string user;   ///< Decoded, as is the password.
  std::string password;
  std::string host; ///< A name or an address, without brackets.
  std::string port; ///< The scheme's own, if none was given.
  std::string path; ///< Without a slash at the end.

  bool has_login() const { return !user.empty() || !password.empty(); }
};

/// Nothing if the text is malformed, or has another scheme, a query or a fragment.
std::optional<url> parse_url(std::string_view text, std::string_view default_scheme);

/// The host, without brackets, and the port, which may be empty.
std::pair<std::string_view, std::string_view> split_host_port(std::string_view text);
std::string join_host_port(const std::string& host, const std::string& port);

/// The 4 or 16 bytes of an IP address, or none if the text is not one. `::ffff:10.0.0.1` has 4.
std::string parse_ip(std::string_view text);

} // namespace usher::apiclient
