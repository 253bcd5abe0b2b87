#include "usher/explain/pod/explanation_output.hpp"
#include "usher/explain/pod/load_output.hpp"

#include <boost/json/value.hpp>

#include <bit>
#include <cmath>

namespace usher::explain {

namespace json = boost::json;

namespace {

json::array strings(const std::vector<std::string>& texts) {
  return json::array(texts.begin(), texts.end());
}

json::array nodes_of(const explanation& what) {
  json::array nodes;
  for (const auto& each : what.ranking.feasible) {
    json::object scores;
    for (const auto& [plugin, points] : what.points_of(each))
      scores[plugin] = points;
    nodes.push_back(
      {{"name", each.node}, {"feasible", true}, {"total", each.total}, {"scores", std::move(scores)}});
  }
  for (const auto& each : what.ranking.rejected)
    nodes.push_back(
      {{"name", each.node},
       {"feasible", false},
       {"plugin", each.plugins == 0 ? "" : what.profile->name_of(std::countr_zero(each.plugins))},
       {"reasons", strings(each.verdict.reasons)}});
  if (what.load)
    for (auto& each : nodes)
      each.as_object()["load"] =
        to_json(what.load->nodes.at(std::string{each.at("name").as_string()}).report);
  return nodes;
}

json::value preemption_of(const explanation& what) {
  const auto& why = what.failure;
  if (!what.preempts())
    return nullptr;
  json::array victims;
  for (const auto& victim : why.victims)
    victims.emplace_back(victim->full_name());
  const auto& node = *why.nominated_node;
  json::object result{{"node", node.empty() ? json::value{} : json::value(node)},
                      {"victims", std::move(victims)}};
  if (what.unseen_victims > 0)
    result["victimsOfOtherNamespaces"] = what.unseen_victims;
  return result;
}

json::array causes_of(const explanation& what) {
  json::array causes;
  const auto add = [&](const cause& group) {
    json::array rules;
    for (const auto* part : {&what.general, &group.obstacles})
      for (const auto& each : *part)
        rules.push_back({{"plugin", each.plugin}, {"reason", each.reason}, {"detail", each.detail}});
    causes.push_back({{"nodes", strings(group.nodes)}, {"rules", std::move(rules)}});
  };
  std::ranges::for_each(what.causes, add);
  if (what.causes.empty() && !what.general.empty()) // There is no node.
    add({});
  return causes;
}

json::object gang_of(const gang_explanation& gang) {
  json::array placements;
  for (const auto& [pod, node] : gang.assigned)
    placements.push_back({{"pod", pod->full_name()}, {"node", node}});
  json::object result{{"name", gang.name},
                      {"minimum", gang.minimum == 0 ? json::value{} : json::value(gang.minimum)},
                      {"placed", gang.placed},
                      {"pending", gang.pending},
                      {"fit", std::move(placements)}};
  if (const auto& [key, value] = gang.within.domain; !key.empty())
    result["domain"] = {{"key", key}, {"value", value}};
  if (gang.is_stuck)
    result["stuckAt"] = gang.subject->full_name();
  if (gang.place > 0)
    result["placeInLine"] = gang.place;
  if (gang.is_hopeless)
    result["couldEverFit"] = false;
  if (!gang.reserved_nodes.empty())
    result["reservedNodes"] = strings(gang.reserved_nodes);
  return result;
}

} // namespace

json::object to_json(const plugins::tenant_report& queue) {
  json::object resources;
  for (const auto& line : queue.resources) {
    const double unit = line.resource == "cpu" ? 1000 : 1;
    const auto number = [&](auto amount) {
      const auto exact = std::round(static_cast<double>(amount) * 1000) / 1000 / unit;
      return exact == std::floor(exact) && exact < 1e18 ? json::value(static_cast<std::int64_t>(exact))
                                                        : json::value(exact);
    };
    json::object own{
      {"allocated", number(line.allocated)}, {"demand", number(line.demand)}, {"share", number(line.share)}};
    if (line.capability)
      own["capability"] = number(*line.capability);
    resources[line.resource] = std::move(own);
  }
  json::object result{{"name", queue.name},
                      {"parent", queue.parent},
                      {"waitingJobs", queue.waiting_jobs},
                      {"resources", std::move(resources)}};
  if (!queue.problem.empty())
    result["problem"] = queue.problem;
  return result;
}

json::value to_json(const explanation& what) {
  json::object answer{{"pod", what.asked.pod->full_name()},
                      {"node", what.node.empty() ? json::value{} : json::value(what.node)},
                      {"message", what.failure.message},
                      {"nodes", nodes_of(what)},
                      {"preemption", preemption_of(what)}};
  if (!what.asked.pod->node_name.empty())
    answer["boundTo"] = what.asked.pod->node_name;
  if (what.load)
    answer["estimate"] = to_json(what.load->estimate);
  if (what.gang)
    answer["gang"] = gang_of(*what.gang);
  if (what.queue) {
    auto queue = to_json(what.queue->tenant);
    if (what.queue->place > 0)
      queue["placeInLine"] = what.queue->place;
    answer["queue"] = std::move(queue);
  }
  if (!what.fits()) {
    answer["causes"] = causes_of(what);
    auto& remedies = answer["remedies"].emplace_array();
    for (const auto& [changes, node, feasible, moved] : what.remedies)
      remedies.push_back({{"changes", strings(changes)},
                          {"node", node.empty() ? json::value{} : json::value(node)},
                          {"feasibleNodes", feasible}});
  }
  if (!what.notes.empty())
    answer["notes"] = strings(what.notes);
  return answer;
}

} // namespace usher::explain
