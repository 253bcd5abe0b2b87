#pragma once

#include "usher/apiclient/endpoint.hpp"
#include "usher/apiclient/http.hpp"

#include <functional>

namespace boost::asio {
class io_context;
namespace ssl {
class context;
} // namespace ssl
} // namespace boost::asio

/// HTTP/1.1 over TCP or TLS. This is the only user of Beast, which is slow to compile. Everything here
/// belongs to the thread that runs the io_context.
namespace usher::apiclient {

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

  /// Whether it is between exchanges, and the server has not hung up.
  virtual bool reusable() = 0;
  /// No handler is called afterwards.
  virtual void close() = 0;
};

class connector {
public:
  /// Throws an input_error if a certificate or key is unusable.
  connector(boost::asio::io_context& io, endpoint server);

  std::shared_ptr<connection> open() const;

private:
  boost::asio::io_context* io_;
  std::shared_ptr<const endpoint> server_;
  std::shared_ptr<boost::asio::ssl::context> tls_;
};

} // namespace usher::apiclient
