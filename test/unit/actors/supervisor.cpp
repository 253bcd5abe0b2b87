// The supervisor's decisions, with no actors. test/actors has them at work.

#include "usher/actors/supervisor/supervisor.hpp"

#include "usher/model/base/metrics.hpp"
#include "usher/test/support/test.hpp"

#include <array>

namespace usher::test::supervisor_suite {
namespace {

using namespace std::chrono_literals;
using actors::supervisor;
using messages::standing;
using phase = supervisor::phase;

struct command_name {
  std::string operator()(supervisor::action order) const {
    static constexpr auto names = std::to_array<const char*>(
      {"start_elector", "contend", "await_lists", "check_health", "subscribe", "start_leading",
       "start_leading_after_catch_up", "start_worker_manager", "stop_worker_manager", "await_workers",
       "stop_deciding", "wind_down_binder", "resign", "await_reports", "measure_binder", "measure_reporter",
       "exit_normally", "exit_with_error"});
    static_assert(names.size() == 1 + static_cast<std::size_t>(supervisor::action::exit_with_error));
    return names.at(static_cast<std::size_t>(order));
  }
  std::string operator()(supervisor::tick_after order) const {
    return "tick " + model::format_duration(order.span);
  }
  std::string operator()(supervisor::replace_shard order) const {
    return "shard " + std::to_string(order.index);
  }
  std::string operator()(model::write_permit permit) const {
    return permit.only_events                      ? "events only"
           : permit.until == model::instant::min() ? "no permit"
                                                   : "permit";
  }
  std::string operator()(messages::confirm_alive news) const {
    return news.until == model::instant::min() ? "stop renewing" : "alive";
  }
  std::string operator()(const messages::reconfigure& /*config*/) const { return "reconfigure"; }
};

actors::scheduler_settings electing(bool delays_cache = false, strings workers = {}) {
  return {.election = actors::election_settings{.identity = "me", .delays_cache = delays_cache},
          .workers = std::move(workers)};
}

struct lone_supervisor {
  explicit lone_supervisor(actors::scheduler_settings settings = {}) : logic(with_log(std::move(settings))) {}

  actors::scheduler_settings with_log(actors::scheduler_settings settings) {
    settings.log = {[this](model::severity, int, std::string_view line) { log.emplace_back(line); }, 0};
    return settings;
  }

  /// The commands since the last call.
  strings said() {
    strings result;
    for (const auto& each : logic.take_commands())
      result.push_back(std::visit(command_name{}, each));
    return result;
  }

  strings becomes(standing role, bool had_rival = true) {
    const auto permit =
      role == standing::leading ? model::write_permit{now + 10s, now + 15s} : model::write_permit::none();
    logic.on_leadership({role, permit, had_rival, {"lease", 7}}, now);
    return said();
  }

  strings pass(model::duration span) {
    logic.on_tick(now += span);
    return said();
  }

  strings shut_down() {
    logic.shut_down(now);
    return said();
  }

  strings events(int waiting, int written) {
    logic.on_reporter_measured(waiting, written, now);
    return said();
  }

  strings log;
  model::instant now;
  supervisor logic;
};

struct elected : lone_supervisor {
  elected() : lone_supervisor(electing()) { becomes(standing::leading); }
};

} // namespace

TEST(without an election it leads from the start) {
  lone_supervisor plain{{.identity = "me"}};
  CHECK_EQUAL(plain.said(), {"start_leading", "subscribe"});
  CHECK_EQUAL(plain.logic.current(), phase::leading);
  CHECK_EQUAL(plain.logic.term().lease_id, "me");
  CHECK_EQUAL(lone_supervisor{{.workers = {"pool:1"}}}.said(),
              {"start_leading", "start_worker_manager", "subscribe"});
}

TEST(a simulation reads the cluster only once it has its workers) {
  for (const std::string problem : {"", "no worker"}) {
    lone_supervisor usher{{.policy = actors::run_policy::simulation(), .workers = {"pool:1"}}};
    CHECK_EQUAL(usher.said(), {"start_leading", "start_worker_manager", "await_workers"});
    CHECK_EQUAL(usher.logic.current(), phase::starting);
    usher.logic.on_workers_found(problem);
    CHECK_EQUAL(usher.said(), {problem.empty() ? "subscribe" : "exit_with_error"});
    CHECK_EQUAL(usher.logic.current(), problem.empty() ? phase::leading : phase::exited);
  }
}

TEST(a standby contends once it has its lists and catches up only after a rival) {
  for (const bool had_rival : {true, false}) {
    lone_supervisor usher{electing(false, {"pool:1"})};
    CHECK_EQUAL(usher.said(), {"start_elector", "check_health", "await_lists"});
    CHECK_EQUAL(usher.logic.current(), phase::starting);
    CHECK_EQUAL(usher.becomes(standing::standing_by), {"no permit", "subscribe"});
    CHECK_EQUAL(usher.logic.current(), phase::standby);
    CHECK(!usher.logic.health({}).is_synced);
    usher.logic.on_lists();
    CHECK_EQUAL(usher.said(), {"contend"});
    CHECK_EQUAL(
      usher.becomes(standing::leading, had_rival),
      {"permit", had_rival ? "start_leading_after_catch_up" : "start_leading", "start_worker_manager"});
    CHECK_EQUAL(usher.becomes(standing::leading, had_rival), {"permit"});
    CHECK_EQUAL(usher.logic.current(), phase::leading);
    CHECK_EQUAL(usher.logic.term().number, 7);
    CHECK_EQUAL(usher.logic.health({}).lease_ends, usher.now + 15s);
    CHECK_EQUAL(usher.logic.measure().of(model::metrics::leading, {"kube-scheduler"}).value, 1);
  }
}

TEST(with a delayed cache a standby reads nothing and counts as synced) {
  lone_supervisor usher{electing(true)};
  CHECK_EQUAL(usher.said(), {"start_elector", "check_health", "contend"});
  CHECK_EQUAL(usher.becomes(standing::standing_by), {"no permit"});
  CHECK(usher.logic.health({}).is_synced);
  CHECK_EQUAL(usher.becomes(standing::leading), {"permit", "start_leading", "subscribe"});
  CHECK(!usher.logic.health({}).is_synced);
}

TEST(the elector hears that the scheduler is alive only while the coordinator answers) {
  elected usher;
  for (int i = 0; i < 100; ++i) {
    usher.logic.on_health({.is_synced = true}, usher.now);
    CHECK_EQUAL(usher.said(), {"alive", "tick 2s"});
    CHECK(usher.pass(1s).empty());
    CHECK_EQUAL(usher.pass(1s), {"check_health"});
  }
  CHECK(usher.pass(1h).empty());
}

TEST(a leader that cannot list the cluster stops in order and exits with an error) {
  elected usher;
  usher.logic.on_health({}, usher.now += actors::lead_review::longest_without_progress);
  CHECK_EQUAL(usher.said(), {"alive", "tick 2s", "tick 5s", "stop renewing", "stop_deciding"});
  CHECK_EQUAL(usher.log, {"giving up the lead, because the cluster cannot be listed"});
  usher.logic.on_health({}, usher.now);
  CHECK(usher.said().empty());
  usher.becomes(standing::resigned);
  CHECK_EQUAL(usher.events(0, 0), {"exit_with_error"});
}

TEST(each shard is replaced a few times a minute) {
  lone_supervisor usher{{.shards = 2}};
  usher.said();
  const auto end_shard = [&](std::size_t index) {
    usher.logic.on_shard_ended(index, usher.now);
    return usher.said();
  };
  for (int minute = 0; minute < 3; ++minute) {
    usher.now += 1min;
    for (std::size_t i = 0; i < actors::restart_budget::a_minute; ++i) {
      CHECK_EQUAL(end_shard(0), {"shard 0"});
      CHECK_EQUAL(end_shard(1), {"shard 1"});
    }
  }
  CHECK_EQUAL(usher.logic.measure().of(model::metrics::shard_restarts).value, 30);
  CHECK_EQUAL(end_shard(1), {"exit_with_error"});
  CHECK_EQUAL(usher.log.back(), "stopping, because a shard keeps failing");
}

TEST(the end of any other actor or the loss of the Lease ends the scheduler at once) {
  for (const bool is_stopping : {false, true}) {
    elected usher;
    if (is_stopping)
      usher.shut_down();
    usher.logic.on_peer_ended();
    CHECK_EQUAL(usher.said(), {"exit_with_error"});
  }
  elected deposed;
  CHECK_EQUAL(deposed.becomes(standing::deposed), {"no permit", "exit_with_error"});
  CHECK_EQUAL(deposed.log, {"stopping, because another scheduler may be leading"});
}

TEST(a reload replaces the worker manager if there is one) {
  lone_supervisor usher{electing(false, {"pool:1"})};
  usher.becomes(standing::standing_by);
  usher.logic.reload({});
  CHECK_EQUAL(usher.said(), {"reconfigure"});
  usher.becomes(standing::leading);
  for (int i = 0; i < 3; ++i) {
    usher.logic.reload({});
    CHECK_EQUAL(usher.said(), {"reconfigure", "stop_worker_manager", "start_worker_manager"});
  }
}

TEST(a leader drains then releases the Lease then writes its Events) {
  elected usher;
  CHECK_EQUAL(usher.shut_down(), {"tick 5s", "stop renewing", "stop_deciding"});
  CHECK(usher.shut_down().empty());
  CHECK_EQUAL(usher.becomes(standing::leading), {"permit"});
  usher.logic.on_coordinator_stopped();
  CHECK_EQUAL(usher.logic.current(), phase::draining);
  usher.logic.on_binder_wound_down();
  CHECK_EQUAL(usher.said(), {"wind_down_binder", "events only", "resign"});
  CHECK_EQUAL(usher.logic.current(), phase::releasing_lease);
  CHECK(usher.becomes(standing::leading).empty());
  CHECK_EQUAL(usher.becomes(standing::resigned), {"await_reports"});
  CHECK_EQUAL(usher.logic.current(), phase::writing_events);
  usher.logic.on_reports_taken();
  CHECK_EQUAL(usher.said(), {"measure_reporter"});
  CHECK_EQUAL(usher.events(0, 0), {"exit_normally"});
  CHECK(usher.log.empty());
}

TEST(without an election Events are written for as long as the server takes them) {
  lone_supervisor usher;
  usher.said();
  CHECK_EQUAL(usher.shut_down(), {"tick 5s", "stop_deciding"});
  usher.logic.on_binder_wound_down();
  CHECK_EQUAL(usher.said(), {"await_reports"});
  CHECK_EQUAL(usher.events(100, 0), {"tick 250ms"});
  CHECK_EQUAL(usher.pass(250ms), {"events only", "measure_reporter"});
  for (int written = 1; written <= 10; ++written) {
    CHECK_EQUAL(usher.events(100 - written, written), {"tick 250ms"});
    CHECK_EQUAL(usher.pass(19s), {"measure_reporter"});
  }
  usher.now += 1s;
  CHECK_EQUAL(usher.events(90, 10), {"exit_normally"});
  CHECK_EQUAL(usher.log, {"stopping with 90 Events unwritten, as the API server takes none"});
}

TEST(the Lease is left to expire at once for a bind in doubt and later for a slow one) {
  for (const int in_doubt : {1, 0}) {
    elected usher;
    usher.shut_down();
    CHECK(usher.pass(4s).empty());
    CHECK_EQUAL(usher.pass(1s), {"events only", "measure_binder"});
    usher.logic.on_binder_measured(in_doubt, usher.now);
    while (usher.logic.current() == phase::releasing_lease && usher.now < model::instant{1min}) {
      CHECK_EQUAL(usher.pass(250ms), {"tick 250ms", "measure_binder"});
      usher.logic.on_binder_measured(in_doubt, usher.now);
    }
    CHECK_EQUAL(usher.said(), {"measure_reporter"});
    CHECK_EQUAL(usher.now - model::instant{},
                in_doubt > 0 ? supervisor::shutdown_grace : supervisor::long_grace);
    CHECK_EQUAL(usher.log, {"stopping with writes outstanding, so the Lease is left to expire"});
  }
}

TEST(a standby that wins while it stops has a Lease to release) {
  lone_supervisor usher{electing()};
  usher.becomes(standing::standing_by);
  usher.shut_down();
  usher.logic.on_binder_wound_down();
  CHECK_EQUAL(usher.said(), {"no permit", "resign"});
  CHECK_EQUAL(usher.logic.current(), phase::writing_events);
  CHECK(usher.becomes(standing::leading).empty());
  CHECK_EQUAL(usher.logic.current(), phase::releasing_lease);
}

TEST(in every order of stopping the permit is withdrawn once and before the Lease is released) {
  enum event : std::uint8_t { grace_over, binder_done, renewal, loss, second_request };
  for (const auto role : {standing::undecided, standing::standing_by, standing::leading}) {
    std::array events{grace_over, binder_done, renewal, loss, second_request};
    do {
      const story told{show(role) + show(events)};
      lone_supervisor usher{electing()};
      if (role != standing::undecided)
        usher.becomes(role);
      auto all = usher.shut_down();
      bool is_lost = false;
      for (const auto each : events) {
        if (each == grace_over)
          usher.logic.on_tick(usher.now += supervisor::shutdown_grace);
        else if (each == binder_done)
          usher.logic.on_binder_wound_down();
        else if (each == second_request)
          usher.logic.shut_down(usher.now);
        else if (!is_lost)
          std::ranges::move(usher.becomes(each == loss ? standing::deposed : standing::leading),
                            std::back_inserter(all));
        is_lost |= each == loss;
        std::ranges::move(usher.said(), std::back_inserter(all));
      }
      const auto withdraws = [](const std::string& name) {
        return name == "events only" || name == "no permit";
      };
      const auto withdrawal = std::ranges::find_if(all, withdraws);
      CHECK_EQUAL(std::ranges::count_if(all, withdraws), 1);
      CHECK_EQUAL(std::count(withdrawal, all.end(), "resign"), 1);
      CHECK_EQUAL(std::count(withdrawal, all.end(), "permit"), 0);
      CHECK_EQUAL(std::ranges::count(all, "stop_deciding"), 1);
      CHECK_EQUAL(usher.logic.current(), phase::writing_events);
      CHECK_EQUAL(usher.events(0, 0), {"exit_normally"});
    } while (std::ranges::next_permutation(events).found);
  }
}

} // namespace usher::test::supervisor_suite
