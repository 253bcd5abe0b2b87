// Shards, caches and vector code change the speed and never the choice. Every variant of the engine is given
// the same random stream of changes and pods, and has to agree with the plain loop at each step.

#include "usher/actors/coordinator/decision.hpp"
#include "usher/actors/shard/engine.hpp"
#include "usher/model/overloaded.hpp"
#include "usher/plugins/framework/failure.hpp"
#include "usher/plugins/framework/plain_loop.hpp"
#include "usher/support/random_objects.hpp"
#include "usher/support/random_profiles.hpp"
#include "usher/support/test.hpp"

#include <fmt/core.h>

#include <map>

namespace usher::test {
namespace {

using namespace plugins;

template <class Message>
Message through_bytes(const Message& message) {
  Message read;
  CHECK(from_bytes(to_bytes(message), read));
  return read;
}

/// A pool of shards, without the actors.
class variant {
public:
  variant(const profiles_ptr& profiles, std::size_t shards, const actors::engine_settings& tuning,
          bool remote)
    : name(fmt::format("{} shards, {} bytes of cache, scans {}, instruction set {}, remote {}", shards,
                       tuning.cache_bytes, tuning.scans, static_cast<int>(tuning.instructions), remote)),
      pool(shards), remote_(remote) {
    while (engines_.size() < shards)
      engines_.emplace_back(profiles, tuning);
  }

  outcome decide(const profile& rules, const attempt_ptr& plan) {
    actors::decision rounds{rules, plan, pool, bases_};
    for (std::size_t shard = 0;; shard = (shard + 1) % pool.size()) {
      const auto request = pool.next_request(shard, rounds.question_for(shard));
      if (!request)
        continue;
      auto& engine = engines_[shard];
      auto reply = remote_ ? through_bytes(engine.handle(through_bytes(*request))) : engine.handle(*request);
      CHECK(pool.accept(shard, reply));
      if (auto result = reply.answer ? rounds.record(shard, std::move(*reply.answer)) : std::nullopt)
        return std::move(*result);
    }
  }

  std::string name;
  actors::shard_pool pool;

private:
  bool remote_;
  std::deque<actors::engine> engines_;
  actors::basis_memory bases_;
};

class experiment {
public:
  explicit experiment(std::uint32_t seed)
    : roll_(seed), profiles_(random_profile(roll_)), node_names_(roll_.one_of({3, 12, 12, 40, 40, 330})) {
    for (const std::size_t shards : {1, 2, 7}) {
      for (const std::size_t cache_bytes : {0, 6000, 64 << 20}) {
        variants_.emplace_back(profiles_, shards, actors::engine_settings{cache_bytes, false}, false);
        for (const auto set : {instruction_set::portable, best_instruction_set()})
          variants_.emplace_back(profiles_, shards, actors::engine_settings{cache_bytes, true, set}, false);
      }
      variants_.emplace_back(profiles_, shards, actors::engine_settings{}, true);
    }
    for (int i = 0; i < node_names_; ++i)
      change_node();
  }

  /// Returns false at the first disagreement.
  bool step() {
    if (roll_.one_in(6))
      change_node();
    if (roll_.one_in(5))
      change_placed_pod();
    if (roll_.one_in(60)) // More than the change log keeps.
      for (int i = roll_.one_of({30, 700}); i > 0; --i)
        change_node();
    if (roll_.one_in(40))
      for (const auto shard = roll_.below(7); auto& each : variants_)
        each.pool.rebuild(shard % each.pool.size(), table_);
    return schedule(next_pod());
  }

  std::array<int, std::variant_size_v<outcome>> outcomes{};

private:
  void apply(const change& what) {
    table_.apply(what);
    for (auto& each : variants_)
      each.pool.route(what);
  }

  void change_node() {
    const auto name = fmt::format("n{}", roll_.below(node_names_));
    const auto* row = table_.find(name);
    apply(node_change{row != nullptr ? row->node : nullptr,
                      row != nullptr && roll_.one_in(3) ? nullptr : random_node(roll_, name)});
  }

  /// It is resized or deleted.
  void change_placed_pod() {
    if (placed_.empty())
      return;
    auto& [uid, last] = roll_.element_of(placed_);
    last = {last.node, last.after,
            roll_.one_in(3) ? std::make_shared<model::pod>(random_pod(roll_, uid, node_names_)) : nullptr};
    apply(last);
    if (!last.after)
      placed_.erase(std::string{uid});
  }

  /// Most pods are replicas of an earlier one.
  model::pod_ptr next_pod() {
    const auto name = fmt::format("p{}", ++pods_);
    if (templates_.empty() || roll_.one_in(5))
      templates_.push_back(random_pod(roll_, name, node_names_));
    auto pod = roll_.element_of(templates_);
    pod.name = pod.uid = name;
    return std::make_shared<const model::pod>(std::move(pod));
  }

  bool schedule(const model::pod_ptr& pod) {
    const auto& rules = profiles_->all.front();
    const auto plan = std::make_shared<const attempt>(prepare(rules, pod, table_));
    const auto reference = plain_loop(rules, *plan, table_);
    // A node that is nominated or unopposed wins whatever its score.
    const bool contested =
      pod->nominated_node.empty() && reference.feasible.size() > 1 && !needs_all_scores(rules, *plan);
    const auto describe = [&](const outcome& result) {
      return std::visit(model::overloaded{[&](const candidate& winner) {
                                            return show(strings{winner.node,
                                                                contested ? show(winner.total) : "",
                                                                model::wire::encode(winner.choices)});
                                          },
                                          [&](const diagnosis& why) {
                                            return conclude_unschedulable(rules, *plan, table_, why).message +
                                                   show(why.rejected_by);
                                          },
                                          [](const attempt_error& error) { return error.message; }},
                        result);
    };
    const auto wanted = describe(reference.outcome);
    for (auto& each : variants_)
      if (const story told{pod->name + ", " + each.name};
          !CHECK_EQUAL(describe(each.decide(rules, plan)), wanted))
        return false;

    ++outcomes[reference.outcome.index()];
    if (const auto* winner = std::get_if<candidate>(&reference.outcome))
      apply(placed_[pod->uid] = {winner->node, nullptr, pod, pods_});
    return true;
  }

  dice roll_;
  profiles_ptr profiles_;
  int node_names_;
  std::deque<variant> variants_;
  node_table table_;
  std::vector<model::pod> templates_;
  std::map<model::pod_uid, placement_change> placed_;
  std::uint64_t pods_ = 0;
};

} // namespace

TEST(every variant of the engine decides as the plain loop does) {
  std::array<int, 3> outcomes{};
  for (std::uint32_t seed = 1; seed <= seeds(60); ++seed) {
    const story told{fmt::format("seed {}", seed)};
    experiment run{seed};
    for (int step = 0; step < 150; ++step)
      if (!run.step())
        return;
    std::ranges::transform(outcomes, run.outcomes, outcomes.begin(), std::plus{});
  }
  const story told{"placements, rejections and errors: " + show(outcomes)};
  CHECK(std::ranges::min(outcomes) > 10);
}

} // namespace usher::test
