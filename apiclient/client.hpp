#pragma once

#include "usher/apiclient/auth/endpoint.hpp"
#include "usher/apiclient/flow_control.hpp"
#include "usher/apiclient/job.hpp"
#include "usher/model/base/logger.hpp"
#include "usher/model/base/readings.hpp"

namespace usher::apiclient {

class event_loop;
class session;

struct client_options {
  rate_limit rate;
  std::string user_agent = "usher";
  model::logger log;
  std::string peer = "the API server"; ///< For the log.
  bool wants_protobuf = true;          ///< Otherwise it asks for JSON, and sends that.
};

/// Long GETs, one after another, on a connection of their own and outside the rate limit.
class stream {
public:
  virtual ~stream() = default;
  /// Abandons the answer before, if it is not finished.
  virtual void get(stream_request wanted) = 0;
  /// Asks for the next piece. The first piece of an answer needs no asking.
  virtual void resume() = 0;
};

/// Talks to an API server, on a thread of its own. Any thread may call it, and no call blocks. Handlers run
/// on the client's thread, so they should only pass a message on.
class client {
public:
  /// Throws an input_error if a certificate, a key, the exec plugin or a proxy variable is unusable.
  client(endpoint server, client_options options);
  /// The same on `loop`, in place of a thread and the network.
  client(endpoint server, client_options options, std::unique_ptr<event_loop> loop);
  /// Drops the requests under way, without calling their handlers, and kills a running exec plugin.
  ~client();

  void send(job work);
  /// Whether the server has answered in protobuf, and so would read that too.
  bool speaks_protobuf() const;
  /// Ends the job with this request as `withheld`, if no try of it can have reached a server. Otherwise it
  /// calls `on_too_late`.
  void withdraw(request call, lane kind, std::function<void()> on_too_late);
  /// The permit is checked as each request is put on the wire, however long that has waited.
  void set_permit(model::write_permit permit);
  /// `to` is called again and again while a write is so slow that it may need a Lease of `full_write_time`.
  void report_slow_writes(std::function<void()> to);
  /// From now on the Lease permits only Events, whichever permit is in force. `then` is called once no
  /// earlier write can commit any more. Bindings are not waited for: the binder knows more about those.
  void stop_writing(std::function<void()> then);
  void set_rate(rate_limit rate);
  void measure(std::function<void(model::readings)> on_readings);
  /// The stream must not outlive the client.
  std::unique_ptr<stream> open_stream(std::function<void(response)> on_piece);

private:
  std::unique_ptr<event_loop> loop_;
  std::unique_ptr<session> session_;
};

} // namespace usher::apiclient
