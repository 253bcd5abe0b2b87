#include "usher/test/support/simulation/simulation.hpp"

#include "usher/model/base/metrics.hpp"
#include "usher/model/objects/group_membership.hpp"
#include "usher/scheduling/cycle/cache.hpp"
#include "usher/test/support/judge.hpp"
#include "usher/test/support/simulation/move_scenario.hpp"
#include "usher/test/support/simulation/placement_scenario.hpp"

namespace usher::test {
namespace {

using namespace std::chrono_literals;

constexpr int turns = 400;
constexpr auto request_lifetime = 60s;

/// Two schedulers, their Lease, and all that goes wrong between them and the cluster.
class replica_pair {
public:
  replica_pair(recorded_cluster& cluster, scenario& events, dice& roll, flaw planted,
               simulation_result& tally)
    : cluster_(cluster), scenario_(events), roll_(roll), planted_(planted), tally_(&tally) {}

  void rage() {
    for (int turn = 0; turn < turns; ++turn) {
      scenario_.churn();
      cluster_.record_changes();
      for (auto& each : seats_)
        afflict(each);
      if (scenario_.calls_for_outage())
        for (auto& each : seats_)
          kill(each);
      for (int moves = roll_.below(120); moves > 0; --moves)
        move(roll_.element_of(seats_));
      if (!lingering_.empty() && roll_.one_in(6))
        commit_late(roll_.element_of(lingering_));
      if (roll_.one_in(120))
        reload();
      pass(roll_.one_in(3) ? roll_.below(1000) * 1ms : 0ms);
    }
  }

  /// Two and a half minutes outlast every term, doubt and back-off, but not the queue's five-minute sweep.
  void calm_down() {
    is_calm_ = true;
    for (int turn = 0; turn < 150; ++turn) {
      for (auto& each : seats_) {
        each.frozen_until = each.deaf_until = each.lags_until = {};
        restart_if_ended(each);
        each.process->workers().calm_down();
      }
      if (turn < scenario_.turns_with_controllers())
        scenario_.run_controllers();
      cluster_.record_changes();
      drain_all();
      pass(turn + 1 < 150 ? 1s : 0s);
    }
    check_in_the_end();
  }

  /// After `calm_down`.
  void run_for(std::chrono::seconds span) {
    for (; span > 0s; span -= 1s) {
      pass(1s);
      scenario_.run_controllers();
      cluster_.record_changes();
      drain_all();
    }
  }

  replica& leader() {
    const auto found =
      std::ranges::find_if(seats_, [](const seat& each) { return each.process->is_at_rest(); });
    require(found != seats_.end(), "no pod is forgotten: some scheduler leads in the end");
    return *found->process;
  }

  void check_in_the_end() {
    auto& leader = this->leader();
    leader.checker.check_at_rest(false);
    const auto& profiles = this->profiles();
    scheduling::cache truth{profiles};
    for (const auto& update : cluster_.history)
      std::visit([&](const auto& each) { truth.apply(each); }, update);
    const auto kept = leader.placeholders();
    const judge cluster{truth.nodes(), profiles, kept};
    std::size_t pending = 0;
    for (const auto& pod : cluster_.objects.contents().pending) {
      if (profiles->of(*pod) == nullptr)
        continue;
      ++pending;
      if (group_of(*pod))
        continue;
      require(cluster.fitting(pod).empty() && cluster.preemption(pod) == "none",
              "no pod is forgotten: this one could be placed", pod->uid);
      require(pod->failure.reason == "Unschedulable",
              "no pod is forgotten: this one is not told why it waits", pod->uid);
    }
    scenario_.check_in_the_end(truth.nodes(), kept);
    auto readings = leader.measure();
    double gauged = 0;
    for (const char* queue : {"active", "backoff", "unschedulable", "gated", "incomplete"})
      gauged += readings.of(model::metrics::pending_pods, {queue}).value;
    require(leader.checker.queued() == pending && gauged == static_cast<double>(pending),
            "no pod is forgotten: the queue and its gauges have every pending pod");
    require(readings.of(model::metrics::cache_size, {"assumed_pods"}).value == 0,
            "no room is held in the end");
    require(readings.of(model::metrics::held_objects).value == 0, "no volume or device is held in the end");
  }

private:
  struct seat {
    std::unique_ptr<replica> process;
    model::duration frozen_until{};
    model::duration deaf_until{}; ///< Its requests for the Lease fail.
    model::duration lags_until{}; ///< Its watches stand still.
    bool has_led = false;
    bool has_workers = false;
    int number = 0;
  };

  const plugins::profiles_ptr& profiles() const { return scenario_.profiles(is_second_); }

  struct lingering_write {
    model::write what;
    int sender = 0;
    model::duration abandoned_at;
  };

  // -- Faults -----------------------------------------------------------------------------------------------

  void afflict(seat& each) {
    restart_if_ended(each);
    if (each.has_workers)
      each.process->workers().afflict(roll_);
    const auto for_a_while = time_ + roll_.below(12'000) * 1ms;
    switch (roll_.below(400)) {
    case 0:
      kill(each);
      break;
    case 1:
      each.process->shut_down();
      break;
    case 2:
      each.process->make_throw(roll_.below(100));
      break;
    case 3:
    case 4:
      each.frozen_until = for_a_while;
      break;
    case 5:
      each.deaf_until = for_a_while;
      break;
    default:
      if (roll_.one_in(each.has_led ? 200 : 15))
        each.lags_until = for_a_while + 6s;
      else if (each.frozen_until <= time_ && each.process->has_unsent_bind() && roll_.one_in(12))
        each.frozen_until = for_a_while + 3s; // The worst moment.
      else if (!lingering_.empty() && lingering_.back().sender == each.number && roll_.one_in(60))
        each.process->shut_down(); // Likewise.
    }
  }

  void kill(seat& each) {
    const config::leader_election times{.lease_duration = 6s, .renew_deadline = 4s, .retry_period = 1s};
    const auto identity = fmt::format("process-{}", ++processes_);
    const bool has_workers = roll_.one_in(2);
    each = {std::make_unique<replica>(
      actors::scheduler_settings{.profiles = profiles(),
                                 .shards = roll_.one_of<std::size_t>({1, 2, 5}),
                                 .bind_window = roll_.one_of<std::size_t>({1, 4, 128}),
                                 .election = {{identity, times, roll_.one_in(8)}},
                                 .workers = std::vector(has_workers ? 1 : 0, std::string{fleet::name}),
                                 .identity = identity,
                                 .has_planner_thread = false},
      cluster_.history, roll_.below(100) * 1h, planted_, *tally_)};
    scenario_.follow(*each.process);
    each.has_workers = has_workers;
    each.number = processes_;
  }

  void restart_if_ended(seat& each) {
    if (!each.process || each.process->has_ended())
      kill(each);
  }

  void reload() {
    is_second_ = !is_second_;
    for (auto& each : seats_)
      each.process->reconfigure(profiles());
  }

  void pass(model::duration span) {
    time_ += span;
    for (auto& each : seats_)
      each.process->pass(span);
    std::erase_if(lingering_, [&](const auto& each) { return each.abandoned_at <= time_; });
  }

  // -- Steps ------------------------------------------------------------------------------------------------

  void move(seat& each) {
    if (each.frozen_until > time_)
      return;
    const auto kind = roll_.below(10);
    if (kind < 7)
      each.process->step(roll_.below(100));
    else if (kind == 7 && each.lags_until <= time_)
      each.process->watch(roll_.below(replica::watches), 1 + roll_.below(200));
    else if (kind == 8)
      send_write(each);
    else if (kind == 9)
      send_lease_request(each);
    check_after_step(each);
  }

  void drain_all() {
    while (std::ranges::count_if(seats_, [&](seat& each) { return drain(each); }) > 0) {
    }
  }

  /// Returns whether there was anything to do.
  bool drain(seat& each) {
    auto& process = *each.process;
    const auto steps_before = tally_->steps;
    while (!process.has_ended() &&
           (process.step(roll_.below(100)) || send_write(each) || send_lease_request(each) ||
            process.watch(0, 1000) || process.watch(1, 1000) || process.watch(2, 1000)))
      check_after_step(each);
    return tally_->steps != steps_before;
  }

  bool send_write(seat& each) {
    auto& process = *each.process;
    if (process.unsent.empty())
      return false;
    std::swap(process.unsent.front(), roll_.element_of(process.unsent));
    const auto write = std::move(process.unsent.front());
    process.unsent.pop_front();
    const auto& what = write.each.write;
    const auto fate = is_calm_ ? -1 : roll_.below(16);
    if (planted_ != flaw::permit_is_ignored &&
        !process.permit.allows(std::holds_alternative<model::record_event>(what), process.now())) {
      ++tally_->fenced_writes;
      process.answer(write, model::write_result::without_permit());
      return true;
    }
    if (std::holds_alternative<model::bind_pod>(what))
      check_informed(each);
    if (fate == 0) {
      process.answer(write, {roll_.one_of({429, 503}), "refused"});
    } else if (fate == 1) {
      commit(what, each.number);
      process.answer(write, {0, "the answer was lost", true});
    } else if (fate == 2 && (std::holds_alternative<model::bind_pod>(what) ||
                             std::holds_alternative<model::evict_pod>(what) ||
                             std::holds_alternative<model::store_moves>(what) ||
                             std::holds_alternative<model::amend_object>(what))) {
      lingering_.push_back(
        {what, each.number,
         time_ + std::min<model::duration>(
                   request_lifetime, std::max(process.permit.lease_ends, process.now()) - process.now())});
      process.answer(write, {504, "it may yet commit", true});
    } else {
      process.answer(write, commit(what, each.number));
    }
    return true;
  }

  bool send_lease_request(seat& each) {
    const auto request = std::exchange(each.process->lease_request, std::nullopt);
    if (!request)
      return false;
    const auto fate = is_calm_ ? -1 : roll_.below(20);
    messages::lease_reply reply{{0, "no answer", true}};
    if (fate != 0 && each.deaf_until <= time_)
      reply = carry_out(*request);
    each.process->answer(fate == 1 ? messages::lease_reply{{0, "the answer was lost", true}} : reply);
    return true;
  }

  // -- The cluster ------------------------------------------------------------------------------------------

  messages::lease_reply carry_out(const messages::lease_request& request) {
    if (!request.write)
      return {{lease_.resource_version.empty() ? 404 : 200}, lease_};
    if (request.write->resource_version != lease_.resource_version)
      return {{409}};
    lease_ = *request.write;
    lease_.resource_version = std::to_string(++lease_versions_);
    lease_.spec.renew_time = lease_.resource_version; // The real time of day would not repeat with the seed.
    for (auto& each : seats_)
      if (each.lags_until <= time_ && each.frozen_until <= time_)
        each.process->nudge(lease_.spec.holder);
    return {{200}, lease_};
  }

  model::write_result commit(const model::write& what, int sender) {
    auto result = scenario_.apply(what);
    cluster_.record_changes();
    tally_->evictions += result.succeeded() && std::holds_alternative<model::delete_preempted>(what) ? 1 : 0;
    if (result.succeeded() && std::holds_alternative<model::bind_pod>(what)) {
      ++tally_->bindings;
      last_bindings_[sender] = cluster_.history.size();
    }
    return result;
  }

  void commit_late(const lingering_write& write) {
    tally_->late_commits += commit(write.what, write.sender).succeeded() ? 1 : 0;
  }

  // -- The promises -----------------------------------------------------------------------------------------

  /// Stricter than a check of room, as a leader that is out of date mostly happens to choose as the other
  /// did.
  void check_informed(const seat& sender) const {
    for (const auto& [number, history_size] : last_bindings_)
      require(number == sender.number || sender.process->pods_seen() >= history_size,
              "no node is overcommitted: whoever binds has seen what the others bound");
  }

  void check_after_step(seat& each) {
    ++tally_->steps;
    const auto writers = std::ranges::count_if(
      seats_, [](const seat& any) { return !any.process->has_ended() && any.process->may_write(); });
    require(writers <= 1, "no node is overcommitted: one scheduler writes at a time");
    if (each.process->may_write() && !std::exchange(each.has_led, true))
      ++tally_->leaders;
    if (each.process->is_at_rest())
      scenario_.check_at_rest(*each.process);
  }

  recorded_cluster& cluster_;
  scenario& scenario_;
  dice& roll_;
  flaw planted_;
  simulation_result* tally_;
  model::duration time_{};
  bool is_calm_ = false;
  bool is_second_ = false;

  std::vector<lingering_write> lingering_;
  std::map<int, std::size_t> last_bindings_; ///< By process: where in the history its last one ends.
  model::lease lease_;
  int lease_versions_ = 0;
  int processes_ = 0;
  std::array<seat, 2> seats_;
};

/// Whatever runs ends, again and again. No gang may then be left that would fit on the empty nodes.
void play_placements(recorded_cluster& cluster, std::uint32_t seed, flaw planted, simulation_result& tally) {
  dice roll{seed};
  placement_scenario events{cluster, roll, seed, planted, tally};
  replica_pair schedulers{cluster, events, roll, planted, tally};
  schedulers.rage();
  schedulers.calm_down();
  for (bool has_any = events.has_gangs(); has_any;) {
    has_any = events.end_bound_pods();
    schedulers.run_for(12s);
  }
  if (events.has_gangs() && !events.has_claims()) {
    require(schedulers.leader().placeholders().empty(), "no room is reserved in the end");
    schedulers.check_in_the_end();
  }
}

/// Ten further plans have to move nothing, and nothing may be left of the earlier ones.
void play_moves(recorded_cluster& cluster, std::uint32_t seed, flaw planted, simulation_result& tally) {
  dice roll{seed};
  move_scenario events{cluster.objects, seed, planted, tally};
  replica_pair schedulers{cluster, events, roll, planted, tally};
  schedulers.rage();
  schedulers.calm_down();
  const auto before = tally.moves;
  schedulers.run_for(25s);
  require(tally.moves == before, "rebalancing comes to an end");
  require(schedulers.leader().placeholders().empty(), "nothing is stranded: room stays reserved");
  require(!events.has_stored_moves(), "nothing is stranded: a move stays stored");
}

simulation_result result_of(decltype(play_moves)& play, std::uint32_t seed, flaw planted) {
  simulation_result result;
  try {
    recorded_cluster cluster;
    play(cluster, seed, planted, result);
  } catch (const broken_promise& finding) {
    result.broken_promise = finding.what();
  }
  return result;
}

} // namespace

simulation_result simulate(std::uint32_t seed, flaw planted) {
  return result_of(play_placements, seed, planted);
}

simulation_result simulate_moves(std::uint32_t seed, flaw planted) {
  return result_of(play_moves, seed, planted);
}

} // namespace usher::test
