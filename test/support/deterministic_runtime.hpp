#pragma once

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scheduler/test_coordinator.hpp>
#include <caf/send.hpp>

#include <map>

namespace usher::test {

/// An actor system that runs one message at a time, as the test says, on a virtual clock.
class deterministic_runtime {
  struct testing_config : caf::actor_system_config {
    testing_config() { set("scheduler.policy", caf::atom("testing")); }
  };

  testing_config config_;
  std::map<caf::actor_id, caf::weak_actor_ptr> seen_;

public:
  caf::actor_system system{config_};
  caf::scheduler::test_coordinator& actors =
    dynamic_cast<caf::scheduler::test_coordinator&>(system.scheduler());

  deterministic_runtime() = default;
  deterministic_runtime(const deterministic_runtime&) = delete;
  deterministic_runtime& operator=(const deterministic_runtime&) = delete;
  ~deterministic_runtime() { seen_.clear(); }

  /// Makes the actor at this position, modulo their number, the next to run among those that have mail.
  /// Null if none has.
  caf::scheduled_actor* choose(std::size_t position) {
    auto& jobs = actors.jobs;
    if (jobs.empty())
      return nullptr;
    std::swap(jobs.front(), jobs[position % jobs.size()]);
    auto* next = dynamic_cast<caf::scheduled_actor*>(jobs.front());
    seen_.try_emplace(next->id(), next->ctrl());
    return next;
  }

  bool step(std::size_t position = 0) { return choose(position) != nullptr && actors.try_run_once(); }

  /// The answer is in `into` once the actors have run.
  template <class Handle, class Request, class Reply>
  void ask(const Handle& whom, Request request, Reply& into) {
    const auto asker = [](caf::event_based_actor* self, const Handle& peer, Request question, Reply* answer) {
      self->request(peer, caf::infinite, std::move(question)).then([answer](Reply& reply) {
        *answer = std::move(reply);
      });
    };
    system.spawn(asker, whom, request, &into);
  }

  /// Those of usher's actors that have run and not ended, oldest first.
  std::vector<caf::scheduled_actor*> living() const {
    std::vector<caf::scheduled_actor*> result;
    for (const auto& [id, weak] : seen_)
      if (const auto strong = weak.lock())
        if (auto* each = dynamic_cast<caf::scheduled_actor*>(strong->get());
            !each->getf(caf::abstract_actor::is_cleaned_up_flag) &&
            std::string_view{each->name()}.starts_with("usher."))
          result.push_back(each);
    return result;
  }

  /// The actor throws from a handler, once it has dealt with the mail that it has.
  static void make_throw(caf::scheduled_actor* victim) {
    victim->set_default_handler([](caf::scheduled_actor*, caf::message_view&) -> caf::result<caf::message> {
      throw std::runtime_error{"a planted fault"};
    });
    caf::anon_send(caf::actor_cast<caf::actor>(victim), caf::atom("poison"));
  }
};

} // namespace usher::test
