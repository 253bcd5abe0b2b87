// Shards, caches and vector code change the speed and never the choice. Every variant of the engine is given
// the same random stream of changes and pods, and has to agree with the plain loop at each step. The
// plain loop gets a new table each time, so that no count that has been kept up can vouch for itself.
// Most decisions also keep their scores and their runner-up, and those have to be the plain loop's too.

#include "usher/config/versions.hpp"
#include "usher/messages/internal/bytes.hpp"
#include "usher/model/base/overloaded.hpp"
#include "usher/plugins/indexes/node_local/update_local_objects.hpp"
#include "usher/plugins/runtime/binding.hpp"
#include "usher/scheduling/engine/engine.hpp"
#include "usher/scheduling/engine/rounds.hpp"
#include "usher/scheduling/reservations/reservation_plan.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/judge.hpp"
#include "usher/test/support/loads.hpp"
#include "usher/test/support/random_claims.hpp"
#include "usher/test/support/random_objects.hpp"
#include "usher/test/support/random_profiles.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

#include <map>

namespace usher::test::exactness_suite {
namespace {

using namespace plugins;

template <class Message>
Message through_bytes(const Message& message) {
  Message read;
  CHECK(messages::from_bytes(messages::to_bytes(message), read));
  return read;
}

std::string summary_of(const failure& why) {
  auto text = why.message + show(why.rejected_by) + show(why.nominated_node);
  for (const auto& victim : why.victims)
    text += ' ' + victim->uid;
  if (!why.alternatives.empty()) // How many more there are depends on the number of shards.
    text += ' ' + why.alternatives.front().node;
  return text;
}

/// What a decision keeps of the plain loop's ranking, when that has a winner.
scheduling::decision_summary summary_of(const attempt& attempt, ranking reference, bool with_scores) {
  const auto winner = std::get<candidate>(reference.outcome);
  if (attempt.tries_nominated_first() && winner.node == attempt.pod->nominated_node)
    return {};
  scheduling::decision_summary summary{reference.feasible.size(), winner.total};
  if (with_scores && summary.is_contested())
    summary.best = best_nodes::of(std::move(reference.feasible), 2, 0).nodes;
  return summary;
}

std::string text_of(const scheduling::decision_summary& summary) {
  auto text = fmt::format("{} fit, total {}", summary.feasible, summary.is_contested() ? summary.total : 0);
  for (const auto& each : summary.best)
    text += fmt::format(", {} has {} = {}", each.node, show(each.scores), each.total);
  return text;
}

/// A pool of shards, without the actors.
class variant {
public:
  variant(const profiles_ptr& profiles, std::size_t shards, const scheduling::engine_settings& tuning,
          bool remote)
    : name(fmt::format("{} shards, {} bytes of cache, scans {}, instruction set {}, remote {}", shards,
                       tuning.cache_bytes, tuning.scans, static_cast<int>(tuning.instructions), remote)),
      own_shards(shards), pool(shards), profiles_(profiles), tuning_(tuning), remote_(remote) {
    for (std::size_t shard = 0; shard < shards; ++shard)
      engines_.try_emplace(shard, profiles, tuning);
  }

  outcome decide(const attempt_ptr& attempt, std::span<const model::pod_ptr> following,
                 const node_table& truth) {
    pool.rebalance(truth);
    decided_in_a_move += pool.slots_to_move() > 0 ? 1 : 0;
    wants_scores = (++decisions_ + own_shards) % 5 > 1;
    rounds.want_scores(wants_scores);
    if (auto winner = rounds.recall(profiles_->all.front(), *attempt, truth)) {
      ++recalled;
      recalled_with_scores += wants_scores ? 1 : 0;
      return std::move(*winner);
    }
    rounds.begin(*profiles_, attempt, following, truth);
    for (std::size_t shard = 0;; shard = (shard + 1) % pool.capacity()) {
      const auto request = pool.next_request(shard, rounds.questions_for(shard));
      if (!request)
        continue;
      auto& engine = engines_.at(shard);
      auto reply = remote_ ? through_bytes(engine.handle(through_bytes(*request))) : engine.handle(*request);
      CHECK(pool.accept(shard, reply));
      if (auto result = rounds.record(shard, std::move(reply)))
        return std::move(*result);
    }
  }

  void route(const change& what) {
    pool.route(what);
    rounds.notice(what);
  }

  void add_worker(scheduling::worker_id worker, std::size_t shards, const node_table& truth) {
    for (const auto shard :
         pool.add_worker({worker, "address", name + std::to_string(worker)}, shards, truth))
      engines_.insert_or_assign(shard, scheduling::engine{profiles_, tuning_});
  }

  std::string name;
  std::size_t own_shards;
  scheduling::shard_pool pool;
  scheduling::rounds rounds{pool};
  bool wants_scores = false; ///< Of the last decision.
  int recalled = 0;
  int recalled_with_scores = 0;
  int decided_in_a_move = 0;

private:
  std::size_t decisions_ = 0;
  profiles_ptr profiles_;
  scheduling::engine_settings tuning_;
  bool remote_;
  std::map<std::size_t, scheduling::engine> engines_;
};

enum class cluster_kind : std::uint8_t {
  motley,   ///< Up to a few hundred nodes, each of its own kind.
  herd,     ///< Enough for blocks within blocks, and so alike that most blocks are passed over.
  equipped, ///< Motley, with volumes and devices that the pods claim.
};

/// Where the shards are. Workers come and go, and are asked about runs of pods.
enum class hosting : std::uint8_t { own, workers };

/// What usher's own scores go by depends on the past, so with them the plain loop gets the engine's attempt
/// and table. It still reads no column, scanner or kept room.
enum class scoring : std::uint8_t { upstream, by_load_and_fragmentation };

class experiment {
public:
  experiment(std::uint32_t seed, cluster_kind kind, hosting where, scoring by)
    : roll_(seed), has_own_scores_(by != scoring::upstream), is_equipped_(kind == cluster_kind::equipped),
      has_workers_(where == hosting::workers), profiles_(choose_profile()) {
    profiles_->prepare_table(table_);
    table_.set_time(model::timestamp{std::chrono::hours{1}});
    if (has_workers_)
      for (const bool remote : {false, true})
        variants_.emplace_back(profiles_, 2, scheduling::engine_settings{}, remote);
    kind == cluster_kind::herd ? set_up_herd() : set_up_motley();
    if (is_equipped_) {
      apply(object_change{nullptr, a_device_class()});
      apply(object_change{nullptr, a_storage_class()});
      for (int i = 0; i < 4 * node_names_; ++i)
        change_equipment();
    }
    for (int i = 0; i < 12; ++i)
      change_object();
  }

  /// Returns false at the first disagreement.
  bool step() {
    if (roll_.one_in(6))
      change_node();
    if (roll_.one_in(3))
      change_placed_pod();
    if (roll_.one_in(8))
      change_object();
    while (is_equipped_ && roll_.one_in(2))
      change_equipment();
    if (has_own_scores_ && roll_.one_in(4))
      take_samples();
    if (roll_.one_in(8))
      change_nomination();
    if (roll_.one_in(60)) // More than the change log keeps.
      for (int i = roll_.one_of({30, 700}); i > 0; --i)
        change_node();
    if (roll_.one_in(40))
      for (const auto shard = roll_.below(7); auto& each : variants_)
        each.pool.rebuild(shard % each.pool.own_in_use(), table_);
    if (roll_.one_in(100))
      for (const auto shards = roll_.below(7); auto& each : variants_)
        each.pool.resize(1 + shards % each.own_shards, table_);
    if (has_workers_ && roll_.one_in(5))
      change_workers();
    if (has_workers_ && roll_.one_in(2))
      return schedule_run();
    if (nominees_.empty() || !roll_.one_in(6))
      return schedule(next_pod());
    const auto nominee = nominees_.front();
    return schedule(nominee);
  }

  std::array<int, std::variant_size_v<outcome>> outcomes{};
  int preemptions = 0;
  int amendments = 0;
  int claims_made = 0;
  const variant& first_variant() const { return variants_.front(); }

private:
  profiles_ptr choose_profile() {
    if (has_own_scores_)
      return random_placing_profile(roll_);
    if (!is_equipped_)
      return random_profile(roll_);
    const auto* scored = "resources: [{name: cpu}, {name: example.com/gpu}]";
    const auto fields =
      fmt::format("pluginConfig: [{{name: NodeResourcesFit, args: {{scoringStrategy: {{type: "
                  "MostAllocated, {0}}}}}}}, {{name: NodeResourcesBalancedAllocation, args: {{{0}}}}}]",
                  scored);
    const bool has_gates = !roll_.one_in(4);
    const config::feature_gates gates{{"StorageCapacityScoring", roll_.one_in(2)},
                                      {"DRAExtendedResource", has_gates},
                                      {"DRADeviceTaints", has_gates},
                                      {"DRADeviceTaintRules", has_gates},
                                      {"DRADeviceBindingConditions", has_gates},
                                      {"VolumeLimitScaling", roll_.one_in(3)}};
    const config::kube_version version{34 + roll_.below(4)};
    return profile_of(roll_.one_in(2) ? fields : "", {}, features_of(version, gates));
  }

  void set_up_motley() {
    node_names_ = roll_.one_of({3, 12, 12, 40, 40, is_equipped_ ? 80 : 330});
    for (const std::size_t shards : has_workers_ ? std::vector<int>{} : std::vector{1, 2, 7}) {
      for (const std::size_t cache_bytes : {0, 6000, 64 << 20}) {
        variants_.emplace_back(profiles_, shards, scheduling::engine_settings{cache_bytes, false}, false);
        for (const auto set : {instruction_set::portable, best_instruction_set()})
          variants_.emplace_back(profiles_, shards, scheduling::engine_settings{cache_bytes, true, set},
                                 false);
      }
      variants_.emplace_back(profiles_, shards, scheduling::engine_settings{}, true);
    }
    for (int i = 0; i < node_names_; ++i)
      change_node();
  }

  void set_up_herd() {
    node_names_ = 600 + roll_.below(700);
    for (const std::size_t cache_bytes : has_workers_ ? std::vector<int>{} : std::vector{0, 64 << 20})
      for (const auto& [shards, set] : {std::pair{1, best_instruction_set()}, {2, instruction_set::portable}})
        variants_.emplace_back(profiles_, shards, scheduling::engine_settings{cache_bytes, true, set}, false);
    for (int i = roll_.one_of({1, 3, 8}); i > 0; --i)
      breeds_.push_back(random_node(roll_, "breed"));
    for (int i = 0; i < node_names_; ++i)
      apply(node_change{nullptr, new_node(fmt::format("n{}", i))});
    for (int i = roll_.one_of({0, 300, 1500}); i > 0; --i)
      place({fmt::format("n{}", roll_.below(node_names_)), nullptr, next_pod()});
  }

  model::node_ptr new_node(const std::string& name) {
    return breeds_.empty() || roll_.one_in(400) ? random_node(roll_, name)
                                                : twin_of(*roll_.element_of(breeds_), name);
  }

  void apply(const change& what) {
    table_.apply(what);
    for (auto& each : variants_)
      each.route(what);
  }

  /// The worker that goes may have gone before.
  void change_workers() {
    const auto kind = workers_ == 0 ? 0 : roll_.below(4);
    const auto worker = kind < 2 ? ++workers_ : std::max(1, workers_ - roll_.below(3));
    const auto shards = roll_.one_of({1, 1, 2});
    for (auto& each : variants_) {
      if (kind < 2)
        each.add_worker(worker, shards, table_);
      else if (kind == 2)
        each.pool.retire(worker);
      else
        each.pool.lose(worker, table_);
    }
  }

  void change_node() {
    const auto name = fmt::format("n{}", roll_.below(node_names_));
    const auto* row = table_.find(name);
    apply(node_change{row != nullptr ? row->node : nullptr,
                      row != nullptr && roll_.one_in(3) ? nullptr : new_node(name)});
  }

  void change_object() {
    const auto object = random_object(roll_);
    apply(roll_.one_in(4) ? object_change{object, nullptr} : object_change{nullptr, object});
  }

  void change_equipment() {
    const auto object = has_own_scores_ && roll_.one_in(3) ? random_shared_devices(roll_, node_names_)
                                                           : random_equipment(roll_, node_names_);
    apply(roll_.one_in(6) ? object_change{object, nullptr} : object_change{nullptr, object});
  }

  /// Time passes, so that older samples expire.
  void take_samples() {
    table_.set_time(table_.time() + std::chrono::seconds{roll_.below(60)});
    const auto now = std::chrono::system_clock::to_time_t(table_.time());
    for (int i = roll_.below(node_names_); i >= 0; --i) {
      apply(
        object_change{nullptr, a_node_sample(fmt::format("n{}", roll_.below(node_names_)), roll_.below(4000),
                                             now - roll_.below(30), std::int64_t{roll_.below(8)} << 30)});
      apply(object_change{nullptr,
                          a_pod_sample(fmt::format("p{}", roll_.below(pods_ + 1)), roll_.below(900), now)});
    }
  }

  void update_local() {
    for (const auto& fitted : update_local_objects(table_))
      for (auto& each : variants_)
        each.route(fitted);
  }

  /// It is confirmed, replaced, relabelled, told to stop, deleted, or created again on some other node.
  void change_placed_pod() {
    if (placed_.empty())
      return;
    auto [node, pod] = roll_.element_of(placed_).second;
    if (roll_.one_in(4)) {
      place({.node = node,
             .before = pod,
             .after = std::make_shared<const model::pod>(*pod),
             .is_cosmetic = true});
      return;
    }
    auto changed = roll_.one_in(3) ? random_pod(roll_, pod->uid, node_names_) : relabelled(roll_, *pod);
    changed.terminating = roll_.one_in(3);
    changed.preempted = changed.terminating && roll_.one_in(2);
    const auto after = std::make_shared<const model::pod>(std::move(changed));
    if (roll_.one_in(2)) {
      place({node, pod, after});
      return;
    }
    place({node, pod, nullptr});
    if (roll_.one_in(2))
      place({fmt::format("n{}", roll_.below(node_names_)), nullptr, after});
  }

  void place(const placement_change& what) {
    apply(what);
    if (what.after)
      placed_[what.after->uid] = {what.node, what.after};
    else
      placed_.erase(what.before->uid);
  }

  void nominate(model::pod pod, const std::string& node) {
    pod.nominated_node = node;
    apply(
      placement_change{.node = node,
                       .after = nominees_.emplace_back(std::make_shared<const model::pod>(std::move(pod))),
                       .is_nomination = true});
  }

  void end_first_nomination() {
    apply(placement_change{
      .node = nominees_.front()->nominated_node, .before = nominees_.front(), .is_nomination = true});
    nominees_.pop_front();
  }

  /// Ends the reservation that there is, and mostly makes another.
  void change_reservation() {
    for (const auto& [node, each] : std::exchange(placeholders_, {}))
      apply(placement_change{.node = node, .before = each, .is_nomination = true});
    using enum model::room_reservation::purpose;
    scheduling::reservation_plan plan{{model::resource::coscheduling_groups, "default", "g"},
                                      roll_.one_of({waiting_gang, lost_member})};
    const auto member = next_pod();
    for (int count = roll_.below(5); count > 0; --count)
      plan.add_member(*member, *random_node(roll_, fmt::format("n{}", roll_.below(node_names_))));
    placeholders_ = plan.placeholders(*member, roll_.one_in(2));
    for (const auto& [node, each] : placeholders_)
      apply(placement_change{.node = node, .after = each, .is_nomination = true});
  }

  void change_nomination() {
    if (roll_.one_in(3))
      change_reservation();
    else if (nominees_.empty() || roll_.one_in(2))
      nominate(*next_pod(), fmt::format("n{}", roll_.below(node_names_)));
    else
      end_first_nomination();
  }

  /// Most pods are replicas of an earlier one.
  model::pod_ptr next_pod() {
    const auto name = fmt::format("p{}", ++pods_);
    if (templates_.empty() || roll_.one_in(breeds_.empty() ? 5 : 5 * templates_.size()))
      templates_.push_back(random_pod(roll_, name, node_names_));
    auto pod = roll_.element_of(templates_);
    if (!breeds_.empty() && roll_.one_in(3))
      pod = resized(roll_, std::move(pod));
    pod.name = pod.uid = name;
    if (is_equipped_ && has_own_scores_ && roll_.one_in(2))
      apply(object_change{nullptr, add_random_share(roll_, pod)});
    else if (is_equipped_ && !roll_.one_in(5))
      for (const auto& claim : add_random_claims(roll_, pod, node_names_))
        if (table_.find(claim->key) == nullptr || roll_.one_in(4))
          apply(object_change{nullptr, claim});
    return std::make_shared<const model::pod>(std::move(pod));
  }

  /// The pods are often alike, and little else changes between them.
  bool schedule_run() {
    std::vector<model::pod_ptr> pods;
    for (int count = roll_.one_of({2, 5, 12}); count > 0; --count) {
      if (pods.empty() || is_equipped_ || roll_.one_in(2)) {
        pods.push_back(next_pod());
        continue;
      }
      auto twin = *pods.back();
      twin.name = twin.uid = fmt::format("p{}", ++pods_);
      pods.push_back(std::make_shared<const model::pod>(std::move(twin)));
    }
    for (std::span rest{pods}; !rest.empty(); rest = rest.subspan(1)) {
      if (!schedule(rest.front(), rest.subspan(1)))
        return false;
      if (roll_.one_in(10))
        roll_.one_in(2) ? change_object() : change_placed_pod();
    }
    return true;
  }

  void hold(const model::pod_ptr& pod, const std::string& node, std::vector<reservation> reserved = {}) {
    for (auto& each : variants_)
      each.rounds.before_assume(table_, node);
    place({node, nullptr, pod, ++holds_, std::move(reserved)});
    for (auto& each : variants_)
      each.rounds.after_assume(table_, node);
  }

  void reserve_and_hold(const attempt_ptr& attempt, const candidate& winner) {
    binding chosen{.attempt = attempt,
                   .node = winner.node,
                   .choices = winner.choices,
                   .profile = {profiles_, &profiles_->all.front()}};
    effects asked;
    reserve_and_permit(chosen, table_, asked, stopwatch::none());
    hold(attempt->pod, winner.node, chosen.reservations());
    for (const auto& each : chosen.holds)
      amend(each.amendments);
  }

  bool schedule(const model::pod_ptr& pod, std::span<const model::pod_ptr> following = {}) {
    const auto& profile = profiles_->all.front();
    update_local();
    auto prepared = prepare(profile, pod, table_);
    const judge afresh{table_, profiles_};
    auto own = prepare(profile, pod, afresh.table());
    own.query = prepared.query = query_for(*pod);
    const auto attempt = std::make_shared<const plugins::attempt>(std::move(prepared));
    const auto reference =
      has_own_scores_ ? plain_loop(profile, *attempt, table_) : plain_loop(profile, own, afresh.table());
    // A node that is nominated or unopposed wins whatever its score.
    const bool contested =
      pod->nominated_node.empty() && reference.feasible.size() > 1 && !needs_all_scores(profile, *attempt);
    const auto describe = [&](const outcome& result) {
      return std::visit(
        model::overloaded{[&](const candidate& winner) {
                            return show(strings{winner.node, contested ? show(winner.total) : "",
                                                model::wire::encode(winner.choices)});
                          },
                          [&](const diagnosis& why) {
                            return summary_of(conclude_unschedulable(profile, *attempt, table_, why));
                          },
                          [](const attempt_error& error) { return error.message; },
                          [](const best_nodes& best) {
                            strings names{show(best.feasible), show(best.is_nominated)};
                            for (const auto& each : best.nodes)
                              names.push_back(each.node);
                            return show(names);
                          }},
        result);
    };
    const auto wanted = describe(reference.outcome);
    const auto kept = [&](bool with_scores) {
      return std::holds_alternative<candidate>(reference.outcome)
               ? text_of(summary_of(*attempt, reference, with_scores))
               : "";
    };
    const auto kept_in_part = kept(false), kept_whole = kept(true);
    for (auto& each : variants_) {
      const story told{pod->name + ", " + each.name};
      if (!CHECK_EQUAL(describe(each.decide(attempt, following, table_)), wanted))
        return false;
      if (!kept_whole.empty() &&
          !CHECK_EQUAL(text_of(each.rounds.take_summary()), each.wants_scores ? kept_whole : kept_in_part))
        return false;
    }

    ++outcomes[reference.outcome.index()];
    if (!nominees_.empty() && nominees_.front() == pod)
      end_first_nomination();
    if (const auto* winner = std::get_if<candidate>(&reference.outcome);
        winner != nullptr && has_own_scores_) {
      reserve_and_hold(attempt, *winner);
    } else if (winner != nullptr) {
      hold(pod, winner->node);
      if (is_equipped_)
        amend(afresh.holds_for(pod));
    } else if (const auto* why = std::get_if<diagnosis>(&reference.outcome)) {
      preempt(*pod, conclude_unschedulable(profile, *attempt, table_, *why));
    }
    return true;
  }

  /// Some pods are judged as they would be for extenders.
  node_query query_for(const model::pod& pod) const {
    node_query advice{.best_nodes = pod.name.ends_with('7') && pods_ % 3 == 0 ? 20U : 0U,
                      .eviction_plans = pod.name.ends_with('8') ? 3U : 0U};
    if (pod.name.ends_with("9") && pods_ % 3 == 0 && !is_equipped_)
      advice.extra_points = {{"n1", 150}, {"n2", -40}, {"n5", 30}};
    return advice;
  }

  void amend(const std::vector<model::amend_object>& holds) {
    for (const auto& each : holds) {
      ++amendments;
      claims_made += is_not_created(*each.base) ? 1 : 0;
      if (const auto [result, refusal] = amended(each.base, each.change); CHECK_EQUAL(refusal, ""))
        apply(object_change{each.base, result});
    }
  }

  void preempt(const model::pod& pod, const failure& why) {
    if (why.victims.empty())
      return;
    ++preemptions;
    nominate(pod, *why.nominated_node);
    for (const auto& victim : why.victims)
      if (roll_.one_in(2))
        place({*why.nominated_node, victim, nullptr});
  }

  dice roll_;
  std::map<std::string, model::pod_ptr> placeholders_;
  bool has_own_scores_;
  bool is_equipped_;
  bool has_workers_;
  int workers_ = 0;
  profiles_ptr profiles_;
  int node_names_ = 0;
  std::vector<model::node_ptr> breeds_; ///< Of a herd.
  std::deque<variant> variants_;
  node_table table_;
  std::vector<model::pod> templates_;
  std::map<model::pod_uid, std::pair<std::string, model::pod_ptr>> placed_;
  std::deque<model::pod_ptr> nominees_;
  std::uint64_t holds_ = 0;
  std::uint64_t pods_ = 0;
};

struct tally {
  std::array<int, std::variant_size_v<outcome>> outcomes{};
  int preemptions = 0;
  int amendments = 0;
  int claims_made = 0;
  int recalled = 0;
  int recalled_with_scores = 0;
  int decided_in_a_move = 0;
};

/// It stops at the first disagreement.
tally run_experiments(cluster_kind kind, std::uint32_t seeds, hosting where = hosting::own,
                      scoring by = scoring::upstream) {
  tally all;
  for (std::uint32_t seed = 1; seed <= seeds; ++seed) {
    const story told{fmt::format("seed {}", seed)};
    experiment run{seed, kind, where, by};
    for (int step = 0; step < (where == hosting::own ? 150 : 50); ++step)
      if (!run.step())
        return all;
    std::ranges::transform(all.outcomes, run.outcomes, all.outcomes.begin(), std::plus{});
    all.preemptions += run.preemptions;
    all.amendments += run.amendments;
    all.claims_made += run.claims_made;
    all.recalled += run.first_variant().recalled;
    all.recalled_with_scores += run.first_variant().recalled_with_scores;
    all.decided_in_a_move += run.first_variant().decided_in_a_move;
  }
  return all;
}

} // namespace

TEST(every variant of the engine decides as the plain loop does) {
  const auto all = run_experiments(cluster_kind::motley, seeds(60));
  const auto& outcomes = all.outcomes;
  const story told{"placements, rejections, errors and samples: " + show(outcomes)};
  CHECK(std::ranges::min(outcomes) > 10);
  CHECK(std::cmp_greater(all.preemptions, 2 * seeds(60)));
}

TEST(so it does where most blocks are passed over) {
  const auto outcomes = run_experiments(cluster_kind::herd, seeds(25)).outcomes;
  const story told{"placements, rejections and errors: " + show(outcomes)};
  CHECK(outcomes[0] > 500);
}

TEST(and where pods claim volumes and devices) {
  const auto all = run_experiments(cluster_kind::equipped, seeds(12));
  const story told{show(all)};
  CHECK(std::cmp_greater(all.amendments, 15 * seeds(12)) && all.outcomes[1] > 10 && all.preemptions > 0);
  CHECK(all.claims_made > 0);
}

TEST(and with runs of pods on workers that come and go) {
  for (const auto& [kind, count] :
       {std::pair{cluster_kind::motley, 50}, {cluster_kind::herd, 6}, {cluster_kind::equipped, 4}}) {
    const auto all = run_experiments(kind, seeds(count), hosting::workers);
    const story told{show(all)};
    CHECK(std::cmp_greater(all.recalled, seeds(count)));
    CHECK(all.recalled_with_scores > 0);
    CHECK(kind != cluster_kind::herd || all.decided_in_a_move > 0);
  }
}

TEST(and by measured load and by fragmentation) {
  for (const auto where : {hosting::own, hosting::workers}) {
    for (const auto& [kind, count] :
         {std::pair{cluster_kind::motley, 12}, {cluster_kind::herd, 6}, {cluster_kind::equipped, 6}}) {
      const auto all = run_experiments(kind, seeds(count), where, scoring::by_load_and_fragmentation);
      const story told{show(all)};
      CHECK(std::cmp_greater(all.outcomes[0], 10 * seeds(count)));
      CHECK(kind != cluster_kind::equipped || all.amendments > 0);
      CHECK(where == hosting::own || kind == cluster_kind::equipped || all.recalled > 0);
    }
  }
}

} // namespace usher::test::exactness_suite
