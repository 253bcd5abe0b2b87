#include "usher/test/support/simulation/job_simulation.hpp"

#include "usher/test/support/dice.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/queues.hpp"
#include "usher/test/support/simulation/job_cluster.hpp"

#include <fmt/core.h>

namespace usher::test {
namespace {

using namespace std::chrono_literals;
using job = job_cluster::job;

/// In GPUs. Only a queue without children has a guarantee.
struct team {
  std::string name;
  std::string parent = "root";
  int capability = 0; ///< None if it is 0.
  int deserved = 0;
  int guarantee = 0;
  int weight = 1;
  bool is_reclaimable = true;
};

std::vector<team> random_teams(dice& roll, int total) {
  std::vector<team> all;
  if (roll.one_in(2))
    all.push_back({.name = "division", .capability = roll.one_in(2) ? total * 3 / 4 : 0});
  const int leaves = 2 + roll.below(3);
  const bool has_division = !all.empty();
  for (int i = 0; i < leaves; ++i) {
    team own{fmt::format("team{}", i), has_division && i < 2 ? "division" : "root"};
    own.deserved = roll.one_in(2) ? 1 + roll.below(total / leaves * 3 / 4) : 0;
    own.guarantee = own.deserved > 0 && roll.one_in(2) ? 1 + roll.below(own.deserved) : 0;
    own.capability = roll.one_in(3) ? own.deserved + 4 + roll.below(total / 2) : 0;
    own.weight = 1 + roll.below(3);
    own.is_reclaimable = !roll.one_in(6);
    all.push_back(std::move(own));
  }
  return all;
}

std::vector<model::object_ptr> as_told(const std::vector<team>& teams, job_flaw planted) {
  std::vector<model::object_ptr> all;
  all.reserve(teams.size());
  const auto amount = [](int count) { return count > 0 ? gpu_request(count) : ""; };
  for (const auto& each : teams)
    all.push_back(
      a_queue(each.name, fmt::format("parent: {}, weight: {}, reclaimable: {}, deserved: {{{}}}, capability: "
                                     "{{{}}}, guarantee: {{resource: {{{}}}}}",
                                     each.parent, each.weight, each.is_reclaimable, amount(each.deserved),
                                     amount(planted == job_flaw::no_capability ? 0 : each.capability),
                                     amount(planted == job_flaw::no_guarantee ? 0 : each.guarantee))));
  return all;
}

const plugins::profiles_ptr& profiles_for(job_flaw planted) {
  static const std::array both{
    profile_of(),
    profile_of("pluginConfig: [{name: GangReservation, args: {reserveForWaitingGang: false}}]")};
  return both[planted == job_flaw::no_reservation ? 1 : 0];
}

class job_world {
public:
  job_world(std::uint32_t seed, job_flaw planted, job_simulation_result& tally)
    : roll_(seed), planted_(planted), tally_(tally), nodes_(3 + roll_.below(6)),
      teams_(seed % 4 == 0 ? std::vector<team>{} : random_teams(roll_, 8 * nodes_)),
      cluster_(profiles_for(planted), nodes_, as_told(teams_, planted)) {
    cluster_.on_bound = [this](const job& owner) { check_bound(owner); };
    cluster_.on_evicted = [this](const job& victim, const job& taker) { check_evicted(victim, taker); };
    cluster_.on_rest = [this](auto /*span*/) { check_at_rest(); };
  }

  /// Jobs come slowly enough for one's evictions to be over before the next arrives.
  void run() {
    trace("{} nodes, and the queues {}", nodes_, show(teams_));
    for (int turn = 0; turn < 40; ++turn) {
      submit(random_job());
      wait(15s + roll_.below(30) * 1s);
    }
    const auto gangs = made_;
    // The gangs that are left take an hour at most, one after the other.
    for (const auto end = cluster_.now() + 4h;
         cluster_.now() < end && first_that_could_fit(gangs) != nullptr;) {
      if (std::ranges::count(cluster_.jobs(), 1, [](const auto& each) { return each.second.spec.pods; }) <
          4 * nodes_)
        submit({.name = next_name(), .queue = random_queue(), .runs_for = 100s + roll_.below(200) * 1s});
      wait(15s);
      if (!teams_.empty() && cluster_.now() + 3h > end)
        break;
    }
    // Among queues, a gang that has to borrow starts only when the others leave it the room.
    for (int hours = 0; !teams_.empty() && hours < 4 && first_that_could_fit(made_) != nullptr; ++hours)
      wait(1h);
    if (const auto* starved = first_that_could_fit(teams_.empty() ? gangs : made_))
      fail("every gang that could fit starts", starved->spec.name);
    count_up();
  }

private:
  struct eviction {
    std::chrono::seconds at;
    std::int32_t priority = 0;
    bool has_reclaimed = false;
  };

  void wait(std::chrono::seconds span) { cluster_.run_until(cluster_.now() + span); }
  void submit(const job_cluster::job_spec& spec) {
    trace("{} comes to '{}' with {} to {} pods of {} GPUs, at priority {}", spec.name, spec.queue,
          spec.minimum, spec.pods, spec.gpus, spec.priority);
    cluster_.submit(spec);
  }
  template <class... Values>
  void trace(fmt::format_string<Values...> pattern, Values&&... values) {
    for (; is_traced_ && told_ended_ < cluster_.ended().size(); ++told_ended_)
      fmt::print("{} s: {} has ended\n", cluster_.now().count(), cluster_.ended()[told_ended_].spec.name);
    if (is_traced_ && tally_.broken_promise.empty())
      fmt::print("{} s: {}\n", cluster_.now().count(), fmt::format(pattern, std::forward<Values>(values)...));
  }
  std::string next_name() { return fmt::format("j{:04}", made_++); }

  std::string random_queue() {
    const auto* own = teams_.empty() ? nullptr : &roll_.element_of(teams_);
    return own == nullptr ? "" : own->name == "division" ? "team0" : own->name;
  }

  job_cluster::job_spec random_job() {
    job_cluster::job_spec spec{next_name(), random_queue()};
    spec.gpus = roll_.one_of({1, 1, 2, 4, 8, 8});
    spec.minimum = roll_.one_in(3) ? 1 : 1 + roll_.below(spec.gpus == 8 ? nodes_ + 1 : 5);
    spec.pods = spec.minimum + (spec.minimum > 1 && roll_.one_in(4) ? 2 : 0);
    spec.priority = roll_.one_of({0, 0, 0, 1, 2});
    spec.runs_for = 30s + roll_.below(200) * 1s;
    spec.deadline = roll_.one_in(2) ? spec.runs_for + 30s : 0s;
    spec.told_minimum = planted_ == job_flaw::no_minimum ? 1 : 0;
    return spec;
  }

  // -- The promises -----------------------------------------------------------------------------------------

  void fail(std::string_view promise, std::string_view subject) {
    if (tally_.broken_promise.empty())
      tally_.broken_promise = fmt::format("{}: {} at {} s", promise, subject, cluster_.now().count());
  }

  const team& team_named(std::string_view name) const {
    return *std::ranges::find(teams_, name, &team::name);
  }

  int used_by(const team& own) const {
    int sum = 0;
    for (const auto& [name, each] : cluster_.jobs())
      if (each.spec.queue == own.name || team_named(each.spec.queue).parent == own.name)
        sum += each.gpus_held();
    return sum;
  }

  /// What the teams in it, or all teams for `root`, use or are guaranteed.
  int taken_in(std::string_view parent) const {
    int sum = 0;
    for (const auto& each : teams_)
      if (each.name != "division" && (parent == "root" || each.parent == parent))
        sum += std::max(used_by(each), each.guarantee);
    return sum;
  }

  void check_bound(const job& owner) {
    trace("{} has {} on nodes", owner.spec.name, owner.bound);
    for (const auto& each : teams_) {
      if (each.capability > 0 && used_by(each) > each.capability)
        fail("no ceiling is passed", each.name);
      if (each.capability > 0 && taken_in(each.name) > each.capability)
        fail("no guarantee is lent", owner.spec.name);
    }
    if (taken_in("root") > 8 * nodes_)
      fail("no guarantee is lent", owner.spec.name);
    std::erase_if(takers_, [&](const auto& each) {
      const auto& [name, own] = each;
      return name == owner.spec.name ? owner.bound >= owner.spec.minimum
                                     : !own.has_reclaimed && owner.spec.priority > own.priority;
    });
  }

  void check_evicted(const job& victim, const job& taker) {
    trace("{} evicts a pod of {}", taker.spec.name, victim.spec.name);
    auto& own =
      takers_.try_emplace(taker.spec.name, eviction{cluster_.now(), taker.spec.priority}).first->second;
    own.has_reclaimed |= victim.spec.queue != taker.spec.queue;
    if (victim.spec.queue == taker.spec.queue) {
      ++tally_.preempted;
      if (victim.spec.priority >= taker.spec.priority)
        fail("only a lower priority is preempted", victim.spec.name);
      return;
    }
    ++tally_.reclaimed;
    const auto& giver = team_named(victim.spec.queue);
    if (!giver.is_reclaimable || used_by(giver) < giver.guarantee)
      fail("no guarantee is reclaimed", victim.spec.name);
  }

  void check_at_rest() {

    if (cluster_.rounds() > 10)
      fail("no eviction is in vain", "they go round in a circle");
    for (const auto& [name, own] : takers_)
      if (cluster_.now() > own.at + 12s && cluster_.jobs().contains(name))
        fail("no eviction is in vain",
             name + ", " + cluster_.scheduler().condition_of(cluster_.jobs().at(name).pods.begin()->first));
  }

  bool could_fit(const job_cluster::job_spec& spec) const {
    int ceiling = 8 * nodes_;
    const auto lower_to = [&](int limit, std::string_view parent) {
      for (const auto& other : teams_)
        limit -=
          other.name != spec.queue && (parent == "root" || other.parent == parent) ? other.guarantee : 0;
      ceiling = std::min(ceiling, limit);
    };
    lower_to(ceiling, "root");
    for (const auto& each : teams_)
      if (each.capability > 0 && (each.name == spec.queue || each.name == team_named(spec.queue).parent))
        lower_to(each.capability, each.name);
    return spec.minimum * spec.gpus <= ceiling;
  }

  /// Among so many of the first jobs, one that has a PodGroup and has not ended.
  const job* first_that_could_fit(int jobs) const {
    const auto bound = fmt::format("j{:04}", jobs);
    for (const auto& [name, each] : cluster_.jobs())
      if (name < bound && (each.spec.pods > 1 || !each.spec.queue.empty()) && could_fit(each.spec))
        return &each;
    return nullptr;
  }

  void count_up() {
    tally_.jobs_ended = cluster_.ended().size();
    for (const auto& each : cluster_.ended())
      tally_.gangs_that_waited +=
        each.spec.minimum > 1 && each.first_started_at > each.submitted_at + 20s ? 1 : 0;
    for (const auto& [name, each] : cluster_.jobs())
      tally_.jobs_that_never_fit += could_fit(each.spec) ? 0 : 1;
  }

  bool is_traced_ = std::getenv("TRACE") != nullptr;
  std::size_t told_ended_ = 0;
  dice roll_;
  job_flaw planted_;
  job_simulation_result& tally_;
  int nodes_;
  std::vector<team> teams_;
  job_cluster cluster_;
  int made_ = 0;
  /// By the job that has evicted, until it is placed. A more important job may take the room of one that has
  /// only preempted, as in kube-scheduler.
  std::map<std::string, eviction> takers_;
};

} // namespace

job_simulation_result simulate_jobs(std::uint32_t seed, job_flaw planted) {
  job_simulation_result result;
  job_world{seed, planted, result}.run();
  return result;
}

} // namespace usher::test
