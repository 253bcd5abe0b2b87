#include "usher/explain/pod/gang_turn.hpp"

#include "usher/plugins/runtime/plain_loop.hpp"
#include "usher/scheduling/cycle/run_to_end.hpp"
#include "usher/scheduling/engine/inline_engine.hpp"

namespace usher::explain {

gang_turn gang_turn::of(const model::pod& member, const std::vector<model::pod_ptr>& pending,
                        scheduling::membership in, const plugins::profiles_ptr& profiles, sandbox& cluster,
                        const options& how) {
  const auto& nodes = cluster.nodes();
  const auto& profile = *profiles->of(member);
  in.group = nodes.objects()[in.key];
  gang_turn shown{classify_member(profile, member, in, {pending.size(), [&] { return pending; }}, nodes)};
  auto* together = std::get_if<scheduling::go_together>(&shown.course);
  if (together == nullptr)
    return shown;

  shown.setting = {{profiles, &profile}, in, std::move(together->who), {.cluster = &nodes, .log = how.log}};
  shown.domains = std::move(together->domains);
  if (!how.runs_cycle)
    return shown;
  if (how.calls_extenders)
    shown.setting->context.newest_node = [&nodes](const std::string& name) { return nodes.find(name)->node; };
  std::optional<scheduling::inline_engine> engine;
  if (how.uses_engine)
    engine.emplace(profiles, nodes);
  auto scratch = cluster.begin_transaction();
  scheduling::gang_cycle turn{*shown.setting, shown.domains, scratch};
  run_to_end(turn, [&](const plugins::attempt_ptr& attempt) {
    if (!engine)
      return plain_loop(profile, *attempt, nodes).outcome;
    for (const auto& each : scratch.take_changes())
      engine->follow(each);
    return engine->decide(attempt);
  });
  shown.outcome = turn.take_outcome();
  return shown;
}

} // namespace usher::explain
