#include "usher/test/support/surroundings/network.hpp"

#include <algorithm>
#include <utility>

namespace usher::test {

using namespace std::chrono_literals;
using apiclient::response;

/// Both ends of one connection. It keeps to the contract of apiclient::connection, without the read-ahead.
class network::line final : public apiclient::connection,
                            public client_end,
                            public std::enable_shared_from_this<line> {
public:
  line(network& route, process_id owner, std::shared_ptr<task_queue> tasks)
    : network_(&route), time_(&route.scene_->time), owner_(owner), tasks_(std::move(tasks)),
      latency_(route.scene_->between(1ms, 3ms)) {}

  void exchange(composer compose, model::duration limit, handler on_response) override {
    begin(std::move(compose), limit, std::move(on_response), false);
  }

  void stream(composer compose, model::duration limit, handler on_piece) override {
    begin(std::move(compose), limit, std::move(on_piece), true);
  }

  void resume() override {
    may_deliver_ = true;
    deliver();
  }

  void cut_short() override {
    answer_.withheld |= !answer_.finished && answer_.error.empty();
    is_closed_ = answer_.finished = true;
    deliver();
  }

  bool reusable() override { return !is_closed_ && !handler_ && !has_heard_goodbye_; }
  void avoid_its_address() override {} // The balancer has only one.

  void close() override {
    handler_ = nullptr;
    compose_ = nullptr;
    is_closed_ = true;
  }

  process_id owner() const override { return owner_; }
  bool is_open() const override { return !is_closed_ && !is_hung_up_; }
  bool has_owner_ended() const override { return tasks_->has_ended; }

  void send(response piece, std::function<void()> on_arrival) override {
    if (is_silent || !is_open())
      return;
    used_at = time_->now();
    time_->after(latency_,
                 [self = shared_from_this(), piece = std::move(piece), on_arrival = std::move(on_arrival)] {
                   if (on_arrival && !self->is_closed_)
                     on_arrival();
                   self->on_client([piece](line& me) { me.read(piece); });
                 });
  }

  void hang_up() override {
    if (std::exchange(is_hung_up_, true) || is_silent)
      return;
    time_->after(latency_, [self = shared_from_this()] {
      self->has_heard_goodbye_ = true;
      self->on_client([](line& me) { me.fail_if_waiting("connection reset"); });
    });
  }

  bool is_silent = false;
  model::duration used_at{};

private:
  /// The client's thread may be frozen, or gone.
  void on_client(std::function<void(line&)> task) {
    tasks_->add([self = shared_from_this(), task = std::move(task)] {
      if (!self->is_closed_)
        task(*self);
    });
  }

  void begin(composer compose, model::duration limit, handler on_answer, bool is_stream) {
    compose_ = std::move(compose);
    limit_ = limit;
    handler_ = std::move(on_answer);
    is_stream_ = is_stream;
    may_deliver_ = true;
    answer_ = {};
    network_->auditor_->note_attempt(owner_);
    if (server_ != nullptr) {
      write();
      return;
    }
    time_->after(2 * latency_, [self = shared_from_this()] {
      self->used_at = self->time_->now();
      self->server_ = self->network_->accept(self);
      self->on_client([](line& me) { me.server_ != nullptr ? me.write() : me.fail("connection refused"); });
    });
  }

  void write() {
    auto bytes = std::exchange(compose_, nullptr)();
    if (!bytes) {
      answer_.withheld = true;
      fail("the request was withheld");
      return;
    }
    answer_.sent = true;
    used_at = time_->now();
    set_deadline();
    time_->after(latency_, [self = shared_from_this(), bytes = std::move(*bytes)] {
      if (!self->is_silent && !self->is_hung_up_)
        self->server_->receive(self, bytes);
    });
  }

  void read(const response& piece) {
    answer_.status = piece.status;
    answer_.retry_after = piece.retry_after;
    answer_.body += piece.body;
    answer_.finished = piece.finished;
    if (is_stream_ && !piece.finished)
      set_deadline();
    deliver();
  }

  /// This also keeps the connection alive while it waits.
  void set_deadline() {
    time_->after(limit_, [self = shared_from_this(), number = ++deadlines_] {
      if (number == self->deadlines_)
        self->on_client([number](line& me) {
          if (number != me.deadlines_ || me.answer_.finished)
            return;
          me.answer_.timed_out = true;
          me.fail("timed out");
        });
    });
  }

  void fail_if_waiting(const char* cause) {
    if (!answer_.finished)
      fail(cause);
  }

  void fail(const char* cause) {
    network_->scene_->trace("a connection of process {} fails: {}", owner_.number, cause);
    answer_.error = cause;
    cut_short();
  }

  void deliver() {
    if (!handler_ || !may_deliver_ || !(answer_.finished || (is_stream_ && !answer_.body.empty())))
      return;
    may_deliver_ = false;
    auto body = std::exchange(answer_.body, {});
    auto piece = answer_;
    piece.body = std::move(body);
    const auto receiver = piece.finished ? std::exchange(handler_, nullptr) : handler_;
    receiver(std::move(piece));
  }

  network* network_;
  timeline* time_;
  process_id owner_;
  std::shared_ptr<task_queue> tasks_;
  model::duration latency_;
  api_server* server_ = nullptr;
  bool is_closed_ = false;  ///< By the client.
  bool is_hung_up_ = false; ///< By the server or the balancer.
  bool has_heard_goodbye_ = false;
  unsigned deadlines_ = 0; ///< Only the last one counts.

  // Of the exchange under way.
  composer compose_;
  model::duration limit_{};
  handler handler_;
  response answer_;
  bool is_stream_ = false;
  bool may_deliver_ = false;
};

network::network(scene& shared, object_store& store, auditor& checks)
  : scene_(&shared),
    auditor_(&checks), servers_{api_server{0, shared, store, checks}, api_server{1, shared, store, checks}} {
  store.on_change = [this] { catch_up(); };
}

std::unique_ptr<simulated_loop> network::make_loop(process_id owner) {
  return std::make_unique<simulated_loop>(scene_->time, (1 + scene_->roll.below(100)) * 1h,
                                          [this, owner](std::shared_ptr<task_queue> tasks) {
                                            return std::make_shared<line>(*this, owner, std::move(tasks));
                                          });
}

api_server* network::accept(const std::shared_ptr<line>& caller) {
  const auto& faults = scene_->faults;
  if (faults.is_down) {
    scene_->count(fault::outage);
    return nullptr;
  }
  lines_.push_back(caller);
  const auto is_callers = [&](const auto& each) { return each->owner().number == caller->owner().number; };
  auditor_->note_connections(std::ranges::count_if(open_lines(), is_callers));
  turn_ = faults.server_out_of_turn                                 ? 1 - *faults.server_out_of_turn
          : scene_->balances_in_turns || faults.server_without_etcd ? 1 - turn_
                                                                    : 0;
  return &servers_[turn_];
}

std::vector<std::shared_ptr<network::line>> network::open_lines() {
  std::vector<std::shared_ptr<line>> result;
  for (const auto& weak : lines_)
    if (auto each = weak.lock(); each && each->is_open())
      result.push_back(std::move(each));
  lines_.assign(result.begin(), result.end());
  return result;
}

void network::catch_up() {
  for (auto& each : servers_)
    each.catch_up();
}

void network::restart_servers() {
  for (auto& each : servers_)
    each.restart();
  for (const auto& each : open_lines())
    each->hang_up();
}

void network::cut(std::size_t one_in) {
  for (const auto& each : open_lines()) {
    if (scene_->roll.one_in(one_in)) {
      scene_->count(fault::cut_connections);
      each->hang_up();
    }
  }
}

void network::silence(std::size_t one_in) {
  for (const auto& each : open_lines())
    if (scene_->roll.one_in(one_in) && !std::exchange(each->is_silent, true))
      scene_->count(fault::silent_connections);
}

void network::cut_those_idle_for(model::duration limit) {
  for (const auto& each : open_lines()) {
    if (scene_->time.now() - each->used_at >= limit) {
      scene_->count(fault::idle_timeouts);
      each->hang_up();
    }
  }
}

} // namespace usher::test
