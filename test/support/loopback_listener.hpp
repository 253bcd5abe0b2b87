#pragma once

#include "usher/apiclient/auth/endpoint.hpp"

#include <netinet/in.h>
#include <stdexcept>
#include <unistd.h>
#include <vector>

namespace usher::test {

/// A plain HTTP server that says only what the test says. Its calls block.
class loopback_listener {
public:
  loopback_listener() {
    sockaddr_in place{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof place;
    auto* address = reinterpret_cast<sockaddr*>(&place);
    if (bind(sockets_[0], address, size) != 0 || listen(sockets_[0], 64) != 0 ||
        getsockname(sockets_[0], address, &size) != 0)
      throw std::runtime_error{"cannot listen on loopback"};
    endpoint.port = std::to_string(ntohs(place.sin_port));
  }
  loopback_listener(const loopback_listener&) = delete;
  loopback_listener& operator=(const loopback_listener&) = delete;
  ~loopback_listener() {
    for (const int each : sockets_)
      close(each);
  }

  int accept() { return sockets_.emplace_back(::accept(sockets_[0], nullptr, nullptr)); }

  /// What comes next. Empty if the client has hung up.
  static std::string hear(int line) {
    std::string bytes(4096, '\0');
    bytes.resize(std::max<ssize_t>(0, recv(line, bytes.data(), bytes.size(), 0)));
    return bytes;
  }

  static void say(int line, std::string_view bytes) { send(line, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  /// An orderly end first, so that the reset for whatever is unread breaks the client's pipe.
  void hang_up(int line) {
    std::erase(sockets_, line);
    shutdown(line, SHUT_WR);
    close(line);
  }

  apiclient::endpoint endpoint{.tls = false, .host = "127.0.0.1"};

private:
  std::vector<int> sockets_{socket(AF_INET, SOCK_STREAM, 0)};
};

} // namespace usher::test
