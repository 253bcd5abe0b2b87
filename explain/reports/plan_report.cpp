#include "usher/explain/reports/plan_report.hpp"

#include "usher/explain/text/text_table.hpp"
#include "usher/model/words.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

namespace usher::explain {
namespace {

using plugins::goal;
using scheduling::planned_move;
using scheduling::unmet_goal;

constexpr std::size_t most_rows_shown = 20;

/// Moves with one cause are together.
std::string text_of_moves(std::span<const planned_move> moves, std::size_t most) {
  std::string text;
  const auto shown = moves.first(std::min(moves.size(), most));
  for (auto first = shown.begin(); first != shown.end();) {
    text += paragraph(fmt::format("{}: ", name_of(first->goal)), first->why, SIZE_MAX);
    text_table table{"llll"};
    for (const auto why = first->why; first != shown.end() && first->why == why; ++first)
      table.add({first->pod->full_name(), first->from, "->", first->to});
    text += table.text("  ");
  }
  return text.empty() ? "" : text + left_out(moves.size(), most, "more move") + '\n';
}

std::string text_of_unmet(std::span<const unmet_goal> all, bool is_of_nodes, std::size_t most) {
  std::string text;
  std::size_t count = 0;
  for (const auto& each : all)
    if ((each.goal == goal::consolidate) == is_of_nodes && count++ < most)
      text += paragraph("  - ", each.subject + ": " + each.reason, SIZE_MAX);
  return text.empty() ? ""
                      : (is_of_nodes ? "Nodes that stay:\n" : "What no move mends:\n") + text +
                          left_out(count, most, "other") + '\n';
}

std::string text_of_given_up(const std::vector<std::string>& rules, std::size_t most) {
  std::string text;
  for (std::size_t i = 0; i < std::min(rules.size(), most); ++i)
    text += paragraph("  - ", rules[i], SIZE_MAX);
  return text.empty()
           ? ""
           : "Soft rules that are given up:\n" + text + left_out(rules.size(), most, "other") + '\n';
}

std::string text_of_rooms(const plan_report& report, std::size_t most) {
  std::string text;
  std::size_t count = 0;
  for (const auto& each : report.plan.rooms) {
    std::set<std::string> nodes;
    for (const auto& [pod, node] : each.pods)
      nodes.insert(node);
    if (each.moves > 0 && count++ < most)
      text +=
        paragraph("  ",
                  fmt::format("{} fits on {} after move {}", each.holder.full_name(),
                              model::listed(std::vector(nodes.begin(), nodes.end()), 5), each.after_moves),
                  SIZE_MAX);
  }
  return text.empty() ? "" : "Room:\n" + text + left_out(count, most, "other") + '\n';
}

boost::json::value json_of(const scheduling::cluster_figures& all) {
  return {
    {"nodesInUse", all.nodes_in_use},
    {"brokenConstraints", all.broken_constraints},
    {"misplacedPods", all.misplaced_pods},
    {"hotNodes", all.hot_nodes},
    {"highestLoad", all.highest_load ? boost::json::value(std::lround(100 * *all.highest_load)) : nullptr},
    {"podsWithRoom", all.pods_with_room}};
}

} // namespace

std::string plan_report::headline() const {
  std::vector<std::string> parts;
  for (const auto each : goals)
    if (const auto count = std::ranges::count(plan.moves, each, &planned_move::goal); count > 0)
      parts.push_back(fmt::format("{} for {}", count, name_of(each)));
  return parts.empty()
           ? "No move would help."
           : fmt::format("{}: {}.", model::counted(plan.moves.size(), "move"), model::listed(parts, 4));
}

std::vector<std::string> plan_report::given_up() const {
  std::set<std::string> all;
  for (const auto& each : plan.moves)
    all.insert(each.gives_up.begin(), each.gives_up.end());
  return {all.begin(), all.end()};
}

std::vector<std::array<std::string, 3>> plan_report::figures() const {
  using scheduling::cluster_figures;
  std::vector<std::array<std::string, 3>> rows;
  const auto add = [&](bool is_shown, std::string name, std::size_t cluster_figures::*count) {
    if (is_shown)
      rows.push_back(
        {std::move(name), std::to_string(plan.before.*count), std::to_string(plan.after.*count)});
  };
  add(true, fmt::format("Nodes in use, of {}", before.nodes().size()), &cluster_figures::nodes_in_use);
  add(has(goal::spread) || plan.before.broken_constraints != plan.after.broken_constraints,
      "Spread constraints that do not hold", &cluster_figures::broken_constraints);
  add(has(goal::spread), "Pods whose affinities do not hold", &cluster_figures::misplaced_pods);
  add(plan.before.highest_load.has_value(),
      fmt::format("Nodes above {}% cpu or {}% memory", hot.cpu, hot.memory), &cluster_figures::hot_nodes);
  if (plan.before.highest_load)
    rows.push_back(
      {"Highest load", percent(*plan.before.highest_load), percent(plan.after.highest_load.value_or(0))});
  add(pending + wanted > 0,
      fmt::format("{} pods with room, of {}",
                  wanted == 0    ? "Pending"
                  : pending == 0 ? "Wanted"
                                 : "Pending or wanted",
                  pending + wanted),
      &cluster_figures::pods_with_room);
  return rows;
}

usage usage_of(const plugins::node_table& cluster) {
  usage found;
  for (const auto& row : cluster.rows()) {
    if (!row.node)
      continue;
    found.add(*row.node);
    if (const auto load = plugins::measured_load_of(row))
      found.set_load(row.node->name, *load);
    for (const auto& each : row.pods)
      if (!each.pod->node_name.empty() || each.pod->was_bound)
        found.charge(row.node->name, *each.pod);
  }
  return found;
}

usage usage_after(const scheduling::plan& made, const plugins::node_table& cluster, const usage& before) {
  auto found = usage_of(cluster);
  std::unordered_map<std::string, plugins::cpu_and_memory> shifts;
  for (const auto& each : made.moves) {
    shifts[each.from] -= each.use;
    shifts[each.to] += each.use;
  }
  for (const auto& each : before.nodes())
    if (const auto [cpu, memory] = shifts[each.name]; each.load_share_of("cpu"))
      found.set_load(each.name, {std::max<std::int64_t>(each.load.cpu + cpu, 0),
                                 std::max<std::int64_t>(each.load.memory + memory, 0)});
  return found;
}

std::string to_text(const plan_report& report, bool is_wide) {
  const auto most = is_wide ? SIZE_MAX : most_rows_shown;
  const auto& made = report.plan;
  text_table table{"lrr"};
  table.add({"", "BEFORE", "AFTER"});
  for (const auto& row : report.figures())
    table.add({row.begin(), row.end()});
  auto text = report.headline() + "\n\n" + table.text() + '\n' + text_of_moves(made.moves, most) +
              text_of_rooms(report, most);
  if (!made.emptied.empty())
    text += paragraph("Emptied: ", model::listed(made.emptied, most), SIZE_MAX);
  if (!made.empty.empty())
    text += paragraph("Empty already: ", model::listed(made.empty, most), SIZE_MAX);
  if (!made.emptied.empty() || !made.empty.empty())
    text += '\n';
  text += text_of_given_up(report.given_up(), most);
  text += text_of_unmet(made.unmet, false, most) + text_of_unmet(made.unmet, true, most);
  for (const auto& each : report.notes)
    text += paragraph("Note: ", each, SIZE_MAX);
  return text + "Nothing has been changed.\n";
}

boost::json::value to_json(const plan_report& report) {
  namespace json = boost::json;
  const auto& made = report.plan;
  json::array moves, rooms, kept, unmet;
  for (const auto& each : made.moves)
    moves.push_back({{"pod", each.pod->full_name()},
                     {"from", each.from},
                     {"to", each.to},
                     {"goal", name_of(each.goal)},
                     {"why", each.why},
                     {"givesUp", json::array(each.gives_up.begin(), each.gives_up.end())}});
  for (const auto& each : made.rooms)
    for (const auto& [pod, node] : each.pods)
      rooms.push_back({{"pod", pod->full_name()}, {"node", node}, {"afterMoves", each.after_moves}});
  for (const auto& [which, subject, reason] : made.unmet)
    which == goal::consolidate
      ? kept.push_back({{"node", subject}, {"reason", reason}})
      : unmet.push_back({{"goal", name_of(which)}, {"subject", subject}, {"reason", reason}});
  const auto list_of = [](const std::vector<std::string>& all) {
    return json::array(all.begin(), all.end());
  };
  return json::object{{"moves", std::move(moves)},
                      {"emptied", list_of(made.emptied)},
                      {"empty", list_of(made.empty)},
                      {"kept", std::move(kept)},
                      {"room", std::move(rooms)},
                      {"unmet", std::move(unmet)},
                      {"before", json_of(made.before)},
                      {"after", json_of(made.after)},
                      {"notes", list_of(report.notes)},
                      {"caveats", list_of(report.caveats)},
                      {"milliseconds", std::lround(1000 * report.seconds.count())}};
}

} // namespace usher::explain
