#include "usher/apiclient/transport/tunnel.hpp"

#include "usher/apiclient/http/encoding.hpp"
#include "usher/model/base/input_error.hpp"
#include "usher/model/labels.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace usher::apiclient {
namespace {

using model::input_error;

constexpr std::size_t longest_reply = 64 << 10;
constexpr auto wrong_login = "it wants another user and password; put them in the proxy's address";
constexpr auto wrong_protocol = "its answer makes no sense; check the scheme and the port in its address";

// RFC 1928 and RFC 1929.
namespace socks {
constexpr char version = 5, login_version = 1, connect = 1;
constexpr char anonymous = 0, with_login = 2;
constexpr char ipv4 = 1, name = 3, ipv6 = 4;
constexpr std::array failures{
  "it failed",          "its rules forbid that", "the network is unreachable", "the host is unreachable",
  "the server refused", "it timed out"};

std::string counted(const std::string& text) {
  return static_cast<char>(text.size()) + text;
}
} // namespace socks

} // namespace

tunnel::tunnel(url proxy, std::string host, std::string port)
  : proxy_(std::move(proxy)), host_(std::move(host)), port_(std::move(port)) {
  if (proxy_.scheme == "socks5") {
    awaited_ = reply::socks_method;
    output_ =
      socks::version + socks::counted(proxy_.has_login() ? std::string{socks::anonymous, socks::with_login}
                                                         : std::string{socks::anonymous});
  } else {
    output_ = fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", join_host_port(host_, port_),
                          proxy_authorization(proxy_));
  }
}

std::string tunnel::take_output() {
  return std::exchange(output_, {});
}

void tunnel::feed(std::string_view bytes) {
  input_ += bytes;
  const bool is_http = awaited_ == reply::http_head;
  if (input_.size() > longest_reply ||
      (is_http && !std::string_view{"HTTP/1."}.starts_with(input_.substr(0, 7))))
    throw input_error{wrong_protocol};
  const auto size = reply_size();
  if (input_.size() < size)
    return;
  if (is_http)
    read_http_head();
  else
    read_socks_reply();
  if (input_.size() > size) // It is our turn to speak, to the proxy or to the server.
    throw input_error{wrong_protocol};
  input_.clear();
}

std::size_t tunnel::reply_size() const {
  if (awaited_ == reply::http_head) {
    const auto blank_line = std::min(input_.find("\n\r\n"), input_.find("\n\n"));
    return blank_line == input_.npos ? blank_line : input_.find('\n', blank_line + 1) + 1;
  }
  if (awaited_ != reply::socks_connection || (input_.size() >= 2 && input_[1] != 0))
    return 2;
  if (input_.size() < 5)
    return 5;
  if (input_[3] != socks::ipv4 && input_[3] != socks::ipv6 && input_[3] != socks::name)
    throw input_error{wrong_protocol};
  const auto name_size = static_cast<unsigned char>(input_[4]);
  return 6 + (input_[3] == socks::ipv4 ? 4 : input_[3] == socks::ipv6 ? 16 : 1 + name_size);
}

void tunnel::read_http_head() {
  const auto status = model::parse_integer(std::string_view{input_}.substr(9, 3)).value_or(0);
  if (status == 407)
    throw input_error{wrong_login};
  if (status < 100)
    throw input_error{wrong_protocol};
  if (status / 100 != 2)
    throw input_error{
      fmt::format("it answered {}; check that it may connect to {}", status, join_host_port(host_, port_))};
  awaited_ = reply::none;
}

void tunnel::read_socks_reply() {
  const auto code = static_cast<unsigned char>(input_[1]);
  if (awaited_ != reply::socks_login && input_[0] != socks::version)
    throw input_error{wrong_protocol};
  if (awaited_ == reply::socks_connection) {
    if (code != 0)
      throw input_error{fmt::format("{}; check that it may connect to {}",
                                    socks::failures[code <= socks::failures.size() ? code - 1 : 0],
                                    join_host_port(host_, port_))};
    awaited_ = reply::none;
  } else if (code == 0) {
    ask_socks_to_connect();
  } else if (awaited_ == reply::socks_method && code == socks::with_login && proxy_.has_login()) {
    awaited_ = reply::socks_login;
    output_ = socks::login_version + socks::counted(proxy_.user) + socks::counted(proxy_.password);
  } else {
    throw input_error{wrong_login};
  }
}

void tunnel::ask_socks_to_connect() {
  if (host_.size() > UINT8_MAX)
    throw input_error{"the server's name is too long for SOCKS5; use at most 255 bytes"};
  const auto address = parse_ip(host_);
  const auto port = model::parse_integer(port_).value_or(0);
  awaited_ = reply::socks_connection;
  output_ = {socks::version, socks::connect, 0};
  output_ += address.empty() ? socks::name + socks::counted(host_)
                             : (address.size() == 4 ? socks::ipv4 : socks::ipv6) + address;
  output_ += {static_cast<char>(port >> 8), static_cast<char>(port)};
}

std::string proxy_authorization(const url& proxy) {
  return proxy.has_login() ? header("Proxy-Authorization", basic_authorization(proxy.user, proxy.password))
                           : "";
}

} // namespace usher::apiclient
