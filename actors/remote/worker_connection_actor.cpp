#include "usher/actors/remote/worker_connection_actor.hpp"

#include "usher/actors/shell.hpp"

namespace usher::actors {
namespace {

using namespace messages;

constexpr auto longest_hello = 5s;

class worker_connection {
public:
  worker_connection(worker_connection_actor::pointer self, worker_connection_settings settings)
    : self_(self), settings_(std::move(settings)) {
    self_->request(settings_.network, caf::infinite, dial{address()})
      .then([this](const dialled& result) { send_hello(result); }, leave_to_supervisor);
  }

  /// A worker that has nodes hands them over first.
  void retire() const {
    if (has_joined_)
      self_->send(settings_.coordinator, retire_worker{self_->id()});
    else
      end(worker_status::gone, "");
  }

  void end(worker_status status, std::string reason) const {
    self_->send(settings_.worker_manager, worker_report{address(), status, std::move(reason)});
    self_->quit();
  }

private:
  const std::string& address() const { return settings_.hello.address; }

  void send_hello(const dialled& result) {
    if (!result.worker) {
      end(result.was_refused ? worker_status::refused : worker_status::unreachable, result.problem);
      return;
    }
    self_->request(result.worker, longest_hello, attach{settings_.hello, self_})
      .then([this](attached& answer) { join(std::move(answer)); },
            [this](const caf::error&) { end(worker_status::unreachable, "it did not answer the hello"); });
  }

  void join(attached answer) {
    auto& [outcome, reason, identity] = answer.hello_reply;
    if (outcome != hello_reply::result::welcome) {
      end(outcome == hello_reply::result::repeated ? worker_status::duplicate : worker_status::refused,
          std::move(reason));
      return;
    }
    has_joined_ = true;
    for (const auto& shard : answer.shards)
      self_->monitor(shard);
    self_->send(settings_.coordinator, worker_joined{{self_->id(), address(), std::move(identity)},
                                                     settings_.profiles,
                                                     std::move(answer.shards),
                                                     self_});
    self_->send(settings_.worker_manager, worker_report{address(), worker_status::serving});
  }

  worker_connection_actor::pointer self_;
  worker_connection_settings settings_;
  bool has_joined_ = false;
};

struct worker_connection_state {
  static inline const char* name = "usher.worker-connection";
  std::optional<worker_connection> connection;
};

worker_connection_actor::behavior_type
serve_worker_connection(worker_connection_actor::stateful_pointer<worker_connection_state> self,
                        const worker_connection_settings& settings) {
  log_exceptions(self, settings.log);
  const auto& connection = self->state.connection.emplace(self, settings);
  self->set_down_handler([&connection](const caf::down_msg& shard) {
    connection.end(worker_status::gone, shard.reason == caf::exit_reason::remote_link_unreachable
                                          ? "the connection has closed or fallen silent"
                                          : "it has ended its shard");
  });
  return {
    [&connection](worker_leaving) { connection.retire(); },
    [&connection](detach& order) { connection.end(order.status, std::move(order.reason)); },
  };
}

} // namespace

worker_connection_actor spawn_worker_connection(caf::actor_system& system,
                                                worker_connection_settings settings) {
  return system.spawn(serve_worker_connection, std::move(settings));
}

} // namespace usher::actors
