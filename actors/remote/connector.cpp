#include "usher/actors/remote/connector.hpp"

#include "usher/actors/https/listening.hpp"
#include "usher/apiclient/http/url.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <caf/io/scribe.hpp>

#include <deque>
#include <thread>

namespace usher::actors {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

std::string address_of(const tcp::endpoint& place) {
  return apiclient::join_host_port(place.address().to_string(), std::to_string(place.port()));
}

messages::addresses_found resolve(const std::string& name) {
  messages::addresses_found found{name};
  try {
    const auto [host, port] = apiclient::split_host_port(name);
    asio::io_context unused;
    for (const auto& each : tcp::resolver{unused}.resolve(host, port, tcp::resolver::numeric_service))
      found.addresses.push_back(address_of(each.endpoint()));
  } catch (const boost::system::system_error& failure) {
    if (failure.code() != asio::error::host_not_found && failure.code() != asio::error::no_data)
      found.problem = failure.code().message();
  }
  return found;
}

} // namespace

class connector::loop {
public:
  loop(caf::actor_system& actors, transport_settings given) : system(&actors), settings(std::move(given)) {}

  ~loop() {
    io.stop();
    thread_.join();
  }

  void accept(const link_handler& on_link);

  caf::actor_system* system;
  transport_settings settings;
  asio::io_context io{1};
  tcp::acceptor acceptor{io};

private:
  void make_room();
  void log_failure(const std::string& peer, const link_error& why);

  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{io.get_executor()};
  asio::steady_timer pause_{io};
  std::deque<std::weak_ptr<pending_connection>> accepted_; ///< Oldest first.
  model::instant quiet_until_;
  std::thread thread_{[this] { io.run(); }};
};

/// One connection, until its handshake is over and CAF takes it.
class connector::pending_connection : public std::enable_shared_from_this<pending_connection> {
public:
  pending_connection(loop& owner, tcp::socket socket, link_handler on_link, failure_handler on_failure)
    : owner_(&owner), socket_(std::move(socket)), timer_(owner.io, time_limit), on_link_(std::move(on_link)),
      on_failure_(std::move(on_failure)) {}

  void dial(const tcp::endpoint& place) {
    start_timer();
    socket_.async_connect(place, step(handshake::side::dialling));
  }

  /// Nothing is spent on a peer until it has sent something.
  void await_peer() {
    start_timer();
    socket_.async_wait(tcp::socket::wait_read, step(handshake::side::listening));
  }

  bool has_begun_handshake() const { return handshake_.has_value(); }

  void fail(const link_error& why) {
    if (std::exchange(is_over_, true))
      return;
    error_code ignored;
    socket_.close(ignored);
    timer_.cancel();
    on_failure_(why);
  }

private:
  void start_timer() {
    timer_.async_wait([self = shared_from_this()](error_code) {
      self->fail({"there was no answer in time", false});
    });
  }

  std::function<void(error_code)> step(handshake::side own) {
    return [self = shared_from_this(), own](error_code error) {
      if (error)
        self->fail({error.message(), false});
      try {
        if (!self->is_over_)
          self->advance_handshake(own);
      } catch (const link_error& why) {
        self->fail(why);
      } catch (const std::exception& other) {
        self->fail({other.what(), false});
      }
    };
  }

  void advance_handshake(handshake::side own) {
    if (!handshake_) {
      socket_.native_non_blocking(true);
      socket_.set_option(tcp::no_delay{true});
      owner_->settings.credentials->refresh();
      handshake_.emplace(*owner_->system, socket_.native_handle(), own, owner_->settings.release);
    }
    if (!handshake_->advance()) {
      socket_.async_wait(tcp::socket::wait_read, step(own));
      return;
    }
    is_over_ = true;
    timer_.cancel();
    socket_.release();
    on_link_(handshake_->finish());
  }

  loop* owner_;
  tcp::socket socket_;
  asio::steady_timer timer_;
  link_handler on_link_;
  failure_handler on_failure_;
  std::optional<handshake> handshake_;
  bool is_over_ = false;
};

void connector::loop::accept(const link_handler& on_link) {
  acceptor.async_accept([this, on_link](error_code error, tcp::socket socket) {
    if (error) { // Out of file descriptors, most likely.
      settings.log.warning("cannot accept a scheduler's connection: {}", error.message());
      pause_.expires_after(1s);
      pause_.async_wait([this, on_link](error_code) { accept(on_link); });
      return;
    }
    make_room();
    const auto on_failure = [this, from = address_of(socket.remote_endpoint(error))](const link_error& why) {
      log_failure(from, why);
    };
    const auto accepted = std::make_shared<pending_connection>(*this, std::move(socket), on_link, on_failure);
    accepted_.push_back(accepted);
    accepted->await_peer();
    accept(on_link);
  });
}

void connector::loop::make_room() {
  std::erase_if(accepted_, [](const auto& each) { return each.expired(); });
  if (accepted_.size() < max_handshakes)
    return;
  const auto least = std::ranges::min_element(
    accepted_, {}, [](const auto& each) { return each.lock()->has_begun_handshake(); });
  least->lock()->fail({"too many others are waiting", false});
  accepted_.erase(least);
}

/// Anyone can cause these lines, so there is one a second at most. A probe of the port is worth none.
void connector::loop::log_failure(const std::string& peer, const link_error& why) {
  const auto now = std::chrono::steady_clock::now();
  if (why.is_refusal && now >= quiet_until_) {
    quiet_until_ = now + 1s;
    settings.log.warning("refusing {}: {}", peer, why.what());
  } else {
    settings.log.info(4, "dropping {}: {}", peer, why.what());
  }
}

connector::connector(caf::actor_system& system, transport_settings settings)
  : loop_(std::make_unique<loop>(system, std::move(settings))) {}

connector::~connector() = default;

/// The system's resolver cannot be interrupted, so each lookup gets a thread that nobody waits for.
void connector::look_up(const std::string& name, std::function<void(messages::addresses_found)> on_result) {
  std::thread{[name, on_result = std::move(on_result)] { on_result(resolve(name)); }}.detach();
}

void connector::dial(const std::string& address, link_handler on_link, failure_handler on_failure) {
  const auto [host, port] = apiclient::split_host_port(address);
  const tcp::endpoint place{asio::ip::make_address(host),
                            static_cast<std::uint16_t>(std::stoi(std::string{port}))};
  asio::post(loop_->io, [owner = loop_.get(), place, on_link = std::move(on_link),
                         on_failure = std::move(on_failure)] {
    std::make_shared<pending_connection>(*owner, tcp::socket{owner->io}, on_link, on_failure)->dial(place);
  });
}

std::string connector::listen(const std::string& name, link_handler on_link) {
  try {
    const auto [host, port] = apiclient::split_host_port(name);
    const auto places =
      tcp::resolver{loop_->io}.resolve(host.empty() ? "0.0.0.0" : host, port, tcp::resolver::numeric_service);
    start_listening(loop_->acceptor, *places.begin());
  } catch (const boost::system::system_error& failure) {
    throw model::input_error{fmt::format("cannot listen on {}: {}", name, failure.code().message())};
  }
  auto taken = address_of(loop_->acceptor.local_endpoint());
  asio::post(loop_->io, [owner = loop_.get(), on_link = std::move(on_link)] { owner->accept(on_link); });
  return taken;
}

} // namespace usher::actors
