#include "usher/test/support/rig.hpp"

#include "usher/actors/remote/worker_actor.hpp"
#include "usher/actors/scheduler.hpp"
#include "usher/scheduling/cycle/cache.hpp"
#include "usher/test/support/deterministic_runtime.hpp"

#include <caf/event_based_actor.hpp>
#include <caf/typed_event_based_actor.hpp>

namespace usher::test {
namespace {

using namespace messages;
using namespace std::chrono_literals;

worker_endpoint spawn_stuck_worker(caf::actor_system& system) {
  const auto shard = system.spawn(
    [](caf::event_based_actor* self, int /*unused*/) -> caf::behavior {
      return {[self](const scheduling::shard_request&) { return self->make_response_promise(); }};
    },
    0);
  return system.spawn(
    [](worker_endpoint::pointer /*self*/, const shard_actor& own) -> worker_endpoint::behavior_type {
      return {[own](const attach&) { return attached{{}, {own}}; }};
    },
    caf::actor_cast<shard_actor>(shard));
}

} // namespace

struct rig::runtime : deterministic_runtime {
  runtime(rig& test, plugins::profiles_ptr profiles) : owner(test), watched(std::move(profiles)) {}

  rig& owner;
  usher::scheduling::cache watched;
  cluster_actor server;
  scheduler_actor scheduler;
  network_actor network;
  std::map<std::string, worker_endpoint> workers;
  change_sink sink;
  bool awaiting_sink = false;
  std::vector<submit_writes> put_off;
  std::string state = "running";

  void serve(const submit_writes& request) {
    for (const auto& each : request.writes) {
      const auto result = owner.answer ? owner.answer(each.write) : owner.cluster.apply(each.write);
      if (!result) {
        put_off.push_back({{each}, request.reply_to});
        continue;
      }
      if (const auto* event = std::get_if<model::record_event>(&each.write))
        owner.events.push_back(event->note);
      if (const auto* call = std::get_if<model::api_call>(&each.write))
        owner.calls.push_back(call->path);
      caf::anon_send(request.reply_to, writes_finished{{{each.ticket, *result}}});
    }
  }

  /// The watch is an actor like any other, so that its changes race with the answers to writes.
  void watch() {
    auto batch = sink && !awaiting_sink && !owner.is_watch_cut ? owner.cluster.take_changes() : std::nullopt;
    if (!batch)
      return;
    for (const auto& update : batch->updates)
      std::visit([&](const auto& each) { watched.apply(each); }, update);
    watched.take_changes();
    if (batch->listed.any())
      batch->listed = owner.first_lists;
    awaiting_sink = true;
    system.spawn(deliver, this, std::move(*batch));
  }

  static void deliver(caf::event_based_actor* self, runtime* host, const cluster_changes& batch) {
    self->request(host->sink, caf::infinite, batch)
      .then([host](changes_applied) { host->awaiting_sink = false; }, [](caf::error&) {});
  }
};

rig::rig(actors::scheduler_settings settings, const plugins::registry& workers_plugins)
  : runtime_(std::make_unique<runtime>(*this, settings.profiles)) {
  auto& run = *runtime_;
  settings.log = {[this](auto, int, auto line) { log.emplace_back(line); }, settings.log.verbosity()};
  settings.has_planner_thread = false;
  run.server = run.system.spawn(
    [](cluster_actor::pointer /*self*/, runtime* host) -> cluster_actor::behavior_type {
      return {[host](const subscribe& request) { host->sink = request.sink; },
              [host](const submit_writes& request) { host->serve(request); }, [](catch_up) {},
              [](model::write_permit) {}};
    },
    &run);
  for (const auto& name : settings.workers)
    run.workers[name] =
      name == "stuck" ? spawn_stuck_worker(run.system)
                      : worker_endpoint{actors::spawn_worker(
                          run.system, {name, [workers_plugins](const auto&) { return workers_plugins; }})};
  run.network = run.system.spawn(
    [](network_actor::pointer /*self*/, runtime* host) -> network_actor::behavior_type {
      return {[](const look_up& request) {
                return addresses_found{request.name, {request.name}};
              },
              [host](const dial& request) { return dialled{host->workers.at(request.address)}; }};
    },
    &run);
  run.scheduler = actors::spawn_scheduler(run.system, settings, run.server, {}, run.network);
  run.scheduler->attach_functor(
    [&run](const caf::error& reason) { run.state = reason ? "failed" : "stopped"; });
}

rig::~rig() {
  caf::anon_send_exit(runtime_->scheduler, caf::exit_reason::user_shutdown);
  caf::anon_send_exit(runtime_->server, caf::exit_reason::user_shutdown);
  caf::anon_send_exit(runtime_->network, caf::exit_reason::user_shutdown);
  for (const auto& [name, each] : runtime_->workers)
    caf::anon_send_exit(each, caf::exit_reason::user_shutdown);
  runtime_->actors.run();
}

bool rig::step(std::size_t position) {
  runtime_->watch();
  return runtime_->step(position);
}

void rig::settle() {
  while (step()) {
  }
}

void rig::pass(model::duration span, model::duration stride) {
  for (; span > 0s; span -= stride) {
    runtime_->actors.advance_time(std::min(span, stride));
    settle();
  }
}

void rig::spend(model::duration span) {
  runtime_->actors.clock().current_time += span;
}

void rig::edit(const edit_cluster& edits) {
  cluster.edit(edits);
  settle();
}

void rig::signal(const plugins::wait_signal& signal) {
  caf::anon_send(runtime_->scheduler, signal);
  settle();
}

void rig::activate(const plugins::activation& order) {
  caf::anon_send(runtime_->scheduler, order);
  settle();
}

void rig::finish_lists(const model::resource_set& kinds) {
  runtime_->system.spawn(runtime::deliver, runtime_.get(), cluster_changes{.listed = kinds});
  settle();
}

messages::health rig::health() {
  messages::health result;
  runtime_->ask(runtime_->scheduler, check_health{}, result);
  settle();
  return result;
}

void rig::follow(bool is_stuck) {
  const auto follower = [](decision_sink::pointer self, rig* test,
                           bool never_answers) -> decision_sink::behavior_type {
    return {[=](const messages::decisions& batch) {
      test->decisions.insert(test->decisions.end(), batch.reports.begin(), batch.reports.end());
      auto promise = self->make_response_promise<decisions_taken>();
      if (!never_answers)
        promise.deliver(decisions_taken{});
      return promise;
    }};
  };
  caf::anon_send(runtime_->scheduler, follow_decisions{runtime_->system.spawn(follower, this, is_stuck)});
  settle();
}

void rig::shut_down() {
  caf::anon_send(runtime_->scheduler, messages::shut_down{});
  settle();
}

void rig::reconfigure(plugins::profiles_ptr profiles) {
  caf::anon_send(runtime_->scheduler,
                 messages::reconfigure{std::move(profiles), {}, actors::scheduler_settings{}.bind_window});
  settle();
}

model::readings rig::measure() {
  model::readings result;
  runtime_->ask(runtime_->scheduler, messages::measure{}, result);
  settle();
  return result;
}

void rig::release_answers(answerer next) {
  answer = std::move(next);
  for (const auto& request : std::exchange(runtime_->put_off, {}))
    runtime_->serve(request);
  settle();
}

strings rig::bound() const {
  strings result;
  for (const auto& pod : cluster.contents().bound)
    result.push_back(pod->name + ':' + pod->node_name);
  return result;
}

std::string rig::condition_of(std::string_view pod) const {
  for (const auto& each : cluster.contents().pending)
    if (each->name == pod)
      return each->failure.message;
  return "not pending";
}

std::string rig::nomination_of(std::string_view pod) const {
  for (const auto& each : cluster.contents().pending)
    if (each->name == pod)
      return each->nominated_node;
  return "not pending";
}

strings rig::preempted() const {
  strings result;
  for (const auto& [victim, by] : cluster.contents().preempted)
    result.push_back(victim->name + ':' + by->name);
  return result;
}

const plugins::node_table& rig::as_watched() const {
  return runtime_->watched.nodes();
}

const std::string& rig::state() const {
  return runtime_->state;
}

} // namespace usher::test
