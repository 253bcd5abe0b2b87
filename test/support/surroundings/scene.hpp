#pragma once

#include "usher/test/support/dice.hpp"
#include "usher/test/support/surroundings/surroundings.hpp"
#include "usher/test/support/surroundings/timeline.hpp"

#include <fmt/core.h>

namespace usher::test {

/// A scheduler's process. One that is restarted keeps its seat and gets a new number.
struct process_id {
  int seat = 0;
  int number = 0;
};

/// The faults that are in force.
struct present_faults {
  std::optional<int> server_without_etcd;
  std::optional<int> server_out_of_turn; ///< The balancer gives it no new connections.
  bool is_down = false;
  bool is_starting = false;
  bool has_no_route = false;
  bool refuses_events = false;
  model::duration webhook_time{};
  std::string webhook_namespace; ///< Empty for all.
  bool webhook_takes_bindings = false;
  bool webhook_takes_other_writes = false; ///< To pods.
  /// If set, the servers give a list so long, and a full page of pods takes twice that.
  std::optional<model::duration> list_timeout;
  std::size_t breaks_one_in = 0;
  std::optional<int> seat_without_watches;
  int watch_refusal = 0;
};

/// What all parts of one run share.
struct scene {
  scene(std::uint32_t seed, server_flaw flaw) : roll(seed), planted(flaw) {}

  void count(const std::string& what) { ++result.counts[what]; }
  void count(fault which) { count(name_of(which)); }
  void note_peak(const std::string& what, std::size_t value) {
    result.peaks[what] = std::max(result.peaks[what], value);
  }

  /// In whole milliseconds.
  model::duration between(model::duration least, model::duration most) {
    constexpr std::chrono::milliseconds unit{1};
    return least + roll.below((most - least) / unit + 1) * unit;
  }

  template <class... Args>
  void trace(fmt::format_string<Args...> format, Args&&... args) const {
    if (is_traced)
      fmt::print("{:8.3f} {}\n", std::chrono::duration<double>{time.now()}.count(),
                 fmt::vformat(format, fmt::make_format_args(args...)));
  }

  dice roll;
  server_flaw planted;
  bool is_traced = std::getenv("TRACE") != nullptr;
  bool has_election = !roll.one_in(5);
  bool has_pod_groups = !roll.one_in(3);
  bool has_devices = !roll.one_in(3);      ///< Whether resource.k8s.io is served.
  bool balances_in_turns = roll.one_in(2); ///< Otherwise the second server is a spare.
  bool streams_lists = roll.one_in(2);
  present_faults faults;
  std::function<void()> on_next_slow_write; ///< Called once, if it is set.
  surroundings_result result;
  timeline time;
};

} // namespace usher::test
