#include "usher/plugins/preemption/default_preemption.hpp"

#include "usher/plugins/framework/outcome.hpp"
#include "usher/plugins/preemption/option_memory.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

struct target {
  plugins::harm harm;
  std::uint64_t last_chosen = 0;
  std::string node;
  std::vector<model::pod_ptr> victims;

  auto rank() const { return std::tie(harm, last_chosen, node); }
};

/// What one shard has to say.
struct finding {
  bool awaits_victims = false;
  std::optional<target> best;
  diagnosis obstacles; ///< Only if there is no target.
  std::uint64_t nodes = 0;
};

/// Whether the pod's nominated node could still do, and has pods that are making way.
bool awaits_victims(const model::pod& pod, const node_info* nominated,
                    std::span<const node_info* const> curable) {
  return nominated != nullptr && std::ranges::find(curable, nominated) != curable.end() &&
         std::ranges::any_of(nominated->pods, [&](const placed_pod& each) {
           return each.pod->preempted && each.pod->spec.priority < pod.spec.priority;
         });
}

finding weigh_nodes(const profile& rules, const attempt& plan, const node_table& nodes,
                    std::span<const node_info* const> curable) {
  auto& memory = nodes.index<option_memory>();
  std::vector<const node_info*> outranked;
  std::ranges::copy_if(curable, std::back_inserter(outranked), [&](const node_info* node) {
    return memory.has_pod_below(node->row, plan.pod->spec.priority);
  });
  finding found{.nodes = curable.size()};
  found.obstacles.count(verdict::unresolvable("No preemption victims found for incoming pod"), 0,
                        curable.size() - outranked.size());
  if (outranked.empty())
    return found;

  option_memory::column unremembered;
  const auto signature = plan.refusal.passed() ? joint_filter_signature(plan) : std::nullopt;
  auto& options = signature ? memory.column_for(*signature) : unremembered;
  options.resize(nodes.rows().size());
  // The node that the pod is nominated to looks different to it than to its like.
  const auto* nominated = nodes.find(plan.pod->nominated_node);
  const auto forget_nominated = [&] {
    if (nominated != nullptr)
      options[nominated->row].reset();
  };
  const auto rank = [&](const node_info* node) {
    return std::tie(options[node->row]->harm, node->last_chosen, node->node->name);
  };

  forget_nominated();
  const node_info* best = nullptr;
  for (const auto* node : outranked) {
    auto& option = options[node->row];
    if (!option)
      option = std::make_unique<const eviction_option>(select_victims(rules, plan, nodes, *node));
    if (!option->victims.empty() && (best == nullptr || rank(node) < rank(best)))
      best = node;
  }
  if (best != nullptr)
    found.best = {options[best->row]->harm, best->last_chosen, best->node->name, options[best->row]->victims};
  else
    for (const auto* node : outranked)
      found.obstacles.count(options[node->row]->obstacle.verdict, just(options[node->row]->obstacle.plugin),
                            1);
  forget_nominated();
  return found;
}

post_filter_result refusal(const std::string& reason) {
  return {verdict::unschedulable("preemption: " + reason)};
}

} // namespace

default_preemption::default_preemption(const model::field& args, const features& /*enabled*/) {
  args.allow_only({"minCandidateNodesPercentage", "minCandidateNodesAbsolute"});
  const auto share = args["minCandidateNodesPercentage"].integer_in(0, 100);
  if (args["minCandidateNodesAbsolute"].integer_in(0, INT32_MAX) == 0 && share == 0)
    args["minCandidateNodesAbsolute"].fail("is 0, and so is minCandidateNodesPercentage; raise one of them");
}

state default_preemption::search(const profile& rules, const attempt& plan, const node_table& nodes,
                                 std::span<const node_info* const> curable) const {
  const auto& pod = *plan.pod;
  if (!pod.spec.may_preempt)
    return {};
  if (awaits_victims(pod, nodes.find(pod.nominated_node), curable))
    return state::of(finding{.awaits_victims = true});
  return state::of(weigh_nodes(rules, plan, nodes, curable));
}

post_filter_result default_preemption::post_filter(const subject& who,
                                                   std::span<const state> findings) const {
  if (!who.pod.spec.may_preempt)
    return refusal("not eligible due to preemptionPolicy=Never.");
  const target* best = nullptr;
  diagnosis obstacles;
  auto untried = who.nodes.node_count();
  for (const auto& each : findings) {
    const auto& found = each.as<finding>();
    if (found.awaits_victims)
      return refusal("not eligible due to a terminating pod on the nominated node.");
    if (found.best && (best == nullptr || found.best->rank() < best->rank()))
      best = &*found.best;
    obstacles.merge(found.obstacles);
    untried -= found.nodes;
  }
  if (best != nullptr)
    return {.nominated_node = best->node, .victims = best->victims};

  obstacles.count(verdict::unresolvable("Preemption is not helpful for scheduling"), 0, untried);
  auto result = refusal(none_available(who.nodes.node_count(), obstacles.tally()));
  result.nominated_node = "";
  result.rejected_by = obstacles.rejected_by;
  return result;
}

} // namespace usher::plugins
