#pragma once

#include "usher/actors/informer/informer_actor.hpp"
#include "usher/apiclient/watch/list_watch.hpp"

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/send.hpp>

namespace usher::actors {

// What a feed sends to its actor. Each names an exchange, so that what is left of an abandoned one is
// dropped.

struct feed_piece {
  std::uint64_t exchange = 0;
  apiclient::response response;
};

struct feed_due {
  std::uint64_t exchange = 0;
};

} // namespace usher::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::actors::feed_piece)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::actors::feed_due)

namespace usher::actors {

/// Connects a list_watch to a client, inside an actor whose handle is a `Handle`.
template <class Handle>
class feed {
public:
  feed(typename Handle::pointer self, const api_access& access, const apiclient::collection& source)
    : self_(self), client_(access.client),
      source_(source, access.log,
              access.seed ? *access.seed + std::hash<std::string>{}(source.path) : std::random_device{}()) {}

  /// Lists after `delay`, abandoning what is under way.
  void start(apiclient::freshness wanted, model::duration delay = {}) {
    source_.start_afresh(wanted);
    begin_exchange(delay);
  }

  /// See `list_watch::catch_up`. It abandons what is under way.
  void catch_up(std::string version, apiclient::object_listener& listener) {
    source_.catch_up(std::move(version), listener);
    begin_exchange({});
  }

  void receive(feed_due due) {
    if (due.exchange == exchange_)
      stream_->get(source_.next_request(self_->clock().now()));
  }

  /// Nothing more is read until the result is called.
  [[nodiscard]] std::function<void()> receive(const feed_piece& piece, apiclient::object_listener& listener) {
    if (piece.exchange != exchange_)
      return [] {};
    const auto delay = source_.consume(piece.response, listener, self_->clock().now());
    return [this, delay, exchange = exchange_] {
      if (delay)
        self_->delayed_send(Handle{self_}, *delay, feed_due{exchange});
      else if (exchange == exchange_)
        stream_->resume();
    };
  }

  const apiclient::list_watch& progress() const { return source_; }

private:
  void begin_exchange(model::duration delay) {
    stream_ =
      client_->open_stream([owner = Handle{self_}, exchange = ++exchange_](apiclient::response piece) {
        caf::anon_send(owner, feed_piece{exchange, std::move(piece)});
      });
    self_->delayed_send(Handle{self_}, delay, feed_due{exchange_});
  }

  typename Handle::pointer self_;
  std::shared_ptr<apiclient::client> client_;
  apiclient::list_watch source_;
  std::unique_ptr<apiclient::stream> stream_;
  std::uint64_t exchange_ = 0;
};

} // namespace usher::actors
