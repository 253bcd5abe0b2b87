#include "usher/apiclient/auth/proxy.hpp"

#include "usher/apiclient/http/encoding.hpp"
#include "usher/model/base/input_error.hpp"
#include "usher/model/labels.hpp"

namespace usher::apiclient {
namespace {

bool is_in_network(const std::string& address, std::string_view cidr) {
  const auto slash = cidr.find('/');
  const auto network = parse_ip(cidr.substr(0, slash));
  const auto bits = model::parse_integer(cidr.substr(slash + 1)).value_or(-1);
  if (address.empty() || network.size() != address.size() || bits < 0 || bits > std::ssize(address) * 8)
    return false;
  for (int bit = 0; bit < bits; ++bit)
    if (((address[bit / 8] ^ network[bit / 8]) & (0x80 >> bit % 8)) != 0)
      return false;
  return true;
}

/// `a.test` stands for itself and all below it. `.a.test` and `*.a.test` stand only for what is below.
bool is_in_domain(std::string_view host, std::string_view domain) {
  if (domain.starts_with("*."))
    domain.remove_prefix(1);
  if (domain.empty() || !host.ends_with(domain))
    return false;
  host.remove_suffix(domain.size());
  return domain.starts_with('.') || host.empty() || host.ends_with('.');
}

bool covers(std::string_view entry, std::string_view host, std::string_view port) {
  const auto address = parse_ip(host);
  if (entry.find('/') != entry.npos)
    return is_in_network(address, entry);
  const auto [name, only_port] = split_host_port(entry);
  return entry == "*" || ((only_port.empty() || only_port == port) &&
                          (address.empty() ? is_in_domain(host, name) : address == parse_ip(name)));
}

} // namespace

url parse_proxy(std::string_view text) {
  constexpr std::size_t longest_socks_login = 255;
  const auto proxy = parse_url(trim(text), "http");
  if (!proxy)
    throw model::input_error{"is not the address of a proxy; use the form http://USER:PASSWORD@HOST:PORT, or "
                             "https or socks5, and percent-encode the user and the password"};
  if (proxy->scheme == "socks5" && std::max(proxy->user.size(), proxy->password.size()) > longest_socks_login)
    throw model::input_error{"the user or the password is too long for SOCKS5; use at most 255 bytes"};
  return *proxy;
}

bool is_exempt(std::string_view no_proxy, std::string_view host, std::string_view port) {
  const auto name = lower_case(host);
  for (std::size_t start = 0, end = 0; start < no_proxy.size(); start = end + 1) {
    end = std::min(no_proxy.find(',', start), no_proxy.size());
    if (covers(lower_case(trim(no_proxy.substr(start, end - start))), name, port))
      return true;
  }
  return false;
}

std::optional<url> choose_proxy(const endpoint& server,
                                const std::function<const char*(const char*)>& variable) {
  if (server.proxy)
    return server.proxy;
  const auto either_case = [&](const std::string& upper) -> std::pair<std::string, std::string> {
    for (const auto& name : {upper, lower_case(upper)})
      if (const char* value = variable(name.c_str()); value != nullptr && *value != '\0')
        return {name, value};
    return {};
  };
  const auto chosen = either_case(server.tls ? "HTTPS_PROXY" : "HTTP_PROXY");
  if (chosen.second.empty() || lower_case(server.host) == "localhost" ||
      is_exempt("127.0.0.0/8,::1," + either_case("NO_PROXY").second, server.host, server.port))
    return std::nullopt;
  return model::within("the variable " + chosen.first, [&] { return parse_proxy(chosen.second); });
}

} // namespace usher::apiclient
