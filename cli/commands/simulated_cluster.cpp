#include "usher/cli/commands/simulated_cluster.hpp"

#include "usher/actors/cluster/memory_cluster_actor.hpp"
#include "usher/actors/scheduler.hpp"
#include "usher/cli/commands/progress_bar.hpp"
#include "usher/model/base/metrics.hpp"

namespace usher::cli {

namespace {

using namespace messages;

[[noreturn]] void fail() {
  throw std::runtime_error{"the simulation failed, for the reason logged above"};
}

std::size_t attempts_in(const model::readings& readings) {
  double sum = 0;
  for (const auto& [key, series] : readings.all())
    sum += key.first == model::metrics::attempts.name ? series.value : 0;
  return static_cast<std::size_t>(sum);
}

} // namespace

simulated_cluster::simulated_cluster(actors::scheduler_settings settings,
                                     std::optional<actors::transport_settings> transport,
                                     edit_cluster objects)
  : stage_(std::move(transport)),
    cluster_(stage_.own(actors::spawn_memory_cluster(stage_.system(), settings.log))) {
  settings.identity = make_identity();
  settings.policy = actors::run_policy::simulation();
  edit(std::move(objects));
  scheduler_ =
    stage_.own(actors::spawn_scheduler(stage_.system(), settings, cluster_, {}, stage_.start_network()));
  stage_.self()->monitor(scheduler_); // One that fails leaves its requests unanswered.
}

void simulated_cluster::edit(edit_cluster edits) {
  stage_.self()->send(cluster_, std::move(edits));
  if (scheduler_) // The answer comes once the scheduler has taken the changes.
    stage_.self()
      ->request(cluster_, caf::infinite, list_contents{})
      .receive([](const cluster_contents&) {}, [](const caf::error&) { fail(); });
}

cluster_contents simulated_cluster::come_to_rest(const std::function<void(std::size_t)>& on_progress) {
  cluster_contents contents;
  do {
    await_idle(on_progress);
    stage_.self()
      ->request(cluster_, caf::infinite, list_contents{})
      .receive([&](cluster_contents& answer) { contents = std::move(answer); },
               [](const caf::error&) { fail(); });
  } while (std::exchange(deallocations_, contents.deallocations) != contents.deallocations);
  return contents;
}

void simulated_cluster::await_idle(const std::function<void(std::size_t)>& on_progress) {
  const auto& self = stage_.self();
  self->send(scheduler_, messages::await_idle{});
  for (bool is_idle = false; !is_idle;)
    self->receive([&](idle) { is_idle = true; }, [](const caf::down_msg&) { fail(); },
                  [](const caf::error&) { fail(); },
                  [&](const model::readings& readings) {
                    if (on_progress)
                      on_progress(attempts_in(readings));
                  },
                  caf::after(progress_bar::interval) >>
                    [&] {
                      if (on_progress)
                        self->send(scheduler_, measure{});
                    });
}

} // namespace usher::cli
