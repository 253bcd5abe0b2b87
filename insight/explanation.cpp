#include "usher/insight/explanation.hpp"

#include "usher/insight/extender_call.hpp"
#include "usher/insight/gang_rehearsal.hpp"
#include "usher/insight/node_copy.hpp"
#include "usher/insight/obstacles/inspection.hpp"
#include "usher/insight/remedies.hpp"
#include "usher/insight/unasked_extenders.hpp"
#include "usher/model/field.hpp"
#include "usher/model/groups.hpp"
#include "usher/plugins/framework/guard.hpp"

#include <bit>
#include <numeric>

namespace usher::insight {

namespace {

/// The last round looks only at the nodes that the extenders have passed. This says why the others are out.
void restore_verdicts(std::vector<plugins::rejected_node>& last,
                      std::span<const plugins::rejected_node> by_plugins,
                      std::span<const plugins::rejected_node> by_extenders, plugins::plugin_id spokesman) {
  for (auto& each : last) {
    const auto among = [&](std::span<const plugins::rejected_node> sorted) {
      const auto found = std::ranges::lower_bound(sorted, each.node, {}, &plugins::rejected_node::node);
      return found != sorted.end() && found->node == each.node ? &*found : nullptr;
    };
    if (const auto* vetoed = among(by_extenders))
      each = {each.node, vetoed->verdict, plugins::just(spokesman)};
    else if (const auto* earlier = among(by_plugins))
      each = *earlier;
    else
      each = {each.node, plugins::verdict::unresolvable("node(s) were not sent to the extenders"),
              plugins::just(spokesman)};
  }
}

/// Judges the pod as often as its extenders need.
void consult(explanation& into, const plugins::node_table& nodes, const model::logger& log) {
  const auto& rules = *into.rules;
  const auto pod = into.plan.pod;
  plugins::consultation talk{rules, pod, log};
  for (bool has_sampled = false; !talk.conclusion(); has_sampled = true) {
    into.plan = into.plan_for(pod, nodes);
    talk.advise(into.plan, nodes);
    auto round = plain_loop(rules, into.plan, nodes);
    if (const auto* winner = std::get_if<plugins::candidate>(&round.outcome)) {
      into.node = winner->node;
      if (has_sampled)
        restore_verdicts(round.rejected, into.ranking.rejected, talk.rejected(), *rules.spokesman());
      into.ranking = std::move(round);
      return;
    }
    into.ranking = std::move(round);
    talk.consider(into.plan, into.ranking.outcome, nodes,
                  [&](const auto& name) { return nodes.find(name)->node; });
    while (talk.is_waiting())
      call_extenders(rules, talk.take_calls(),
                     [&](auto extender, const auto& reply) { talk.receive(extender, reply, nodes); });
  }
  into.failure = *talk.conclusion();
}

void judge(explanation& into, const model::pod_ptr& pod, const std::optional<plugins::failure>& held,
           const plugins::node_table& nodes, const model::logger& log) {
  const auto& rules = *into.rules;
  into.plan = into.plan_for(pod, nodes);
  into.ranking = plain_loop(rules, into.plan, nodes);
  const auto& outcome = into.ranking.outcome;
  const bool has_extenders = plugins::consultation::is_needed(rules, *pod);
  if (held)
    into.failure = *held;
  else if (has_extenders && into.asked.calls_extenders)
    consult(into, nodes, log);
  else if (const auto* winner = std::get_if<plugins::candidate>(&outcome))
    into.node = winner->node;
  else if (const auto* why = std::get_if<plugins::diagnosis>(&outcome))
    into.failure = conclude_unschedulable(rules, into.plan, nodes, *why);
  else
    into.failure = plugins::failure::error(std::get<plugins::attempt_error>(outcome).message);
  if (has_extenders && into.asked.calls_extenders)
    into.notes.emplace_back("The extenders are not asked about changes.");
  std::ranges::sort(into.ranking.feasible, &plugins::candidate::beats);
}

double gap_of(const obstacles& found) {
  return std::accumulate(found.begin(), found.end(), 0.0,
                         [](double sum, const auto& each) { return sum + each.gap; });
}

/// For a node that the filters pass, and the extenders or the gang's domain do not.
obstacles rejection_of(const explanation& what, const std::string& node) {
  const auto& rejected = what.ranking.rejected;
  const auto found = std::ranges::lower_bound(rejected, node, {}, &plugins::rejected_node::node);
  if (found == rejected.end() || found->node != node || found->plugins == 0 || !what.general.empty())
    return {};
  const auto text = found->verdict.message();
  return {{text, text, {}, 1, what.rules->name_of(std::countr_zero(found->plugins)), text}};
}

void find_causes(explanation& into, const plugins::node_table& nodes) {
  inspection rules{*into.rules, into.plan.pod, nodes};
  into.general = rules.general();
  const auto is_in_domain = [&](const model::node& node) {
    return !into.gang || into.gang->domain.key.empty() || has_labels(node.labels, {into.gang->domain});
  };
  std::map<std::string_view, const plugins::node_info*> by_name;
  for (const auto& row : nodes.rows())
    if (row.node && (into.asked.node.empty() ? is_in_domain(*row.node) : row.node->name == into.asked.node))
      by_name[row.node->name] = &row;
  std::map<std::vector<std::string>, cause> by_kinds;
  for (const auto& [name, row] : by_name) {
    auto found = rules.on(*row);
    if (found.empty())
      found = rejection_of(into, row->node->name);
    if (found.empty() && into.general.empty())
      continue;
    std::vector<std::string> kinds;
    for (const auto& each : found)
      kinds.push_back(each.kind);
    auto& [members, closest] = by_kinds[kinds];
    members.emplace_back(name);
    if (members.size() == 1 || gap_of(found) < gap_of(closest)) {
      std::swap(members.front(), members.back());
      closest = std::move(found);
    }
  }
  for (auto& [kinds, group] : by_kinds) {
    std::sort(group.nodes.begin() + 1, group.nodes.end());
    into.causes.push_back(std::move(group));
  }
  std::ranges::sort(into.causes, [](const cause& a, const cause& b) {
    return std::pair{b.nodes.size(), a.nodes.front()} < std::pair{a.nodes.size(), b.nodes.front()};
  });
}

void explain_pod(explanation& into, const model::pod_ptr& pod, const std::optional<plugins::failure>& held,
                 sandbox& cluster, const model::logger& log) {
  judge(into, pod, held, cluster.nodes(), log);
  try {
    find_causes(into, cluster.nodes());
    if (!into.fits() && !into.is_held_by_gang)
      into.remedies = find_remedies(into, cluster);
  } catch (const plugins::plugin_fault& fault) {
    into.notes.emplace_back(fault.what());
  }
}

/// A node that a member has had, or else the one that comes closest to fitting.
std::string model_node_for(const explanation& stuck) {
  if (!stuck.gang->seats.empty())
    return stuck.gang->seats.back().second;
  const auto closest =
    std::ranges::min_element(stuck.causes, {}, [](const cause& each) { return gap_of(each.obstacles); });
  return closest == stuck.causes.end() ? "" : closest->nodes.front();
}

void explain_member(explanation& into, gang_rehearsal turn, sandbox& cluster, const model::logger& log) {
  into.gang = turn.story();
  into.is_held_by_gang = turn.failure().has_value();
  {
    auto scene = cluster.open_draft();
    turn.set_scene(scene);
    explain_pod(into, into.gang->subject, turn.failure(), cluster, log);
  }
  if (into.gang->is_stuck && into.asked.node.empty())
    into.remedies = turn.find_remedies(model_node_for(into));
}

/// The fate of a gang's member depends on that of the others.
void note_unasked_extenders(explanation& into, const model::pod_ptr& pod) {
  std::vector<model::pod_ptr> judged{pod};
  if (into.gang)
    std::ranges::copy_if(into.asked.others, std::back_inserter(judged), [&](const model::pod_ptr& each) {
      return each->awaits_node() && each->uid != pod->uid && group_of(*each) == group_of(*pod);
    });
  for (const auto& each : into.rules->extenders)
    if (auto note = note_on_unasked(each.config, judged))
      into.notes.push_back(std::move(*note));
}

} // namespace

plugins::attempt explanation::plan_for(model::pod_ptr pod, const plugins::node_table& cluster) const {
  auto result = prepare(*rules, std::move(pod), cluster);
  if (gang)
    confine(result, *rules, gang->rule, gang->domain);
  return result;
}

std::optional<std::size_t> explanation::position_of(const std::string& name) const {
  const auto found = std::ranges::find(ranking.feasible, name, &plugins::candidate::node);
  return found == ranking.feasible.end() ? std::nullopt
                                         : std::optional<std::size_t>{found - ranking.feasible.begin()};
}

std::vector<std::pair<std::string, std::int64_t>>
explanation::points_of(const plugins::candidate& fitting) const {
  std::vector<std::pair<std::string, std::int64_t>> points;
  for (std::size_t stage = 0; stage < fitting.scores.size(); ++stage) {
    const auto& plugin = rules->score[plan.scores[stage].position];
    points.emplace_back(rules->name_of(plugin.id), std::int64_t{plugin.weight} * fitting.scores[stage]);
  }
  for (const auto& [name, bonus] : plan.counsel.bonuses)
    if (name == fitting.node)
      points.emplace_back("Extender", bonus);
  return points;
}

explanation explain(const question& asked, const plugins::profile_set& profiles, sandbox& cluster,
                    const model::logger& log) {
  const sandbox::trial undone{cluster};
  const bool is_bound = !asked.pod->node_name.empty();
  const auto pod = is_bound ? std::make_shared<const model::pod>(as_pending(*asked.pod)) : asked.pod;
  cluster.remove(pod->uid, asked.pod->node_name);
  explanation result{asked, profiles.of(*pod)};
  const auto held = why_not_queued(profiles, *pod, cluster.nodes().objects());
  if (result.rules == nullptr)
    throw model::input_error{pod->full_name() + ": " + held.value_or("") +
                             "; give --config or --scheduler-name"};
  if (!asked.node.empty() && cluster.nodes().find(asked.node) == nullptr)
    throw model::input_error{"there is no node " + model::quoted(asked.node)};
  if (const auto in = held ? std::nullopt : membership_of(*result.rules, *pod, cluster.nodes()))
    explain_member(result, gang_rehearsal{asked, pod, *result.rules, *in, cluster, log}, cluster, log);
  else
    explain_pod(result, pod, held ? std::optional{plugins::failure{.message = *held}} : std::nullopt, cluster,
                log);
  if (!asked.calls_extenders)
    note_unasked_extenders(result, pod);
  return result;
}

} // namespace usher::insight
