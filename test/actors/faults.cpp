// The whole scheduler under seeded message orders, churn, lost answers, late commits and dying shards.

#include "usher/plugins/runtime/plain_loop.hpp"
#include "usher/test/support/judge.hpp"
#include "usher/test/support/random_objects.hpp"
#include "usher/test/support/rig.hpp"

#include <fmt/core.h>

#include <map>

namespace usher::test::faults_suite {
namespace {

using namespace std::chrono_literals;

constexpr int node_names = 8;

class storm {
public:
  explicit storm(std::uint32_t seed)
    : roll_(seed), scheduler_({.profiles = profile_with({crasher()}),
                               .shards = roll_.one_of<std::size_t>({1, 2, 7}),
                               .bind_window = roll_.one_of<std::size_t>({1, 4, 128})}) {
    scheduler_.answer = [this](const model::write& what) { return answer(what); };
  }

  void rage() {
    for (int turn = 0; turn < 200; ++turn) {
      churn();
      if (!late_.empty() && roll_.one_in(8))
        commit(roll_.element_of(late_));
      for (int steps = roll_.below(40); steps > 0; --steps)
        scheduler_.step(roll_.below(100));
      if (roll_.one_in(30))
        scheduler_.pass(300ms);
    }
  }

  /// Two minutes outlast every doubt and back-off, but not the queue's five-minute sweep.
  void check_that_no_pod_is_forgotten() {
    calm_ = true;
    scheduler_.pass(2min);
    if (const story told{"the log " + show(scheduler_.log)}; !CHECK_EQUAL(scheduler_.state(), "running"))
      return;
    const judge cluster{scheduler_.as_watched(), profile_of()};
    for (const auto& pod : scheduler_.cluster.contents().pending) {
      const story told{pod->name};
      if (CHECK_EQUAL(cluster.fitting(pod), ""))
        CHECK_EQUAL(cluster.preemption(pod), "none");
      CHECK_EQUAL(pod->failure.reason, "Unschedulable");
    }
  }

  std::size_t bindings() const { return scheduler_.bound().size(); }

private:
  script crasher() {
    return {.filter =
              [this](const auto&...) {
                if (crashes_ < 4 && roll_.one_in(200)) {
                  ++crashes_;
                  throw std::runtime_error{"a planted fault"};
                }
                return plugins::verdict{};
              },
            .is_trusted = true};
  }

  void churn() {
    auto& cluster = scheduler_.cluster;
    const auto node = fmt::format("n{}", roll_.below(node_names));
    const auto pod = fmt::format("p{}", roll_.below(60));
    const auto kind = roll_.below(11);
    if (kind == 10) {
      cluster.edit({.objects = {random_object(roll_)}});
    } else if (kind < 2) {
      // A node never shrinks, as then it could be overcommitted through no fault of the scheduler's.
      auto changed = *random_node(roll_, node);
      changed.allocatable = sizes_.try_emplace(node, changed.allocatable).first->second;
      cluster.edit({.nodes = {std::make_shared<const model::node>(std::move(changed))}});
    } else if (kind < 3) {

      cluster.edit({.deleted_nodes = {node}});
    } else if (kind < 5) {
      uids_.erase(pod);
      cluster.edit({.deleted_pods = {"default/" + pod}});
    } else { // It may replace a pod of the same name.
      auto fresh = random_pod(roll_, pod, node_names);
      fresh.namespace_name = "default";
      fresh.uid = uids_[pod] = fmt::format("uid-{}", ++pods_made_);
      cluster.edit({.pods = {std::make_shared<const model::pod>(std::move(fresh))}});
    }
  }

  model::write_result answer(const model::write& what) {
    const auto* binding = std::get_if<model::bind_pod>(&what);
    if (binding == nullptr)
      return !calm_ && roll_.one_in(8) ? model::write_result{503} : scheduler_.cluster.apply(what);
    switch (calm_ ? -1 : roll_.below(12)) {
    case 0:
      return {403, "refused"};
    case 1:
      commit(*binding);
      return {0, "the answer was lost", true};
    case 2:
      late_.push_back(*binding);
      return {504, "it may yet commit", true};
    default:
      return commit(*binding);
    }
  }

  model::write_result commit(const model::bind_pod& binding) {
    auto result = scheduler_.cluster.apply(binding);
    check_that_no_node_is_overcommitted(binding.node);
    return result;
  }

  void check_that_no_node_is_overcommitted(const std::string& node) const {
    model::resource_list used;
    for (const auto& pod : placed())
      if (pod->node_name == node)
        used += pod->spec.uses.request;
    used.for_each([&](std::string_view resource, std::int64_t amount) {
      const story told{fmt::format("{} on {}", resource, node)};
      CHECK(amount <= sizes_.at(node)[resource]);
    });
  }

  std::vector<model::pod_ptr> placed() const {
    auto [pods, pending, preempted, deallocations, amended] = scheduler_.cluster.contents();
    for (const auto& each : preempted)
      std::erase(pods, each.pod);
    std::erase_if(
      pods, [&](const auto& pod) { return !uids_.contains(pod->name) || uids_.at(pod->name) != pod->uid; });
    return pods;
  }

  dice roll_;

  std::map<std::string, model::resource_list> sizes_;
  std::map<std::string, model::pod_uid> uids_; ///< Of the pods that exist.
  std::vector<model::bind_pod> late_;
  int pods_made_ = 0;
  int crashes_ = 0;
  bool calm_ = false;
  rig scheduler_;
};

/// Feeds waves of nodes and pods to a scheduler, and returns where the pods went and which were preempted.
strings placements(std::uint32_t seed, actors::scheduler_settings settings) {
  dice roll{seed};
  dice order{seed + static_cast<std::uint32_t>(settings.shards)};
  settings.policy = actors::run_policy::simulation();
  rig scheduler{std::move(settings)};
  for (int wave = 0; wave < 5; ++wave) {
    messages::edit_cluster edits;
    for (int i = 0; i < 6; ++i)
      edits.nodes.push_back(random_node(roll, fmt::format("n{}", roll.below(20))));
    for (int i = 0; i < 4; ++i)
      edits.objects.push_back(random_object(roll));
    for (int i = 0; i < 40; ++i)
      edits.pods.push_back(
        std::make_shared<model::pod>(random_pod(roll, fmt::format("p{}", 40 * wave + i), 20)));
    for (int i = 0; i < 5 * wave; ++i)
      edits.deleted_pods.push_back(fmt::format("default/p{}", roll.below(40UL * wave)));
    scheduler.cluster.edit(edits);
    while (scheduler.step(order.below(100))) {
    }
  }
  auto result = scheduler.bound();
  std::ranges::copy(scheduler.preempted(), std::back_inserter(result));
  return result;
}

} // namespace

TEST(no node is overcommitted and no pod is forgotten) {
  std::size_t bindings = 0;
  for (std::uint32_t seed = 1; seed <= seeds(150); ++seed) {
    const story told{fmt::format("seed {}", seed)};
    storm weather{seed};
    weather.rage();
    weather.check_that_no_pod_is_forgotten();
    bindings += weather.bindings();
  }
  CHECK(bindings > 20 * seeds(150));
}

TEST(placements are those of the plain loop whatever the shards and the order of messages) {
  plugins::profiles_ptr profiles;
  const auto witness = [&](const plugins::placement& where, const plugins::node_table& cluster) {
    const auto& profile = profiles->all.front();
    const auto reference = plain_loop(profile, prepare(profile, where.pod, cluster), cluster);
    CHECK_EQUAL(where.node, std::get<plugins::candidate>(reference.outcome).node);
    return plugins::reserve_result{};
  };
  profiles = profile_with({{.reserve = witness}});
  for (std::uint32_t seed = 1; seed <= seeds(20); ++seed) {
    const story told{fmt::format("seed {}", seed)};
    const auto wanted =
      placements(seed, {.profiles = profiles, .engine = {.cache_bytes = 0, .scans = false}});
    CHECK(wanted.size() > 30);
    for (const std::size_t shards : {1, 2, 7})
      CHECK_EQUAL(placements(seed, {profiles, shards}), wanted);
  }
}

} // namespace usher::test::faults_suite
