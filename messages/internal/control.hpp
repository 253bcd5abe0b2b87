#pragma once

#include "usher/model/base/readings.hpp"
#include "usher/plugins/extenders/extender.hpp"

/// What the supervisor, the program and the extenders' clients tell the actors of a scheduler.
namespace usher::messages {

/// Until this, the coordinator only keeps up with the cluster.
struct start_leading {
  bool after_catch_up = false;
};

/// Answered with `idle` once the first lists are in, and those of any catching up.
struct await_lists {};

/// From an extender's line to the coordinator.
struct extender_answered {
  std::uint64_t cycle = 0; ///< That which has asked.
  std::size_t extender = 0;
  plugins::extender_reply reply;
};

/// Decide nothing more. Bindings under way are finished.
struct stop_deciding {};
/// Answered with the `resign` for the elector.
struct prepare_handover {};

/// Send no new bind. Answered with `idle` once none that was sent can still commit.
struct wind_down {};

/// To the admin actor: what only the program knows. It replaces the one before.
struct process_facts {
  std::string configuration; ///< As /configz shows it.
  model::readings readings;
  std::string emulated_version; ///< Such as `1.34`. A worker has none.
};

} // namespace usher::messages
