#pragma once

#include "usher/apiclient/dispatcher.hpp"
#include "usher/apiclient/endpoint.hpp"
#include "usher/model/logger.hpp"
#include "usher/model/readings.hpp"

namespace usher::apiclient {

struct client_options {
  rate_limit rate;
  std::string user_agent = "usher";
  model::logger log;
  std::string peer = "the API server"; ///< For the log.
};

/// Long GETs, one after another, on a connection of their own and outside the rate limit.
class stream {
public:
  virtual ~stream() = default;
  /// Abandons the answer before, if it is not finished. This one fails if the server is silent for too long.
  virtual void get(std::string target, model::duration silence_limit) = 0;
  /// Asks for the next piece. The first piece of an answer needs no asking.
  virtual void resume() = 0;
};

/// Talks to an API server, on a thread of its own. Any thread may call it, and no call blocks. Handlers run
/// on the client's thread, so they should only pass a message on.
class client {
public:
  /// Throws an input_error if a certificate, a key, the exec plugin or a proxy variable is unusable.
  client(endpoint server, client_options options);
  /// Drops the requests under way, without calling their handlers, and kills a running exec plugin.
  ~client();

  void send(job work);
  /// The permit is checked as each request is put on the wire, however long that has waited.
  void set_permit(model::write_permit permit);
  void set_rate(rate_limit rate);
  void measure(std::function<void(model::readings)> on_readings);
  /// The stream must not outlive the client.
  std::unique_ptr<stream> open_stream(std::function<void(response)> on_piece);

private:
  class loop;
  class stream_handle;
  std::unique_ptr<loop> loop_;
};

} // namespace usher::apiclient
