#include "usher/actors/coordinator/store.hpp"
#include "usher/cli/commands.hpp"
#include "usher/cli/logging.hpp"
#include "usher/cli/setup.hpp"
#include "usher/plugins/extenders/consultation.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include <algorithm>
#include <future>

namespace usher::cli {
namespace json = boost::json;
namespace {

using model::input_error;

struct explanation {
  const plugins::profile* rules = nullptr;
  plugins::attempt plan;
  plugins::ranking ranking;
  std::string node; ///< Empty if the pod would not be placed.
  plugins::failure failure;
};

model::pod_ptr find_pod(const model::manifests& cluster, const std::string& typed) {
  const auto name = typed.find('/') == typed.npos ? "default/" + typed : typed;
  const auto found = std::ranges::find(cluster.pods, name, &model::pod::full_name);
  if (found == cluster.pods.end())
    throw input_error{"the pod " + model::quoted(name) + " is not in the input; name one as NAMESPACE/NAME"};
  if (!(*found)->awaits_node())
    throw input_error{"the pod " + model::quoted(name) +
                      " is bound, finished or being deleted; name a pending one"};
  return *found;
}

void fill(actors::store& truth, const model::manifests& cluster) {
  const auto add = [&]<class Object>(const std::vector<std::shared_ptr<const Object>>& objects) {
    for (const auto& each : objects) {
      truth.apply(model::update<Object>{nullptr, each});
      truth.forget_changes();
    }
  };
  add(cluster.nodes);
  add(cluster.pods);
  add(cluster.objects);
  truth.take_changes();
}

plugins::extender_reply call(const plugins::extender& whom, const plugins::consultation::call& order) {
  const auto reply = std::make_shared<std::promise<plugins::extender_reply>>();
  whom.post(order.verb, order.body,
            [reply](plugins::extender_reply given) { reply->set_value(std::move(given)); });
  return reply->get_future().get();
}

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
    into.plan = prepare(rules, pod, nodes);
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
      for (auto& order : talk.take_calls())
        talk.receive(order.extender, call(rules.extenders[order.extender], order), nodes);
  }
  into.failure = *talk.conclusion();
}

explanation judge(const plugins::profile_set& profiles, const model::pod_ptr& pod,
                  const plugins::node_table& nodes, const model::logger& log) {
  const auto* rules = profiles.of(*pod);
  const auto held = why_not_queued(profiles, *pod, nodes.objects());
  if (rules == nullptr)
    throw input_error{pod->full_name() + ": " + held.value_or("") + "; give --config or --scheduler-name"};
  explanation result{rules, prepare(*rules, pod, nodes)};
  result.ranking = plain_loop(*rules, result.plan, nodes);
  const auto& outcome = result.ranking.outcome;
  if (held)
    result.failure.message = *held;
  else if (plugins::consultation::is_needed(*rules, *pod))
    consult(result, nodes, log);
  else if (const auto* winner = std::get_if<plugins::candidate>(&outcome))
    result.node = winner->node;
  else if (const auto* why = std::get_if<plugins::diagnosis>(&outcome))
    result.failure = conclude_unschedulable(*rules, result.plan, nodes, *why);
  else
    result.failure.message = std::get<plugins::attempt_error>(outcome).message;
  std::ranges::sort(result.ranking.feasible, &plugins::candidate::beats);
  return result;
}

json::object to_json(const explanation& what, const plugins::candidate& node) {
  json::object scores;
  for (std::size_t stage = 0; stage < node.scores.size(); ++stage) {
    const auto& plugin = what.rules->score[what.plan.scores[stage].position];
    scores[what.rules->name_of(plugin.id)] = std::int64_t{plugin.weight} * node.scores[stage];
  }
  for (const auto& [name, points] : what.plan.counsel.bonuses)
    if (name == node.node)
      scores["Extender"] = points;
  return {{"name", node.node}, {"feasible", true}, {"total", node.total}, {"scores", std::move(scores)}};
}

json::object to_json(const explanation& what, const plugins::rejected_node& node) {
  return {{"name", node.node},
          {"feasible", false},
          {"plugin", node.plugins == 0 ? "" : what.rules->name_of(std::countr_zero(node.plugins))},
          {"reasons", json::array(node.verdict.reasons.begin(), node.verdict.reasons.end())}};
}

json::value preemption_of(const plugins::failure& why) {
  if (why.victims.empty())
    return nullptr;
  json::array victims;
  for (const auto& victim : why.victims)
    victims.emplace_back(victim->full_name());
  return {{"node", *why.nominated_node}, {"victims", std::move(victims)}};
}

void print_json(const explanation& what) {
  json::array nodes;
  for (const auto& each : what.ranking.feasible)
    nodes.emplace_back(to_json(what, each));
  for (const auto& each : what.ranking.rejected)
    nodes.emplace_back(to_json(what, each));
  const json::object answer{{"pod", what.plan.pod->full_name()},
                            {"node", what.node.empty() ? json::value{} : json::value(what.node)},
                            {"message", what.failure.message},
                            {"nodes", std::move(nodes)},
                            {"preemption", preemption_of(what.failure)}};
  fmt::print("{}\n", json::serialize(answer));
}

void print_text(const explanation& what) {
  fmt::print(
    "{} {}\n", printable(what.plan.pod->full_name()),
    printable(what.node.empty() ? "stays pending: " + what.failure.message : "goes to " + what.node));
  for (const auto& victim : what.failure.victims)
    fmt::print("It would preempt {} on {}\n", printable(victim->full_name()),
               printable(*what.failure.nominated_node));
  for (const auto& each : what.ranking.feasible)
    fmt::print("  {:<24} {} points\n", printable(each.node), each.total);
  for (const auto& each : what.ranking.rejected)
    fmt::print("  {:<24} {}\n", printable(each.node), printable(each.verdict.message()));
}

} // namespace

int explain(const options& given, const model::logger& log) {
  const auto [settings, cluster] = read_offline_input(given, log);
  actors::store truth{settings.profiles};
  fill(truth, cluster);
  const auto result = judge(*settings.profiles, find_pod(cluster, given.pod), truth.nodes(), log);
  (given.output_json ? print_json : print_text)(result);
  return result.node.empty() ? fell_short : succeeded;
}

} // namespace usher::cli
