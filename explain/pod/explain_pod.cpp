#include "usher/explain/pod/explain_pod.hpp"

#include "usher/explain/causes/causes.hpp"
#include "usher/explain/causes/hiding.hpp"
#include "usher/explain/causes/inspection.hpp"
#include "usher/explain/pod/gang_dry_run.hpp"
#include "usher/explain/pod/gang_line.hpp"
#include "usher/explain/pod/load_output.hpp"
#include "usher/explain/pod/preconditions.hpp"
#include "usher/explain/pod/unasked_extenders.hpp"
#include "usher/explain/remedies/node_models.hpp"
#include "usher/explain/remedies/remedies.hpp"
#include "usher/explain/sandbox/node_copy.hpp"
#include "usher/model/formats/field.hpp"
#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/fragmentation/device_requests.hpp"
#include "usher/plugins/runtime/guard.hpp"
#include "usher/scheduling/cycle/pod_cycle.hpp"
#include "usher/scheduling/cycle/run_to_end.hpp"

namespace usher::explain {

namespace {

/// The last round looks only at the nodes that the extenders have passed. This says why the others are out.
void restore_verdicts(std::vector<plugins::rejected_node>& last,
                      std::span<const plugins::rejected_node> by_plugins,
                      std::span<const plugins::rejected_node> by_extenders,
                      plugins::plugin_id extender_plugin_id) {
  for (auto& each : last) {
    const auto among = [&](std::span<const plugins::rejected_node> sorted) {
      const auto found = std::ranges::lower_bound(sorted, each.node, {}, &plugins::rejected_node::node);
      return found != sorted.end() && found->node == each.node ? &*found : nullptr;
    };
    if (const auto* vetoed = among(by_extenders))
      each = {each.node, vetoed->verdict, plugins::just(extender_plugin_id)};
    else if (const auto* earlier = among(by_plugins))
      each = *earlier;
    else
      each = {each.node, plugins::verdict::unresolvable("node(s) were not sent to the extenders"),
              plugins::just(extender_plugin_id)};
  }
}

/// Runs the pod's cycle as far as the choice of a node, and keeps the ranking of its last attempt.
void run_cycle(explanation& into, const model::pod_ptr& pod, const plugins::node_table& nodes,
               bool calls_extenders, const model::logger& log) {
  scheduling::cycle_context context{.cluster = &nodes, .log = log};
  if (calls_extenders)
    context.newest_node = [&](const std::string& name) { return nodes.find(name)->node; };
  scheduling::pod_cycle cycle{context,
                              {std::shared_ptr<void>{}, into.profile},
                              pod,
                              into.gang ? into.gang->within : plugins::confinement{}};
  std::optional<plugins::ranking> before_last;
  std::size_t attempts = 0;
  run_to_end(cycle, [&](const plugins::attempt_ptr& attempt) {
    auto earlier = std::exchange(into.ranking, plain_loop(*into.profile, *attempt, nodes));
    if (attempts++ > 0)
      before_last = std::move(earlier);
    return into.ranking.outcome;
  });
  into.attempt = *cycle.attempt();
  if (cycle.extenders() != nullptr)
    into.notes.emplace_back("The extenders are not asked about changes.");
  if (cycle.current_phase() == scheduling::pod_cycle::phase::failed) {
    into.failure = cycle.take_failure();
    return;
  }
  if (before_last)
    restore_verdicts(into.ranking.rejected, before_last->rejected, cycle.extenders()->rejected(),
                     plugins::extender_plugin::of(*into.profile)->id());
  into.node = cycle.take_binding().node;
}

/// `held` says why the pod would get no attempt at all. The nodes are ranked all the same.
void judge(explanation& into, const model::pod_ptr& pod, const std::optional<plugins::failure>& held,
           const plugins::node_table& nodes, const model::logger& log) {
  run_cycle(into, pod, nodes, into.asked.calls_extenders && !held, log);
  if (held) {
    into.node.clear();
    into.failure = *held;
  }
  std::ranges::sort(into.ranking.feasible, &plugins::candidate::beats);
  into.load = explain_load(*into.profile, *pod, nodes);
}

void explain_pod(explanation& into, const model::pod_ptr& pod, const std::optional<plugins::failure>& held,
                 const plugins::profile_set& profiles, sandbox& cluster, redactor& words,
                 const model::logger& log) {
  judge(into, pod, held, cluster.nodes(), log);
  try {
    find_causes(into, cluster.nodes(), words);
    if (!into.fits() && !into.is_held_by_gang && into.asked.wants_remedies)
      find_remedies(into, profiles, cluster, words);
  } catch (const plugins::plugin_fault& fault) {
    into.notes.push_back(words.masked(fault.what()));
  }
}

/// First a node that a member has had, and then one of each shape that the stuck member could go to.
std::vector<std::string> model_nodes_for(const explanation& stuck, const plugins::node_table& cluster) {
  auto models = models_for_new_node(stuck, cluster);
  if (!models.empty() && !stuck.gang->assigned.empty()) {
    std::erase(models, stuck.gang->assigned.back().second);
    models.insert(models.begin(), stuck.gang->assigned.back().second);
  }
  return models;
}

void explain_member(explanation& into, gang_dry_run turn, const plugins::profile_set& profiles,
                    sandbox& cluster, redactor& words, const model::logger& log) {
  into.gang = turn.story();
  into.is_held_by_gang = turn.failure().has_value();
  {
    auto scene = cluster.begin_transaction();
    turn.set_scene(scene);
    explain_pod(into, into.gang->subject, turn.failure(), profiles, cluster, words, log);
  }
  if (into.gang->is_stuck && into.asked.node.empty() && into.asked.wants_remedies)
    into.remedies = turn.find_remedies(model_nodes_for(into, cluster.nodes()));
}

void explain_alone_or_with_gang(explanation& into, const preconditions& before,
                                const plugins::profiles_ptr& profiles, sandbox& cluster, redactor& words,
                                const model::logger& log) {
  const auto& pod = before.pod();
  const auto held = why_not_queued(*profiles, *pod, cluster.nodes().objects());
  const auto* policy = plugins::queue_policy_in_use(*profiles, cluster.nodes());
  if (policy != nullptr)
    policy->take_news(cluster.nodes());          // It admits the jobs.
  gang_line line{into.asked, profiles, cluster}; // It takes the gangs that never fit out of the shares.
  if (policy != nullptr)
    into.queue = policy->standing_of(*pod, cluster.nodes());
  if (!into.asked.has_reservations)
    line.reserve_room();
  const auto in = held ? std::nullopt : scheduling::membership_of(*into.profile, *pod, cluster.nodes());
  if (in && before.are_met()) {
    explain_member(into, gang_dry_run{into.asked, pod, profiles, *in, cluster, log}, *profiles, cluster,
                   words, log);
    if (into.is_held_by_gang && !into.preempts())
      line.add_to(*into.gang, in->key);
    return;
  }
  into.general = before.obstacles();
  explain_pod(into, pod, held ? std::optional{plugins::failure{.message = *held}} : std::nullopt, *profiles,
              cluster, words, log);
  if (!before.are_met())
    before.put_first(into);
  if (in)
    into.notes.emplace_back("The pod is judged alone. Once it reaches a profile, its gang has to fit too.");
}

/// The fate of a gang's member depends on that of the others.
void note_unasked_extenders(explanation& into, const model::pod_ptr& pod) {
  std::vector<model::pod_ptr> judged{pod};
  if (into.gang)
    std::ranges::copy_if(into.asked.others, std::back_inserter(judged), [&](const model::pod_ptr& each) {
      return each->awaits_node() && each->uid != pod->uid && group_of(*each) == group_of(*pod);
    });
  for (std::size_t number = 0; const auto& each : plugins::extender_plugin::extenders_of(*into.profile)) {
    auto config = each.config;
    ++number;
    if (!into.asked.visible_namespace.empty()) // Its address may name a Service and its namespace.
      config.url_prefix = fmt::format("number {}", number);
    if (auto note = note_on_unasked(config, judged))
      into.notes.push_back(std::move(*note));
  }
}

/// Built-in plugins hold at Reserve only what their filters have found, but an outside one may refuse a pod
/// there.
void note_unasked_plugins(explanation& into) {
  // A gang's turn does run both points, and leaves out only the waiting at Permit.
  const bool had_turn = into.gang && !into.gang->headcount.empty();
  const auto& profile = *into.profile;
  for (std::size_t id = 0; id < profile.instances.size(); ++id) {
    const auto is_among = [&](const auto& enabled) {
      return std::ranges::any_of(enabled, [&](const auto& each) { return each.id == id; });
    };
    const auto& instance = profile.instances[id];
    const bool reserves = !had_turn && is_among(profile.reserve);
    const bool permits = is_among(profile.permit);
    if (instance.guarded != nullptr && (reserves || permits))
      into.notes.push_back(
        fmt::format("The plugin {} was not {} at {}, where it may still turn the pod away.", instance.name,
                    had_turn ? "waited for" : "asked",
                    !permits   ? "Reserve"
                    : reserves ? "Reserve or Permit"
                               : "Permit"));
  }
}

} // namespace

explanation explain(const request& asked, const plugins::profiles_ptr& profiles, sandbox& cluster,
                    const model::logger& log) {
  const plugins::audience reader{asked.visible_namespace};
  if (!reader.sees(asked.pod->namespace_name))
    throw model::input_error{"the pod is not in the namespace " + model::quoted(asked.visible_namespace)};
  const sandbox::experiment undone{cluster};
  const bool is_bound = !asked.pod->node_name.empty();
  const preconditions before{
    asked, is_bound ? std::make_shared<const model::pod>(as_pending(*asked.pod)) : asked.pod, *profiles};
  const auto& pod = before.pod();
  cluster.nodes(); // The pod's own sample of load is matched with it while it is on its node.
  cluster.remove(pod->uid, asked.pod->node_name);
  if (pod->job() != nullptr ||
      plugins::may_want_devices(*pod)) { // So that it counts in its queue, and in the mix.
    const bool is_known = !is_bound && profiles->of(*asked.pod) != nullptr &&
                          std::ranges::count(asked.others, pod->uid, &model::pod::uid) > 0;
    cluster.apply(plugins::pending_change{is_known ? asked.pod : nullptr, pod});
  }
  explanation result{asked, profiles->of(*pod)};
  if (!asked.node.empty() && cluster.nodes().find(asked.node) == nullptr)
    throw model::input_error{"there is no node " + model::quoted(asked.node)};
  redactor words{reader, cluster.nodes(), asked.others, pod};
  if (has_outside_texts(result))
    words.read_cluster();
  try {
    explain_alone_or_with_gang(result, before, profiles, cluster, words, log);
  } catch (const plugins::plugin_fault& fault) {
    throw plugins::plugin_fault{words.masked(fault.what())};
  }
  if (!asked.calls_extenders)
    note_unasked_extenders(result, pod);
  note_unasked_plugins(result);
  hide_other_namespaces(result, words);
  return result;
}

} // namespace usher::explain
