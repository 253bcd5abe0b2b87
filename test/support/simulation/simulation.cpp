#include "usher/test/support/simulation/simulation.hpp"

#include "usher/actors/cluster/memory_cluster.hpp"
#include "usher/config/profiles.hpp"
#include "usher/model/base/metrics.hpp"
#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/built_in.hpp"
#include "usher/scheduling/cycle/cache.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/judge.hpp"
#include "usher/test/support/random_objects.hpp"
#include "usher/test/support/simulation/claim_keeper.hpp"
#include "usher/test/support/simulation/gang_keeper.hpp"
#include "usher/test/support/simulation/move_keeper.hpp"
#include "usher/test/support/simulation/replica.hpp"

namespace usher::test {
namespace {

using namespace std::chrono_literals;

constexpr int node_names = 6;
constexpr int pod_names = 80;
constexpr int turns = 400;
constexpr auto request_lifetime = 60s;

/// The second has another profile, and its plugins have other numbers.
const plugins::profiles_ptr& configuration(bool second) {
  static const std::array both{
    profile_of(),
    build_profiles(
      configuration_of("profiles: [{schedulerName: other}, {schedulerName: default-scheduler, "
                       "plugins: {multiPoint: {disabled: [{name: NodeName}, {name: ImageLocality}]}}}]"),
      plugins::built_in_plugins({}), {})};
  return both[second ? 1 : 0];
}

const plugins::profiles_ptr& configuration_for_moves(bool second) {
  static const std::array both{
    rebalancing_with("goals: [spread, consolidate], interval: 1s, movesPerMinute: 600"),
    rebalancing_with(
      "goals: [spread, consolidate, defragment], interval: 2s, movesPerMinute: 120, concurrentMoves: 5")};
  return both[second ? 1 : 0];
}

class world {
public:
  world(std::uint32_t seed, flaw planted, simulation_result& tally, bool rebalances)
    : roll_(seed), planted_(planted), tally_(&tally) {
    if (rebalances) {
      moves_.emplace(cluster_, seed, planted, tally);
      return;
    }
    if (is_plain_ && roll_.one_in(2))
      claims_.emplace(cluster_, node_names);
    if (is_plain_ && seed % 3 != 0)
      gangs_.emplace(cluster_, seed, planted == flaw::gangs_are_understated);
  }

  void rage() {
    for (int turn = 0; turn < turns; ++turn) {
      churn();
      for (auto& each : seats_)
        afflict(each);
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
      if (moves_)
        moves_->do_everything();
      if (turn < 100 || moves_)
        collect_claims();
      drain_all();
      pass(turn + 1 < 150 ? 1s : 0s);
    }
    check_in_the_end(leader());
  }

  /// Ten further plans have to move nothing, and nothing may be left of the earlier ones.
  void check_moves_have_ended() {
    const auto before = tally_->moves;
    for (int turn = 0; turn < 25; ++turn) {
      pass(1s);
      drain_all();
    }
    require(tally_->moves == before, "rebalancing comes to an end");
    require(leader().placeholders().empty(), "nothing is stranded: room stays reserved");
    moves_.value().check_in_the_end();
  }

  /// Whatever runs ends, again and again. No gang may then be left that would fit on the empty nodes.
  void let_all_end() {
    for (bool has_any = gangs_.has_value(); has_any;) {
      messages::edit_cluster edits;
      for (const auto& [name, pod] : pods_)
        if (pod && !pod->node_name.empty())
          edits.deleted_pods.push_back(pod->full_name());
      has_any = !edits.deleted_pods.empty();
      cluster_.edit(edits);
      for (int turn = 0; turn < 12; ++turn) {
        pass(1s);
        collect_claims();
        drain_all();
      }
    }
    if (gangs_ && !claims_) {
      require(leader().placeholders().empty(), "no room is reserved in the end");
      check_in_the_end(leader());
    }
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

  const plugins::profiles_ptr& profiles() const {
    return moves_ ? configuration_for_moves(is_second_) : configuration(is_second_);
  }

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
      history_, roll_.below(100) * 1h, planted_, *tally_)};
    if (gangs_)
      each.process->checker.on_start = [this](const auto& pod, const auto& all) {
        gangs_->check_start(pod, all);
      };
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

  replica& leader() {
    const auto found =
      std::ranges::find_if(seats_, [](const seat& each) { return each.process->is_at_rest(); });
    require(found != seats_.end(), "no pod is forgotten: some scheduler leads in the end");
    return *found->process;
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

  void churn() {
    if (moves_) {
      moves_->churn();
      record_changes();
      return;
    }
    const auto node = fmt::format("n{}", roll_.below(node_names));
    const auto pod = fmt::format("p{}", roll_.below(pod_names));
    const auto kind = roll_.below(20);
    if (claims_ && roll_.one_in(4))
      collect_claims();
    if (kind < 1) {
      cluster_.edit({.objects = {random_object(roll_)}});
    } else if (kind < 2) {
      cluster_.edit({.deleted_nodes = {node}});
    } else if (kind <
               5) { // A node never shrinks, as then it could be overcommitted through no fault of ours.
      auto changed = *(is_plain_ ? model::node_ptr{a_host(node)} : random_node(roll_, node));
      changed.allocatable = sizes_.try_emplace(node, changed.allocatable).first->second;
      cluster_.edit({.nodes = {std::make_shared<const model::node>(std::move(changed))}});
    } else if (kind < 9) {
      cluster_.edit({.deleted_pods = {"default/" + pod}});
    } else if (gangs_ && kind < 18) {
      auto member = plain_pod("");
      member.uid = fmt::format("uid-{}", ++pods_made_);
      gangs_->churn(std::move(member));
    } else { // It may replace a pod of the same name.
      auto fresh = is_plain_ ? plain_pod(pod) : random_pod(roll_, pod, node_names);
      fresh.namespace_name = "default";
      fresh.uid = fmt::format("uid-{}", ++pods_made_);
      fresh.spec.scheduler_name = roll_.one_in(6) ? "other" : "default-scheduler";
      cluster_.edit({.pods = {std::make_shared<const model::pod>(std::move(fresh))}});
    }
    record_changes();
  }

  void collect_claims() {
    if (claims_)
      claims_->collect(pods_);
    record_changes();
  }

  model::pod plain_pod(const std::string& name) {
    static const model::pod_ptr original = a_pod{};
    auto pod = *original;
    pod.name = name;
    pod.spec.priority = roll_.one_in(10) ? 1 : 0;
    pod.spec.uses.request.cpu = 1000 + 1000 * roll_.below(3);
    if (claims_) { // Then these should run out first.
      pod.spec.uses.request.cpu /= 3;
      claim_keeper::add_claims(roll_, pod);
    }
    return pod;
  }

  model::write_result commit(const model::write& what, int sender) {
    auto result = moves_ ? moves_->apply(what) : cluster_.apply(what);
    record_changes();
    tally_->evictions += result.succeeded() && std::holds_alternative<model::delete_preempted>(what) ? 1 : 0;
    if (const auto* binding = std::get_if<model::bind_pod>(&what); binding != nullptr && result.succeeded()) {
      ++tally_->bindings;
      last_bindings_[sender] = history_.size();
      if (!moves_)
        check_room(binding->node);
      if (gangs_)
        gangs_->note_bound(*binding->pod, pods_);
      if (claims_)
        claims_->check_bound(*binding->pod, a_host(binding->node));
    }
    if (std::holds_alternative<model::amend_object>(what) && result.succeeded()) {
      ++tally_->amendments;
      claims_->check_devices();
    }
    return result;
  }

  void commit_late(const lingering_write& write) {
    tally_->late_commits += commit(write.what, write.sender).succeeded() ? 1 : 0;
  }

  void record_changes() {
    while (auto batch = cluster_.take_changes()) {
      for (auto& update : batch->updates) {
        if (const auto* pod = std::get_if<model::update<model::pod>>(&update))
          pods_[pod->latest().name] = pod->after;
        history_.push_back(std::move(update));
      }
    }
  }

  // -- The promises -----------------------------------------------------------------------------------------

  /// Only a binding adds to a node.
  void check_room(const std::string& node) const {
    model::resource_list used;
    for (const auto& [name, pod] : pods_)
      if (pod && pod->node_name == node)
        used += pod->spec.uses.request;
    used.for_each([&](std::string_view resource, std::int64_t amount) {
      require(amount <= sizes_.at(node)[resource], "no node is overcommitted",
              fmt::format("{} on {}", resource, node));
    });
  }

  /// Stricter than the above, as a leader that is out of date mostly happens to choose as the other one did.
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
    if (each.process->is_at_rest() && !moves_) // A replacement may be held out of the queue for a while.
      each.process->checker.check_at_rest(true);
  }

  void check_in_the_end(replica& leader) {
    leader.checker.check_at_rest(false);
    const auto& profiles = this->profiles();
    scheduling::cache truth{profiles};
    for (const auto& update : history_)
      std::visit([&](const auto& each) { truth.apply(each); }, update);
    const auto kept = leader.placeholders();
    const judge cluster{truth.nodes(), profiles, kept};
    std::size_t pending = 0;
    for (const auto& pod : cluster_.contents().pending) {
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
    if (gangs_) {
      std::vector<model::node_ptr> nodes;
      for (const auto& row : truth.nodes().rows())
        if (row.node)
          nodes.push_back(row.node);
      tally_->whole_gangs = gangs_->check_in_the_end(pods_, nodes, kept, !claims_);
    }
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

  dice roll_;
  bool is_plain_ = roll_.one_in(2); ///< Then only room matters, and there is never enough.
  flaw planted_;
  simulation_result* tally_;
  model::duration time_{};
  bool is_calm_ = false;
  bool is_second_ = false;

  actors::memory_cluster cluster_;
  std::optional<claim_keeper> claims_;
  std::optional<gang_keeper> gangs_;
  std::optional<move_keeper> moves_;
  replica::history history_;
  std::map<std::string, model::pod_ptr> pods_;
  std::map<std::string, model::resource_list> sizes_;
  std::vector<lingering_write> lingering_;
  std::map<int, std::size_t> last_bindings_; ///< By process: where in the history its last one ends.
  model::lease lease_;
  int lease_versions_ = 0;
  int pods_made_ = 0;
  int processes_ = 0;
  std::array<seat, 2> seats_;
};

simulation_result play_seed(std::uint32_t seed, flaw planted, bool rebalances) {
  simulation_result result;
  try {
    world weather{seed, planted, result, rebalances};
    weather.rage();
    weather.calm_down();
    rebalances ? weather.check_moves_have_ended() : weather.let_all_end();
  } catch (const broken_promise& finding) {
    result.broken_promise = finding.what();
  }
  return result;
}

} // namespace

simulation_result simulate(std::uint32_t seed, flaw planted) {
  return play_seed(seed, planted, false);
}

simulation_result simulate_moves(std::uint32_t seed, flaw planted) {
  return play_seed(seed, planted, true);
}

} // namespace usher::test
