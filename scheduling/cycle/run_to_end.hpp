#pragma once

#include "usher/scheduling/cycle/extender_session.hpp"

#include <future>

namespace usher::scheduling {

/// Drives a pod's or a gang's cycle on the calling thread until it is over. `decide` gives the outcome of an
/// attempt. It blocks while an extender is asked, so no actor may call it.
template <class Cycle, class Decider>
void run_to_end(Cycle& cycle, Decider decide) {
  while (!cycle.is_over()) {
    if (const auto attempt = cycle.next_attempt())
      cycle.record(decide(attempt));
    for (auto& [extender, post, verb, body] : cycle.take_calls()) {
      const auto reply = std::make_shared<std::promise<plugins::extender_reply>>();
      post(verb, std::move(body),
           [reply](plugins::extender_reply given) { reply->set_value(std::move(given)); });
      cycle.receive(extender, reply->get_future().get());
    }
  }
}

} // namespace usher::scheduling
