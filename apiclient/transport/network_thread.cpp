#include "usher/apiclient/transport/dialer.hpp"
#include "usher/apiclient/transport/event_loop.hpp"
#include "usher/apiclient/transport/layered_socket.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>

#include <csignal>
#include <sys/resource.h>
#include <thread>

namespace usher::apiclient {
namespace {

namespace asio = boost::asio;

/// A write to a server that has hung up is then only an error, whatever a host program does with the signal.
void block_sigpipe_in_this_thread() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

class network_thread final : public event_loop {
public:
  void start(hooks owner) override {
    owner_ = std::move(owner);
    thread_ = std::thread{[this] { run(); }};
  }

  void stop() override {
    io_.stop();
    thread_.join();
  }

  void post(std::function<void()> task) override { asio::post(io_, std::move(task)); }

  model::instant now() const override { return std::chrono::steady_clock::now(); }

  void set_alarm(model::instant when) override {
    alarm_.expires_at(when);
    alarm_.async_wait([this](boost::system::error_code cancelled) {
      if (!cancelled)
        owner_.on_alarm();
    });
  }

  std::shared_ptr<connection> make_connection(const std::shared_ptr<const endpoint>& server,
                                              tls_context tls) override {
    if (const auto& proxy = server->proxy; !dialer_)
      dialer_.emplace(io_, proxy ? proxy->host : server->host, proxy ? proxy->port : server->port);
    return make_tcp_connection(*dialer_, ticket_, server, std::move(tls));
  }

  std::size_t spare_connections() const override {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur / 2;
  }

private:
  /// Waking up costs more than reading an answer does, here and in whoever is told. So under load the thread
  /// lets answers pile up for a moment, and its owner then hands them over together.
  void run() {
    constexpr int most_at_once = 1000;
    block_sigpipe_in_this_thread();
    while (io_.run_one() > 0) {
      for (int handled = 0; handled < most_at_once && io_.poll_one() > 0;)
        ++handled;
      std::this_thread::sleep_for(owner_.after_round());
    }
  }

  tls_ticket ticket_;
  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{io_.get_executor()};
  asio::steady_timer alarm_{io_};
  std::optional<dialer> dialer_;
  hooks owner_;
  std::thread thread_;
};

} // namespace

std::unique_ptr<event_loop> make_network_thread() {
  return std::make_unique<network_thread>();
}

} // namespace usher::apiclient
