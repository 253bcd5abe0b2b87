#include "usher/support/judge.hpp"

#include "usher/plugins/framework/failure.hpp"

namespace usher::test {

using namespace plugins;

judge::judge(const std::vector<model::node_ptr>& nodes, const std::vector<model::pod_ptr>& placed,
             profiles_ptr profiles)
  : profiles_(std::move(profiles)) {
  for (const auto& node : nodes)
    table_.apply(node_change{nullptr, node});
  for (const auto& pod : placed)
    table_.apply(placement_change{pod->node_name, nullptr, pod});
}

ranking judge::rank(const model::pod_ptr& pod) const {
  const auto& rules = profiles_->all.front();
  return plain_loop(rules, prepare(rules, pod, table_), table_);
}

std::string judge::decide(const model::pod_ptr& pod) const {
  const auto& rules = profiles_->all.front();
  const auto result = rank(pod).outcome;
  if (const auto* winner = std::get_if<candidate>(&result))
    return winner->node;
  if (const auto* why = std::get_if<diagnosis>(&result))
    return conclude_unschedulable(rules, prepare(rules, pod, table_), table_, *why).message;
  return std::get<attempt_error>(result).message;
}

std::string judge::objection(const model::pod_ptr& pod) const {
  const auto rejected = rank(pod).rejected;
  return rejected.empty() ? "fits" : rejected.front().verdict.message();
}

std::vector<points> judge::scores(const model::pod_ptr& pod, std::string_view plugin) const {
  const auto& rules = profiles_->all.front();
  const auto stages = prepare(rules, pod, table_).scores;
  std::vector<points> result;
  for (const auto& node : rank(pod).feasible)
    for (std::size_t stage = 0; stage < stages.size(); ++stage)
      if (rules.name_of(rules.score[stages[stage].position].id) == plugin)
        result.push_back(node.scores[stage]);
  return result;
}

} // namespace usher::test
