#pragma once

#include "usher/apiclient/auth/endpoint.hpp"
#include "usher/apiclient/http/http.hpp"
#include "usher/apiclient/http/tls_context.hpp"

#include <functional>

/// HTTP/1.1 over TCP or TLS, directly or through a proxy. This is the only user of Beast here, as it is slow
/// to compile. Everything here belongs to the thread that runs the io_context, which has to block SIGPIPE.
namespace usher::apiclient {

class dialer;
struct tls_ticket;

/// One kept-alive connection, made when it is first used. It carries one exchange at a time.
class connection {
public:
  using handler = std::function<void(response)>;
  /// Gives the bytes of a request at the moment that they can be sent, or nothing to withhold it.
  using composer = std::function<std::optional<std::string>()>;
  /// A stream stops reading once it holds this many bytes.
  static constexpr std::size_t read_ahead = 128 << 10;

  virtual ~connection() = default;

  /// Sends a request, and calls `on_response` once, within `limit`.
  virtual void exchange(composer compose, model::duration limit, handler on_response) = 0;

  /// Calls `on_piece` when part of the answer is there, and once more after each `resume`. Meanwhile it reads
  /// only a little ahead. The exchange fails if the server is silent for `limit`.
  virtual void stream(composer compose, model::duration limit, handler on_piece) = 0;
  virtual void resume() = 0;
  /// Hangs up, and finishes the answer under way, if any, with what has arrived and no error.
  virtual void cut_short() = 0;

  /// Whether it is between exchanges, and the server has not hung up.
  virtual bool reusable() = 0;
  /// If the server's name has other addresses than this connection's, new connections try those first.
  virtual void avoid_its_address() = 0;
  /// No handler is called afterwards.
  virtual void close() = 0;
};

/// Whether requests go to the proxy itself, with the whole URL as their target, rather than through a tunnel.
inline bool is_forwarded(const endpoint& server) {
  return server.proxy && !server.tls && server.proxy->scheme != "socks5";
}

/// Of `server`, only the address, the name and the proxy are used. `route` leads to the proxy if there is
/// one.
std::shared_ptr<connection> make_tcp_connection(dialer& route, tls_ticket& ticket,
                                                std::shared_ptr<const endpoint> server, tls_context tls);

} // namespace usher::apiclient
