#pragma once

#include "usher/apiclient/client.hpp"
#include "usher/apiclient/dispatcher.hpp"
#include "usher/apiclient/transport/connection_pool.hpp"
#include "usher/apiclient/write_fence.hpp"

#include <atomic>

namespace usher::apiclient {

/// A client, as its event loop sees it. Only `speaks_protobuf` may be called from another thread.
///
/// Over HTTP/1.1 each watch has a connection of its own, and a balancer may lead each to another server. So
/// that the watches share the Lease's fate, a request that shows a server to be failing has all of them
/// connect again.
class session {
public:
  struct stream_state : std::enable_shared_from_this<stream_state> {
    connection::handler on_piece;
    pooled_connection way;
    stream_request request;
    unsigned generation = 0; ///< Of the credential that the request carries.
    unsigned gets = 0;       ///< Tells whether the one that waits for a credential has been abandoned.
    bool has_status = false;
  };
  using stream_ptr = std::shared_ptr<stream_state>;

  /// Throws an input_error.
  session(event_loop& loop, endpoint server, client_options options);

  event_loop::hooks hooks();

  void submit(job work);
  bool withdraw(const request& call, lane kind) { return dispatcher_.withdraw(call, kind); }
  void get(const stream_ptr& state, stream_request wanted);
  void close(const stream_ptr& state);
  void set_permit(model::write_permit permit);
  void stop_writing(std::function<void()> then);
  void set_rate(rate_limit rate) { dispatcher_.set_rate(rate); }
  void report_slow_writes(std::function<void()> to) { on_slow_writes_ = std::move(to); }
  model::readings measure() const;
  bool speaks_protobuf() const { return speaks_protobuf_; }

private:
  using sent_job = dispatcher::sent_job;

  struct finished_job {
    result_handler on_result;
    model::write_result result;
    std::string body;
  };

  model::duration end_round();
  void pump();
  /// Returns when to look again.
  model::instant protect_slow_writes();
  /// Likewise.
  model::instant await_last_writes();

  void send(sent_job work);
  void send_later(sent_job work);
  std::optional<std::string> compose(pending_job& work);
  void conclude(sent_job work, pooled_connection way, response answer);
  void finish(sent_job work, response answer);

  void start(stream_state& state);
  void start_later(const stream_ptr& state);
  void hand_over(stream_state& state, response piece);

  /// For a request that has shown that the server at the end of `way` may be failing.
  void distrust(const pooled_connection& way, bool cuts_lists);
  void reconnect(bool cuts_lists);
  /// Whether a request can be written now as far as credentials go.
  bool can_sign(unsigned tls_epoch) const { return tls_epoch == tls_epoch_ && credentials_.is_ready(); }
  void count(const std::string& method, int status);
  std::string format(const request& call, std::string_view more_query = {}) const;

  event_loop* loop_;
  std::shared_ptr<const endpoint> server_;
  client_options options_;
  std::string authority_;
  std::string target_prefix_;
  std::string fixed_headers_;
  credentials credentials_;
  model::instant credentials_due_ = model::instant::min();
  unsigned tls_epoch_ = 0; ///< Counts the changes of certificate or authority.
  connection_pool connections_;
  dispatcher dispatcher_;
  write_fence fence_;
  std::function<void()> on_slow_writes_;
  std::function<void()> on_writes_ended_;
  std::vector<stream_ptr> streams_;
  std::vector<finished_job> results_;
  model::readings readings_;
  bool is_stream_behind_ = false;
  std::atomic<bool> speaks_protobuf_ = false;
  model::instant alarm_ = model::instant::max();
  model::instant next_slow_check_;
  model::instant next_reconnection_;
  model::instant next_complaint_;
};

} // namespace usher::apiclient
