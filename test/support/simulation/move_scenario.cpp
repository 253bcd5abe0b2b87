#include "usher/test/support/simulation/move_scenario.hpp"

#include "usher/test/support/builders.hpp"
#include "usher/test/support/simulation/protocol_checker.hpp"

#include <fmt/core.h>

namespace usher::test {
namespace {

constexpr int nodes_to_rebalance = 9;
constexpr std::int64_t cpu_of_each_node = 4000, cpu_of_a_visitor = 1000;
/// For so long after a workload is scaled, a scheduler whose watches lag may not know of it.
constexpr int turns_until_known = 150;

} // namespace

move_scenario::move_scenario(actors::memory_cluster& cluster, std::uint32_t seed, flaw planted,
                             simulation_result& tally)
  : cluster_(cluster), roll_(seed + 1), planted_(planted), tally_(tally), workloads_(cluster) {
  std::vector<std::string> slots; // The third zone has been away.
  for (int i = 0; i < nodes_to_rebalance; ++i) {
    const auto name = fmt::format("n{}", i);
    cluster.edit({.nodes = {a_node{name}.labels(fmt::format("host: {}, zone: z{}", name, i % 3))}});
    slots.insert(slots.end(), i % 3 < 2 ? 4 : i % 2, name);
  }
  for (const std::string app : {"a", "b", "c", "d", "e"}) {
    std::vector<std::string> nodes;
    for (int count = 2 + roll_.below(3); count > 0; --count) {
      std::swap(roll_.element_of(slots), slots.back());
      nodes.push_back(slots.back());
      slots.pop_back();
    }
    const auto selector = fmt::format("labelSelector: {{matchLabels: {{app: {}}}}}", app);
    const auto spread = [&](std::string_view when) {
      return fmt::format(
        "topologySpreadConstraints: [{{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: {}, {}}}]", when,
        selector);
    };
    // A pod that moves within its zone then has to wait for the older one to end.
    const auto apart =
      fmt::format("affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: "
                  "[{{topologyKey: zone, {}}}]}}}}",
                  selector);
    workloads_.add(
      app,
      {.kind = roll_.one_in(4) ? "StatefulSet" : "ReplicaSet",
       .spec = roll_.one_of<std::string>({"", spread("DoNotSchedule"), spread("ScheduleAnyway"), apart}),
       .max_unavailable = roll_.one_in(2) ? std::optional{1} : std::nullopt},
      nodes);
  }
}

const plugins::profiles_ptr& move_scenario::profiles(bool second) const {
  static const std::array both{
    rebalancing_with("goals: [spread, consolidate], interval: 1s, movesPerMinute: 600"),
    rebalancing_with(
      "goals: [spread, consolidate, defragment], interval: 2s, movesPerMinute: 120, concurrentMoves: 5")};
  return both[second ? 1 : 0];
}

void move_scenario::churn() {
  ++turn_;
  for (const auto part : {&workload_keeper::sync_replicas, &workload_keeper::end_terminating_pods,
                          &workload_keeper::start_bound_pods, &workload_keeper::sync_budgets})
    if (roll_.one_in(5))
      (workloads_.*part)();
  close_finished_moves();
  if (auto& [app, terms] = roll_.element_of(workloads_.workloads);
      roll_.one_in(200) && terms.kind == "ReplicaSet") {
    terms.replicas = 1 + roll_.below(4);
    workloads_.publish(app);
    scaled_at_[app] = turn_;
    if (open_.contains(app))
      open_[app].is_disturbed = true;
  }
  // They come most when there is room to take from a replacement.
  const auto name = fmt::format("visitor-{}", roll_.below(12));
  if (visitors_.contains(name) && roll_.one_in(3)) {
    visitors_.erase(name);
    cluster_.edit({.deleted_pods = {"default/" + name}});
  } else if (!visitors_.contains(name) && roll_.one_in(open_.empty() ? 40 : 2)) {
    auto visitor = *a_pod{name}.requests("cpu: 1").decoded();
    visitor.uid = fmt::format("{}/{}", name, turn_);
    visitors_[name] = "";
    cluster_.edit({.pods = {std::make_shared<const model::pod>(std::move(visitor))}});
  }
}

void move_scenario::close_finished_moves() {
  std::erase_if(open_, [&](const auto& each) {
    const auto& [app, move] = each;
    const auto is_ready = [&own = app](const auto& pod) {
      const auto& facts = pod.second->details->moves;
      return facts->owner_name == own && !pod.second->terminating &&
             facts->ready == model::move_facts::readiness::ready;
    };
    return std::ranges::count_if(workloads_.pods, is_ready) >= workloads_.workloads.at(app).replicas;
  });
}

model::write_result move_scenario::apply(const model::write& what) {
  if (planted_ == flaw::stored_moves_are_lost && std::holds_alternative<model::read_moves>(what))
    return {404};
  close_finished_moves();
  const auto evictions = workloads_.evicted.size();
  auto result = workloads_.apply(what);
  for (const auto& each : workloads_.stored.moves.under_way)
    targets_[each.uid] = each.to;
  if (workloads_.evicted.size() > evictions)
    check_eviction(workloads_.evicted.back());
  if (const auto* binding = std::get_if<model::bind_pod>(&what); binding != nullptr && result.succeeded())
    check_binding(*binding->pod, binding->node);
  return result;
}

void move_scenario::check_eviction(const model::pod_ptr& pod) {
  const auto& app = pod->details->moves->owner_name;
  const bool is_disturbed = scaled_at_.contains(app) && turn_ < scaled_at_[app] + turns_until_known;
  require(!replacements_.contains(pod->uid), "no pod is moved twice", pod->uid);
  require(!open_.contains(app) || is_disturbed, "one pod of an owner is moved at a time", pod->uid);
  require(targets_.contains(pod->uid), "no pod is evicted without room for its replacement: it has no target",
          pod->uid);
  auto& opened = open_[app] = {.pod = pod, .is_disturbed = is_disturbed};
  for (const auto& [name, each] : workloads_.pods)
    opened.siblings.insert(each->uid);
  check_room_on(targets_[pod->uid], "no pod is evicted without room for its replacement");
  ++tally_.moves;
}

void move_scenario::check_binding(const model::pod& pod, const std::string& node) {
  if (visitors_.contains(pod.name))
    visitors_[pod.name] = node;
  const auto own = open_.find(pod.details->moves->owner_name);
  if (auto* move = own != open_.end() ? &own->second : nullptr;
      move != nullptr && !move->is_disturbed && !move->replacement && !move->siblings.contains(pod.uid)) {
    require(node == targets_.at(move->pod->uid), "each replacement lands where it was planned", pod.uid);
    move->replacement = workloads_.pods.at(pod.name);
    replacements_.insert(pod.uid);
    ++tally_.landings;
  }
  check_room_on(node, "the room for a replacement is kept");
}

void move_scenario::check_room_on(const std::string& node, std::string_view promise) const {
  std::int64_t used =
    cpu_of_a_visitor * std::ranges::count(visitors_, node, &decltype(visitors_)::value_type::second);
  for (const auto& [name, pod] : workloads_.pods)
    used += pod->node_name == node ? pod->spec.uses.request.cpu : 0;
  for (const auto& [app, move] : open_)
    if (!move.is_disturbed && !move.replacement && targets_.at(move.pod->uid) == node)
      used += move.pod->spec.uses.request.cpu;
  require(used <= cpu_of_each_node, promise, node);
}

} // namespace usher::test
