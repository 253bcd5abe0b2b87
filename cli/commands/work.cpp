#include "usher/actors/remote/worker_actor.hpp"
#include "usher/cli/commands/commands.hpp"
#include "usher/cli/daemon/endpoints.hpp"
#include "usher/cli/daemon/runtime.hpp"
#include "usher/cli/daemon/setup.hpp"

namespace usher::cli {
namespace {

class worker_process {
public:
  worker_process(const options& given, const model::logger& log)
    : given_(&given), transport_(transport_of(given, log).value()), stage_(transport_) {}

  worker_process(const worker_process&) = delete;
  worker_process& operator=(const worker_process&) = delete;
  ~worker_process() { exit_deadline::start(); }

  int run() {
    const auto& log = transport_.log;
    const auto plugins = [given = given_](const plugins::features& enabled) {
      return plugins_of(*given, enabled);
    };
    const auto worker =
      stage_.own(actors::spawn_worker(stage_.system(), {.identity = make_identity(),
                                                        .plugins = plugins,
                                                        .shards = given_->shards.value_or(1),
                                                        .has_shard_threads = true,
                                                        .log = log}));
    worker->attach_functor([this] { bell_.ring(); });
    const auto endpoint = publish_worker(worker, given_->listen, transport_);
    if (const auto endpoints = open_endpoints(*given_, nullptr, bell_, log)) {
      const auto admin = stage_.own(spawn_admin(stage_.system(), *endpoints));
      admin->attach_functor([this] { bell_.ring(); });
      stage_.self()->send(admin, messages::process_facts{"{}", measure_at_start()});
      stage_.self()->send(admin, messages::oversee{worker});
    }

    if (bell_.wait() != signal_waiter::caller::stop)
      return fell_short;
    log.info(0, "stopping, once the nodes have been handed over");
    stage_.self()->send(worker, messages::shut_down{});
    bell_.wait(); // A second signal cuts this short.
    return succeeded;
  }

private:
  const options* given_;
  actors::transport_settings transport_;
  signal_waiter bell_;
  runtime stage_;
};

} // namespace

int work(const options& given, const model::logger& log) {
  const exit_deadline deadline;
  return worker_process{given, log}.run();
}

} // namespace usher::cli
