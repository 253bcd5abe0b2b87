#include "usher/apiclient/http/url.hpp"

#include "usher/apiclient/http/encoding.hpp"
#include "usher/model/labels.hpp"

#include <boost/url/pct_string_view.hpp>

#include <arpa/inet.h>

namespace usher::apiclient {

// Boost.URL 1.81 cannot split the text: it takes the host 10.0.0.1.nip.io for 10.0.0.1. Unlike Go, it also
// refuses a bare `@` in a password.
std::optional<url> parse_url(std::string_view text, std::string_view default_scheme) {
  if (!is_visible_ascii(text) || text.find_first_of("?#") != text.npos)
    return std::nullopt;
  auto scheme = std::string{default_scheme};
  if (const auto end = text.find("://"); end != text.npos) {
    scheme = lower_case(text.substr(0, end));
    text.remove_prefix(end + 3);
  }
  if (scheme == "socks5h") // To Go they are one: the proxy always resolves the name.
    scheme = "socks5";
  const auto usual_port = scheme == "https" ? 443 : scheme == "http" ? 80 : scheme == "socks5" ? 1080 : 0;

  auto address = text.substr(0, text.find('/'));
  const auto path = text.substr(address.size());
  const auto at = address.rfind('@');
  const auto login = address.substr(0, at == address.npos ? 0 : at);
  address.remove_prefix(at + 1);
  const auto colon = login.find(':');
  const auto user = boost::urls::make_pct_string_view(login.substr(0, colon));
  const auto password = boost::urls::make_pct_string_view(colon == login.npos ? "" : login.substr(colon + 1));
  const auto [host, port] = split_host_port(address);
  const auto number = port.empty() ? usual_port : model::parse_integer(port).value_or(0);

  // A password with a bare slash would leave a part of itself in the host, which errors show.
  if (usual_port == 0 || !user || !password || host.empty() || number < 1 || number > UINT16_MAX ||
      path.find('@') != path.npos || host.find_first_of("[]") != host.npos ||
      (host.find(':') != host.npos && !address.starts_with('[')))
    return std::nullopt;
  return url{scheme,
             user->decode(),
             password->decode(),
             std::string{host},
             std::to_string(number),
             std::string{path.substr(0, path.find_last_not_of('/') + 1)}};
}

std::pair<std::string_view, std::string_view> split_host_port(std::string_view text) {
  std::string_view port;
  if (const auto colon = text.rfind(':');
      colon != text.npos && (colon == text.find(':') || text[colon - 1] == ']')) {
    port = text.substr(colon + 1);
    text = text.substr(0, colon);
  }
  return {text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text, port};
}

std::string join_host_port(const std::string& host, const std::string& port) {
  return (host.find(':') == host.npos ? host : '[' + host + ']') + ':' + port;
}

std::string parse_ip(std::string_view text) {
  constexpr std::string_view mapped{"\0\0\0\0\0\0\0\0\0\0\xFF\xFF", 12};
  if (!is_visible_ascii(text)) // inet_pton would stop at a null.
    return {};
  const std::string terminated{text};
  std::string bytes(16, '\0');
  if (inet_pton(AF_INET, terminated.c_str(), bytes.data()) == 1)
    return bytes.substr(0, 4);
  if (inet_pton(AF_INET6, terminated.c_str(), bytes.data()) == 1)
    return bytes.substr(bytes.starts_with(mapped) ? mapped.size() : 0);
  return {};
}

} // namespace usher::apiclient
