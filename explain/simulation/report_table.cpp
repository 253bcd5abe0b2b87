#include "usher/explain/simulation/simulation_report.hpp"
#include "usher/explain/text/cause_in.hpp"
#include "usher/explain/text/text_table.hpp"
#include "usher/model/words.hpp"

#include <algorithm>

namespace usher::explain {

namespace {

std::string table_of_pods(const simulation_report& all, const simulation& run) {
  if (run.placed.empty() && run.pending.empty())
    return {};
  const bool has_moves = !all.supposed.came_from.empty();
  text_table table{"lll"};
  const auto add = [&](std::string name, std::string former, std::string fate) {
    table.add(has_moves ? std::vector{std::move(name), std::move(former), std::move(fate)}
                        : std::vector{std::move(name), std::move(fate)});
  };
  add("POD", "FROM", "NODE");
  for (const auto& pod : run.placed)
    add(pod->full_name(), all.former_node_of(*pod), pod->node_name);
  for (const auto& [pod, why] : run.pending)
    add(pod->full_name(), all.former_node_of(*pod), "pending: " + why);
  for (const auto& [pod, by] : run.preempted)
    add(pod->full_name(), "", fmt::format("preempted on {} by {}", pod->node_name, by->full_name()));
  return table.text() + '\n';
}

std::string table_of_gangs(const simulation& run) {
  text_table table{"lrrrl"};
  table.add({"GANG", "MINIMUM", "PLACED", "PENDING", "DOMAIN"});
  for (const auto& [name, minimum, placed, pending, domain] : run.gangs)
    table.add({name, std::to_string(minimum), std::to_string(placed), std::to_string(pending),
               domain.key.empty() ? "-" : domain.key + '=' + domain.value});
  return run.gangs.empty() ? "" : table.text() + '\n';
}

std::string table_of_zones(const usage& before, const usage& after) {
  const auto earlier = before.zones();
  text_table table{"lrrrr"};
  table.add({"ZONE", "NODES", "PODS", "CPU", "MEMORY"});
  for (const auto& now : after.zones()) {
    const auto then = std::ranges::find(earlier, now.name, &use::name);
    const auto change = [&](auto figure_of) {
      const auto old = figure_of(then != earlier.end() ? *then : now);
      return old == figure_of(now) ? old : old + " -> " + figure_of(now);
    };
    table.add({now.name, change([](const use& zone) { return std::to_string(zone.nodes - zone.cordoned); }),
               change([](const use& zone) { return std::to_string(zone.requested.pods); }),
               change([](const use& zone) { return percent(zone.share_of("cpu")); }),
               change([](const use& zone) { return percent(zone.share_of("memory")); })});
  }
  return after.nodes().empty() ? "" : table.text() + '\n';
}

void print_comparison(const simulation_report& all, const printer& print) {
  const auto& [first, second] = std::tie(all.runs.front(), all.runs.back());
  const auto found = differences(first, second);
  text_table pods{"lll"};
  pods.add({"POD", first.configuration, second.configuration});
  for (const auto& [pod, here, there] : found)
    pods.add({pod, here.empty() ? "pending" : here, there.empty() ? "pending" : there});
  text_table waiting{"lll"};
  waiting.add({"PENDING", "WITH", "BECAUSE"});
  for (const auto& run : all.runs)
    for (const auto& [pod, why] : run.pending)
      waiting.add({pod->full_name(), run.configuration, cause_in(why)});
  text_table totals{"lrr"};
  totals.add({"", first.configuration, second.configuration});
  for (auto& row : side_by_side(all))
    totals.add(std::move(row));
  print(found.empty() ? "" : pods.text() + '\n');
  print(first.pending.empty() && second.pending.empty() ? "" : waiting.text() + '\n');
  print(totals.text());
  print(fmt::format("\n{} {} differently\n", model::counted(found.size(), "pod"),
                    found.size() == 1 ? "fares" : "fare"));
}

void print_only_run(const simulation_report& all, const printer& print) {
  const auto& run = all.runs.front();
  print(table_of_pods(all, run));
  print(table_of_gangs(run));
  print(table_of_zones(all.before, run.after));
  print(fmt::format("{} placed, {} pending{}\n", run.placed.size(), run.pending.size(),
                    run.preempted.empty() ? "" : fmt::format(", {} preempted", run.preempted.size())));
  if (run.headroom)
    print(paragraph("", to_text(*run.headroom)));
  if (run.headroom && !run.headroom->message.empty())
    print(paragraph("The next: ", run.headroom->message, SIZE_MAX));
}

} // namespace

void print_table(const simulation_report& all, const printer& print) {
  for (const auto& each : all.supposed.story)
    print(paragraph("", each));
  print(all.supposed.story.empty() ? "" : "\n");
  all.runs.size() > 1 ? print_comparison(all, print) : print_only_run(all, print);
  for (const auto& each : all.notes())
    print('\n' + paragraph("", each, SIZE_MAX));
}

} // namespace usher::explain
