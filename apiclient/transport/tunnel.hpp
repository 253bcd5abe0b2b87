#pragma once

#include "usher/apiclient/http/url.hpp"

#include <cstdint>

namespace usher::apiclient {

/// Asks a proxy for a way to a server, by HTTP's CONNECT or by SOCKS5. It does no I/O: until `is_open`, write
/// what `take_output` gives, and then `feed` what is read. The proxy resolves the server's name.
class tunnel {
public:
  tunnel(url proxy, std::string host, std::string port);

  bool is_open() const { return awaited_ == reply::none; }
  /// Empty while a reply is incomplete.
  std::string take_output();
  /// Throws an input_error if the proxy refuses or makes no sense. It repeats none of the proxy's text.
  void feed(std::string_view bytes);

private:
  enum class reply : std::uint8_t { http_head, socks_method, socks_login, socks_connection, none };

  /// The size of the awaited reply, or more than has arrived.
  std::size_t reply_size() const;
  void read_http_head();
  void read_socks_reply();
  void ask_socks_to_connect();

  url proxy_;
  std::string host_;
  std::string port_;
  reply awaited_ = reply::http_head;
  std::string input_;
  std::string output_;
};

/// The header that tells an HTTP proxy who we are, if its address has a login.
std::string proxy_authorization(const url& proxy);

} // namespace usher::apiclient
