#pragma once

#include "usher/actors/https/admin_settings.hpp"
#include "usher/actors/https/http_message.hpp"
#include "usher/model/base/logger.hpp"

#include <memory>

namespace usher::actors {

/// HTTP/1.1 over TLS, on a thread of its own. Any thread may call it, and no call blocks. A connection has
/// one request outstanding, so `max_connections` bounds those too.
class https_server {
public:
  /// Beyond this, the connection that has waited longest for its client makes way. So clients that stall
  /// cannot keep a probe out.
  static constexpr std::size_t max_connections = 256;
  static constexpr std::size_t max_head_bytes = 64 << 10;
  static constexpr std::size_t max_body_bytes = 64 << 10;
  static constexpr model::duration request_limit = 10s; ///< For the handshake, and for a request once begun.
  static constexpr model::duration idle_limit = 90s;
  static constexpr model::duration response_limit = 120s;

  /// Runs on the server's thread, so it should only pass a message on. Each request needs a response.
  using handler = std::function<void(request_id, http_request)>;

  /// Takes the port. Throws an input_error that names the flag.
  https_server(const serving_settings& settings, const model::logger& log);
  ~https_server();

  void start(handler on_request);
  void respond(request_id id, http_response response);

private:
  class loop;
  class session;
  std::unique_ptr<loop> loop_;
};

} // namespace usher::actors
