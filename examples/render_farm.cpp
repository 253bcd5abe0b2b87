// A control plane with no Kubernetes. It has two farms of machines, each with a scheduler of its own, and
// places render jobs on them. docs/embedding.md explains the parts.
#include "usher/actors/scheduler.hpp"
#include "usher/model/pod_request.hpp"

#define USHER_FIRST_TYPE_ID 1000 // Out of the way of this program's own block.
#include "usher/messages/type_ids.hpp"

#include <caf/all.hpp>
#include <fmt/core.h>

#include <cstdio>
#include <map>

namespace farm {

struct machine {
  std::string name;
  int cores = 0;
};

struct job {
  std::string name;
  int cores = 0;
};

} // namespace farm

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(farm::job)

CAF_BEGIN_TYPE_ID_BLOCK(farm, caf::first_custom_type_id)
CAF_ADD_TYPE_ID(farm, (farm::job))
CAF_END_TYPE_ID_BLOCK(farm)

namespace farm {
namespace {

using namespace usher;
using namespace usher::messages;

/// What a scheduler needs of a cluster, and a way to hand jobs in.
using farm_actor = cluster_actor::extend<caf::reacts_to<job>>;

/// Machines are nodes, and jobs are pods. Changes go out one batch at a time, and writes come in.
struct farm_state {
  std::map<model::pod_uid, model::pod_ptr> jobs;
  change_sink scheduler;
  cluster_changes unsent;
  bool is_sending = false;

  void put(model::pod next) {
    const auto after = std::make_shared<const model::pod>(std::move(next));
    unsent.updates.emplace_back(model::update<model::pod>{std::exchange(jobs[after->uid], after), after});
  }

  /// A farm has no use for the other writes, such as Events.
  model::write_result apply(const model::write& what) {
    if (const auto* binding = std::get_if<model::bind_pod>(&what)) {
      auto next = *jobs.at(binding->pod->uid);
      next.node_name = binding->node; // Here the machine would be told to start it.
      put(std::move(next));
    } else if (const auto* refusal = std::get_if<model::mark_unscheduled>(&what)) {
      auto next = *jobs.at(refusal->pod->uid);
      next.failure = refusal->failure;
      put(std::move(next));
    }
    return {.status = 200};
  }
};

void send_changes(farm_actor::stateful_pointer<farm_state> self) {
  auto& state = self->state;
  if (!state.scheduler || state.is_sending || (state.unsent.updates.empty() && state.unsent.listed.none()))
    return;
  state.is_sending = true;
  const auto go_on = [self](changes_applied) {
    self->state.is_sending = false;
    send_changes(self);
  };
  self->request(state.scheduler, caf::infinite, std::exchange(state.unsent, {})).then(go_on, [](caf::error&) {
  });
}

farm_actor::behavior_type run_farm(farm_actor::stateful_pointer<farm_state> self,
                                   const std::vector<machine>& machines) {
  for (const auto& [name, cores] : machines) {
    const model::node node{.name = name, .allocatable = {.pods = 100, .cpu = cores * 1000}};
    self->state.unsent.updates.emplace_back(
      model::update<model::node>{nullptr, std::make_shared<model::node>(node)});
  }
  return {
    [self](catch_up) { self->state.unsent.listed.set(); }, // This and the permit are for elections.
    [self](const subscribe& request) {
      self->state.scheduler = request.sink;
      self->state.unsent.listed.set(); // With this batch it has everything, and may begin.
      send_changes(self);
    },
    [self](const submit_writes& request) {
      writes_finished finished;
      for (const auto& [ticket, write] : request.writes)
        finished.results.push_back({ticket, self->state.apply(write)});
      self->send(request.reply_to, std::move(finished));
      send_changes(self);
    },
    [](model::write_permit) {},
    [self](const job& work) {
      model::pod pod{.name = work.name, .uid = work.name};
      set_request(pod, {.cpu = work.cores * 1000});
      self->state.put(std::move(pod));
      send_changes(self);
    },
  };
}

/// A farm and its scheduler, which it stops in order.
class site {
public:
  site(caf::scoped_actor& self, const std::string& name, const std::vector<machine>& machines)
    : self_(self), farm_(self->system().spawn(run_farm, machines)) {
    const model::logger log{
      [name](model::severity, int, std::string_view line) { fmt::print(stderr, "[{}] {}\n", name, line); },
      1};
    scheduler_ = actors::spawn_scheduler(self->system(), actors::settings_for({}, {}, {}, log), farm_, {}, {},
                                         caf::actor_cast<decision_sink>(self));
  }
  site(const site&) = delete;
  site& operator=(const site&) = delete;

  void submit(const job& work) const { self_->send(farm_, work); }

  void stop() const {
    self_->send(scheduler_, shut_down{});
    self_->wait_for(scheduler_);
    self_->send_exit(farm_, caf::exit_reason::user_shutdown);
  }

private:
  caf::scoped_actor& self_;
  farm_actor farm_;
  scheduler_actor scheduler_;
};

void render(caf::actor_system& system) {
  caf::scoped_actor self{system};
  const site north{self, "north", {{"north-1", 8}, {"north-2", 16}}};
  const site south{self, "south", {{"south-1", 4}}};
  for (const auto& work : {job{"ocean", 12}, {"forest", 6}, {"city", 32}})
    north.submit(work);
  south.submit({"titles", 2});

  std::map<std::string, std::string> fates;
  while (fates.size() < 4) {
    self->receive([&](const decisions& news) {
      for (const auto& each : news.reports)
        fates[each.pod->name] =
          each.outcome == decision_report::result::bound ? "runs on " + each.node : "waits: " + each.message;
      return decisions_taken{};
    });
  }
  for (const auto& [name, fate] : fates)
    fmt::print("{} {}\n", name, fate);
  north.stop();
  south.stop();
}

} // namespace
} // namespace farm

int main() try {
  caf::actor_system_config config;
  caf::actor_system system{config};
  farm::render(system);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
