#include "usher/scheduling/moves/placement_trial.hpp"

#include "usher/plugins/runtime/filter_on_node.hpp"
#include "usher/plugins/runtime/guard.hpp"
#include "usher/plugins/runtime/plain_loop.hpp"
#include "usher/scheduling/gangs/classify_member.hpp"

namespace usher::scheduling {
namespace {

/// Or else why it cannot be decided alone.
std::variant<plugins::confinement, std::string> confinement_alone(const plugins::profile& profile,
                                                                  const model::pod_ptr& pod,
                                                                  const plugins::node_table& cluster) {
  if (!is_ready(profile, *pod, cluster))
    return "it would wait before it is queued";
  const auto in = membership_of(profile, *pod, cluster);
  if (!in)
    return plugins::confinement{};
  auto found = classify_member(profile, *pod, *in, {1, [&] { return std::vector{pod}; }}, cluster);
  if (auto* alone = std::get_if<go_alone>(&found))
    return std::move(alone->within);
  const auto* held = std::get_if<stand_by>(&found);
  return held != nullptr ? held->why.message : "its gang would be below its minimum";
}

} // namespace

placement_trial::placement_trial(const plugins::profiles_ptr& profiles, model::pod_ptr pod,
                                 transaction& cluster, const plugins::confinement* within)
  : cluster_(cluster), context_{&cluster.nodes()} {
  const auto* profile = profiles->of(*pod);
  if (profile == nullptr) {
    refusal_ = "it would belong to the scheduler " + model::quoted(pod->spec.scheduler_name);
    return;
  }
  auto confined = within != nullptr ? *within : confinement_alone(*profile, pod, cluster.nodes());
  if (auto* problem = std::get_if<std::string>(&confined)) {
    refusal_ = std::move(*problem);
    return;
  }
  cycle_.emplace(context_, std::shared_ptr<const plugins::profile>{profiles, profile}, std::move(pod),
                 std::get<plugins::confinement>(std::move(confined)));
  if (const auto& answer = cycle_->next_attempt()->refusal; !answer.passed())
    refusal_ = answer.message().empty() ? "PreFilter refuses it" : answer.message();
}

plugins::verdict placement_trial::filter(const plugins::node_info& node) const {
  const auto& cycle = cycle_.value();
  return filter_on_node(cycle.profile(), *cycle.attempt(), cluster_.nodes(), node).verdict;
}

std::size_t placement_trial::best_of(std::span<const plugins::node_info* const> nodes) const {
  if (nodes.size() == 1)
    return 0;
  const auto& cycle = cycle_.value();
  const auto winner =
    best_among(cycle.profile(), *cycle.attempt(), cluster_.nodes(), {nodes.begin(), nodes.end()});
  return winner != nullptr ? std::ranges::find(nodes, winner) - nodes.begin() : 0;
}

bool placement_trial::place(const plugins::node_info& node) {
  auto& cycle = cycle_.value();
  try {
    cycle.record(
      plugins::candidate{.node = node.node->name,
                         .choices = choose_on(cycle.profile(), *cycle.attempt(), cluster_.nodes(), node)});
  } catch (const plugins::plugin_fault& fault) {
    refusal_ = fault.what();
    return false;
  }
  cycle.reserve();
  if (cycle.current_phase() != pod_cycle::phase::reserved) {
    refusal_ = cycle.take_failure().message;
    return false;
  }
  const auto chosen = cycle.take_binding();
  cluster_.assume(chosen);
  unreserve(chosen); // It is never bound.
  return true;
}

} // namespace usher::scheduling
