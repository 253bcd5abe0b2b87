#pragma once

#include "usher/model/base/time.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>

#include <vector>

namespace usher::apiclient {

/// Opens TCP connections to one name and port, on the thread that runs the io_context.
///
/// All connections share one lookup. Its last good answer is used at once, while a newer one is fetched. The
/// address that last worked is tried first, and the next one joins in whenever those before it have failed or
/// have been silent for a moment.
class dialer {
public:
  using tcp = boost::asio::ip::tcp;

  struct outcome {
    std::optional<tcp::socket> socket;
    tcp::endpoint address;
    const char* doing = ""; ///< If there is no socket: what failed, and why.
    std::string cause;
  };
  using handler = std::function<void(outcome)>;

  class attempt;

  dialer(boost::asio::io_context& io, std::string host, std::string port);

  boost::asio::io_context& io() const { return *io_; }

  /// Calls `on_end` later, at most once. The attempt has no time limit, and ends when the result is dropped.
  [[nodiscard]] std::shared_ptr<attempt> dial(handler on_end);
  /// The other addresses go first from now on.
  void avoid(const tcp::endpoint& address);
  /// Whether the name has ever been resolved.
  bool has_addresses() const { return !addresses_.empty(); }

private:
  void look_up();
  void adopt(const tcp::resolver::results_type& found);

  boost::asio::io_context* io_;
  std::string host_;
  std::string port_;
  tcp::resolver resolver_;
  std::vector<tcp::endpoint> addresses_; ///< The best first.
  model::instant next_lookup_;
  bool is_looking_up_ = false;
  std::vector<std::weak_ptr<attempt>> awaiting_lookup_;
};

} // namespace usher::apiclient
