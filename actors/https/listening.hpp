#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>

namespace usher::actors {

/// As in Go, either spelling of the unspecified address means both families, where there are both.
/// Throws a boost::system::system_error.
inline void start_listening(boost::asio::ip::tcp::acceptor& acceptor, boost::asio::ip::tcp::endpoint place,
                            bool shares_port = false) {
  namespace ip = boost::asio::ip;
  if (place.address().is_unspecified()) {
    boost::system::error_code error;
    acceptor.open(ip::tcp::v6(), error);
    if (!error)
      acceptor.set_option(ip::v6_only{false}, error);
    place.address(error ? ip::address{ip::address_v4::any()} : ip::address_v6::any());
  }
  if (!acceptor.is_open())
    acceptor.open(place.protocol());
  acceptor.set_option(ip::tcp::acceptor::reuse_address{true});
  acceptor.set_option(boost::asio::detail::socket_option::boolean<SOL_SOCKET, SO_REUSEPORT>{shares_port});
  acceptor.bind(place);
  acceptor.listen();
}

} // namespace usher::actors
