#include "usher/apiclient/client.hpp"

#include "usher/apiclient/session.hpp"

namespace usher::apiclient {
namespace {

class stream_handle final : public stream {
public:
  stream_handle(event_loop& loop, session& owner, connection::handler on_piece)
    : loop_(&loop), session_(&owner) {
    state_->on_piece = std::move(on_piece);
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): it throws only if memory has run out.
  ~stream_handle() override {
    loop_->post([owner = session_, state = state_] { owner->close(state); });
  }

  void get(stream_request wanted) override {
    loop_->post(
      [owner = session_, state = state_, wanted = std::move(wanted)] { owner->get(state, wanted); });
  }

  void resume() override {
    loop_->post([state = state_] {
      if (const auto line = state->way.line)
        line->resume();
    });
  }

private:
  event_loop* loop_;
  session* session_;
  /// Once it is made, only the client's thread looks inside.
  session::stream_ptr state_ = std::make_shared<session::stream_state>();
};

} // namespace

client::client(endpoint server, client_options options)
  : client(std::move(server), std::move(options), make_network_thread()) {}

client::client(endpoint server, client_options options, std::unique_ptr<event_loop> loop)
  : loop_(std::move(loop)),
    session_(std::make_unique<session>(*loop_, std::move(server), std::move(options))) {
  loop_->post([] {}); // The first round gets the credentials.
  loop_->start(session_->hooks());
}

client::~client() {
  loop_->stop();
}

void client::send(job work) {
  loop_->post([owner = session_.get(), work = std::move(work)]() mutable { owner->submit(std::move(work)); });
}

bool client::speaks_protobuf() const {
  return session_->speaks_protobuf();
}

void client::withdraw(request call, lane kind, std::function<void()> on_too_late) {
  loop_->post([owner = session_.get(), call = std::move(call), kind, on_too_late = std::move(on_too_late)] {
    if (!owner->withdraw(call, kind))
      on_too_late();
  });
}

void client::set_permit(model::write_permit permit) {
  loop_->post([owner = session_.get(), permit] { owner->set_permit(permit); });
}

void client::report_slow_writes(std::function<void()> to) {
  loop_->post([owner = session_.get(), to = std::move(to)] { owner->report_slow_writes(to); });
}

void client::stop_writing(std::function<void()> then) {
  loop_->post([owner = session_.get(), then = std::move(then)] { owner->stop_writing(then); });
}

void client::set_rate(rate_limit rate) {
  loop_->post([owner = session_.get(), rate] { owner->set_rate(rate); });
}

void client::measure(std::function<void(model::readings)> on_readings) {
  loop_->post(
    [owner = session_.get(), on_readings = std::move(on_readings)] { on_readings(owner->measure()); });
}

std::unique_ptr<stream> client::open_stream(std::function<void(response)> on_piece) {
  return std::make_unique<stream_handle>(*loop_, *session_, std::move(on_piece));
}

} // namespace usher::apiclient
