#include "usher/explain/reports/queue_rows.hpp"
#include "usher/explain/reports/simulation_report.hpp"
#include "usher/explain/text/cause_in.hpp"
#include "usher/explain/text/text_table.hpp"
#include "usher/model/words.hpp"

#include <algorithm>

namespace usher::explain {

namespace {

constexpr std::size_t most_problems = 10, most_causes = 10, most_lines = 20;

/// With no change, the pending pods are told by cause instead.
std::string list_of_problems(const simulation& run, std::size_t most) {
  std::string text;
  std::size_t count = 0;
  for (const auto& each : run.judged.problems)
    if ((run.has_change || each.kind != "Pending") && count++ < most)
      text += paragraph(fmt::format("  {:<14}", each.kind), each.object + ": " + each.message, SIZE_MAX);
  return text + left_out(count, most, "more problem");
}

std::string table_of_workloads(const simulation& run) {
  text_table table{"llrrl"};
  table.add({"WORKLOAD", "CHANGE", "READY", "PENDING", "RESULT"});
  for (const auto& each : run.judged.workloads) {
    const auto& status = each.status;
    const auto before = fmt::format("{}/{}", status.ready_before, status.wanted_before);
    const auto after = fmt::format("{}/{}", status.ready, status.wanted);
    table.add(
      {status.name.text(), std::string{change_of(each)},
       !run.has_change || before == after || before == "0/0" ? after : fmt::format("{} -> {}", before, after),
       std::to_string(each.pending),
       std::string{!each.problem.empty() ? each.problem
                   : status.outdated > 0 ? "stuck as before"
                                         : "ok"}});
  }
  return run.judged.workloads.empty() ? "" : table.text() + '\n';
}

/// Those that were pending before come last.
std::string pending_by_cause(const simulation& run, std::size_t most) {
  std::map<std::pair<bool, std::string>, std::vector<model::pod_ptr>> by_cause;
  for (const auto& each : run.pending)
    by_cause[{each.was_pending, cause_in(each.message)}].push_back(each.pod);
  std::vector<const decltype(by_cause)::value_type*> groups;
  groups.reserve(by_cause.size());
  for (const auto& each : by_cause)
    groups.push_back(&each);
  std::ranges::stable_sort(groups, {}, [](const auto* each) {
    return std::pair{each->first.first, ~each->second.size()};
  });
  std::string text;
  for (const auto* each : std::span{groups}.first(std::min(groups.size(), most))) {
    const auto& [cause, pods] = *each;
    text += paragraph(fmt::format("{} pending{}: ", pods.size(), cause.first ? " as before" : ""),
                      cause.second, SIZE_MAX);
    text += paragraph("  ", model::listed(pods, 3));
  }
  return text.empty() ? "" : text + left_out(groups.size(), most, "more cause") + '\n';
}

/// The worst first.
std::string table_of_losses(const simulation& run, std::size_t most) {
  auto losses = run.losses;
  std::ranges::stable_sort(losses, std::greater{}, [](const loss& each) { return each.pending.size(); });
  text_table table{"lrrr"};
  table.add({"WITHOUT", "NODES", "MOVED", "PENDING"});
  for (const auto& each : std::span{losses}.first(std::min(losses.size(), most)))
    table.add({each.name, std::to_string(each.nodes), std::to_string(each.moved),
               std::to_string(each.pending.size())});
  return losses.empty() ? "" : table.text() + left_out(losses.size(), most, "other") + '\n';
}

std::string table_of_pods(const simulation& run) {
  if (run.placed.empty() && run.pending.empty())
    return {};
  const bool has_moves = !run.came_from.empty();
  text_table table{"lll"};
  const auto add = [&](std::string name, std::string former, std::string fate) {
    table.add(has_moves ? std::vector{std::move(name), std::move(former), std::move(fate)}
                        : std::vector{std::move(name), std::move(fate)});
  };
  add("POD", "FROM", "NODE");
  for (const auto& pod : run.placed)
    add(pod->full_name(), run.former_node_of(*pod), pod->node_name);
  for (const auto& [pod, why, was_pending] : run.pending)
    add(pod->full_name(), run.former_node_of(*pod),
        (was_pending ? "pending as before: " : "pending: ") + why);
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

std::string table_of_queues(const simulation& run) {
  text_table table{"lrlrrrr"};
  table.add({"QUEUE", "WAITING", "RESOURCE", "USES", "SHARE", "DEMAND", "CAPABILITY"});
  const auto rows = queue_rows(run.queues);
  for (const auto& each : rows)
    table.add({each.begin(), each.end()});
  return rows.empty() ? "" : table.text() + '\n';
}

/// Devices are counted, and the rest is a share.
std::string figure_of(const use& group, const std::string& resource) {
  if (!model::is_extended_resource(resource))
    return percent(group.share_of(resource));
  return group.offered[resource] == 0
           ? "-"
           : fmt::format("{}/{}", group.requested[resource], group.offered[resource]);
}

std::string table_of_use(const char* title, std::span<const use> before, std::span<const use> after,
                         std::span<const std::string> resources) {
  text_table table{'l' + std::string(2 + resources.size(), 'r')};
  std::vector<std::string> row{title, "NODES", "PODS"};
  for (const auto& each : resources)
    row.push_back(each == "cpu" ? "CPU" : each == "memory" ? "MEMORY" : each == "pods" ? "POD SLOTS" : each);
  table.add(row);
  for (const auto& now : after) {
    const auto then = std::ranges::find(before, now.name, &use::name);
    const auto change = [&](auto figure) {
      const auto old = figure(then != before.end() ? *then : use{.nodes = 0});
      return old == figure(now) ? old : old + " -> " + figure(now);
    };
    row = {now.name, change([](const use& group) { return std::to_string(group.nodes - group.cordoned); }),
           change([](const use& group) { return std::to_string(group.requested.pods); })};
    for (const auto& each : resources)
      row.push_back(change([&](const use& group) { return figure_of(group, each); }));
    table.add(row);
  }
  return after.empty() ? "" : table.text() + '\n';
}

void print_comparison(const simulation_report& all, std::size_t most, const printer& print) {
  const auto& [first, second] = std::tie(all.runs.front(), all.runs.back());
  const auto found = differences(first, second);
  text_table pods{"lll"};
  pods.add({"POD", first.configuration, second.configuration});
  for (const auto& [pod, here, there] : std::span{found}.first(std::min(found.size(), most)))
    pods.add({pod, here.empty() ? "pending" : here, there.empty() ? "pending" : there});
  text_table totals{"lrr"};
  totals.add({"", first.configuration, second.configuration});
  for (auto& row : side_by_side(all))
    totals.add(std::move(row));
  print(found.empty() ? "" : pods.text() + left_out(found.size(), most, "more pod") + '\n');
  for (const auto& run : all.runs)
    if (!run.pending.empty())
      print(paragraph("", fmt::format("With {}:", run.configuration)) + pending_by_cause(run, most));
  print(totals.text());
  print(fmt::format("\n{} {} differently\n", model::counted(found.size(), "pod"),
                    found.size() == 1 ? "fares" : "fare"));
}

void print_only_run(const simulation& run, bool is_wide, const printer& print) {
  print(table_of_workloads(run));
  print(is_wide ? table_of_pods(run) : pending_by_cause(run, most_causes));
  print(table_of_gangs(run));
  print(table_of_queues(run));
  print(table_of_losses(run, is_wide ? SIZE_MAX : most_lines));
  const auto resources = run.after.scarce_resources();
  const auto pools = run.after.pools(), zones = run.after.zones();
  print(table_of_use("POOL", run.before.pools(), pools, resources));
  if (pools.empty() || zones.size() > 1)
    print(table_of_use("ZONE", run.before.zones(), zones, resources));
  print(fmt::format("{} placed, {} pending{}\n", run.placed.size(), run.pending.size(),
                    run.preempted.empty() ? "" : fmt::format(", {} preempted", run.preempted.size())));
  if (run.headroom)
    print(paragraph("", to_text(*run.headroom)));
  if (run.headroom && !run.headroom->message.empty())
    print(paragraph("The next: ", run.headroom->message, SIZE_MAX));
}

} // namespace

void print_table(const simulation_report& all, bool is_wide, const printer& print) {
  print(paragraph("", all.headline()));
  const auto& first = all.runs.front();
  print(list_of_problems(first.judged.problems.empty() ? all.runs.back() : first,
                         is_wide ? SIZE_MAX : most_problems));
  print("\n");
  for (const auto& each : first.story)
    print(paragraph("", each));
  print(first.story.empty() ? "" : "\n");
  all.runs.size() > 1 ? print_comparison(all, is_wide ? SIZE_MAX : most_lines, print)
                      : print_only_run(first, is_wide, print);
  for (const auto& each : all.fewest_nodes)
    if (each.pods_before > 0 || &each == &all.fewest_nodes.front())
      print((&each == &all.fewest_nodes.front() ? "\n" : "") + paragraph("", to_text(each)));
  for (const auto& each : all.notes())
    print('\n' + paragraph("", each, SIZE_MAX));
}

} // namespace usher::explain
