#pragma once

#include "usher/actors/run_policy.hpp"
#include "usher/messages/internal/interfaces.hpp"
#include "usher/model/base/logger.hpp"
#include "usher/model/base/metrics.hpp"

#include <caf/actor_system.hpp>
#include <caf/send.hpp>
#include <caf/typed_event_based_actor.hpp>

/// What the CAF shells have in common.
namespace usher::actors {

/// An exception still ends the actor, but its text goes to the log rather than to standard output.
inline void log_exceptions(caf::scheduled_actor* self, model::logger log) {
  self->set_exception_handler(
    [log = std::move(log)](caf::scheduled_actor* actor, std::exception_ptr& thrown) {
      try {
        std::rethrow_exception(thrown);
      } catch (const std::exception& error) {
        log.error("{} failed: {}", actor->name(), error.what());
      } catch (...) {
        log.error("{} failed with an unknown exception", actor->name());
      }
      return caf::make_error(caf::sec::runtime_error);
    });
}

/// The error handler for a request to a supervised actor: it has died, and the supervisor deals with that.
inline void leave_to_supervisor(caf::error& /*reason*/) {}

/// Adds the length of the actor's mailbox to its other readings.
inline model::readings with_mailbox(caf::scheduled_actor* self, model::readings readings) {
  const std::string_view name = self->name();
  readings.add(model::metrics::mailbox_messages, {std::string{name.substr(name.find('.') + 1)}},
               self->mailbox().size());
  return readings;
}

/// Lets any thread send to an actor, even once that has ended, and does not keep it alive.
template <class Handle>
class mail_slot {
public:
  explicit mail_slot(caf::actor_addr owner) : owner_(std::move(owner)) {}

  template <class Message>
  void operator()(Message message) const {
    if (const auto handle = caf::actor_cast<Handle>(owner_))
      caf::anon_send(handle, std::move(message));
  }

private:
  caf::actor_addr owner_;
};

inline model::clock clock_of(caf::scheduled_actor* self) {
  return [source = &self->clock()] { return source->now(); };
}

/// An actor's view of time. It sends the actor a `tick` when the earliest time that it asked for has come.
class alarm_clock {
public:
  explicit alarm_clock(caf::scheduled_actor* owner, run_policy policy = {})
    : owner_(owner), stands_still_(!policy.has_timers) {}

  model::instant now() const { return stands_still_ ? model::instant{} : owner_->clock().now(); }

  void ring_at(std::optional<model::instant> when) {
    if (stands_still_ || !when || (due_ && *due_ <= *when && *due_ > now()))
      return;
    due_ = when;
    owner_->clock().schedule_message(
      *when, owner_->ctrl(),
      caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, messages::tick{}));
  }

private:
  caf::scheduled_actor* owner_;
  bool stands_still_;
  std::optional<model::instant> due_;
};

/// The answer to a host's message that cannot be right. It is logged too, as the host may wait for no answer.
inline caf::error refuse(const model::logger& log, const std::string& problem) {
  log.error("{}", problem);
  return make_error(caf::sec::invalid_argument, problem);
}

/// Those who have sent `await_idle`.
class idle_waiters {
public:
  template <class Self>
  auto add(Self* self) {
    return waiting_.emplace_back(self->template make_response_promise<messages::idle>());
  }

  void release(messages::idle answer = {}) {
    for (auto& promise : std::exchange(waiting_, {}))
      promise.deliver(answer);
  }

private:
  std::vector<caf::typed_response_promise<messages::idle>> waiting_;
};

} // namespace usher::actors
