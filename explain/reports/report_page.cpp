#include "usher/explain/reports/queue_rows.hpp"
#include "usher/explain/reports/simulation_report.hpp"
#include "usher/model/words.hpp"

#include <algorithm>

namespace usher::explain {

namespace {

markup summary_of(const simulation& run) {
  const auto total = run.after.total();
  std::vector<figure> all{{std::to_string(run.placed.size()), "placed"},
                          {std::to_string(run.pending.size()), "pending", !run.pending.empty()},
                          {std::to_string(run.preempted.size()), "preempted", !run.preempted.empty()},
                          {std::to_string(total.nodes - total.cordoned), "schedulable nodes"}};
  std::ranges::copy(use_figures(total), std::back_inserter(all));
  if (run.headroom)
    all.push_back({std::to_string(run.headroom->replicas), "more replicas fit"});
  return figures(all);
}

markup comparison_of(const simulation_report& all) {
  const auto& [first, second] = std::tie(all.runs.front(), all.runs.back());
  html_table totals{{"", '>' + first.configuration, '>' + second.configuration}};
  for (const auto& row : side_by_side(all))
    totals.add(row[0], row[1], row[2]);
  return section("comparison", "The two configurations", totals.finish());
}

/// `suffix` tells the sections of two runs apart.
markup details_of(const simulation_report& all, const simulation& run, const std::string& suffix) {
  const auto part = [&](const std::string& id, const std::string& title, const markup& content) {
    return section(id + suffix, all.runs.size() > 1 ? title + ", with " + run.configuration : title, content);
  };
  markup body;
  if (!run.judged.problems.empty())
    body += part(
      "problems", "Problems",
      table_of({"Kind", " Object", " Message"}, run.judged.problems,
               [](auto& table, const problem& each) { table.add(each.kind, each.object, each.message); }));
  if (!run.judged.workloads.empty())
    body +=
      part("workloads", "Workloads",
           table_of({"Workload", " Change", ">Wanted", ">Ready", ">Pending", " Result"}, run.judged.workloads,
                    [](auto& table, const workload_result& each) {
                      table.add(each.status.name.text(), change_of(each), each.status.wanted,
                                each.status.ready, each.pending, each.problem.empty() ? "ok" : each.problem);
                    }));
  if (const auto& found = run.headroom)
    body += part("headroom", "Room for more",
                 markup::of(R"(<p>{}</p><p class="faint">{}</p>)", to_text(*found), found->message));
  if (!run.pending.empty())
    body += part("pending", "Pending pods by cause", pending_by_cause(run.pending, [](const model::pod& pod) {
                   return markup::of("{}", pod.full_name());
                 }));
  if (!run.gangs.empty())
    body += part("gangs", "Gangs",
                 table_of({"Gang", "Minimum", "Placed", "Pending", "Domain"}, run.gangs,
                          [](auto& table, const gang_result& each) {
                            table.add(each.name, each.minimum, each.placed, each.pending, each.domain.value);
                          }));
  if (!run.queues.empty())
    body += part("queues", "Queues", queue_table(run.queues));
  body += part("zones", "Use by zone, before and after", zone_bars(run.after, &run.before));
  body += part("map", "Use by node, after", node_map(run.after));
  if (all.runs.size() > 1)
    return body;
  body += part("nodes", "The fullest nodes", node_bars(run.after, &run.before));
  if (run.after.total().load_share_of("cpu"))
    body += part("load", "The busiest nodes", node_bars(run.after, &run.before, node_order::by_load));
  if (!run.preempted.empty())
    body += part("preempted", "Preempted",
                 table_of({"Pod", "Node", "By"}, run.preempted, [](auto& table, const auto& each) {
                   table.add(each.pod->full_name(), each.pod->node_name, each.by->full_name());
                 }));
  return body += part("placements", "Placements",
                      table_of({"Pod", run.came_from.empty() ? "" : "From", "Node"}, run.placed,
                               [&](auto& table, const auto& pod) {
                                 table.add(pod->full_name(), run.former_node_of(*pod), pod->node_name);
                               }));
}

} // namespace

std::string report_page(const simulation_report& all) {
  const auto& first = all.runs.front();
  auto body = all.runs.size() > 1 ? comparison_of(all) : summary_of(first);
  if (!first.story.empty())
    body += section("changes", "Changes", bullets(first.story));
  std::vector<std::string> needs(all.fewest_nodes.size());
  std::ranges::transform(all.fewest_nodes, needs.begin(),
                         [](const node_need& each) { return to_text(each); });
  if (!needs.empty())
    body += section("fewest", "The fewest nodes to add", bullets(needs));
  auto caveats = all.notes();
  caveats.insert(caveats.end(), all.caveats.begin(), all.caveats.end());
  if (!caveats.empty())
    body += section("caveats", "Caveats", bullets(caveats));
  body += details_of(all, first, "");
  if (const auto& second = all.runs.back(); &second != &first) {
    body += details_of(all, second, "-compared");
    body += section("differences", "Pods that fare differently",
                    table_of({"Pod", ' ' + first.configuration, ' ' + second.configuration},
                             differences(first, second), [](auto& table, const difference& each) {
                               table.add(each.pod, each.first.empty() ? "pending" : each.first,
                                         each.second.empty() ? "pending" : each.second);
                             }));
  }
  return page("usher simulate",
              fmt::format("{} On {}, with {}.", all.headline(),
                          model::counted(first.after.nodes().size(), "node"), first.configuration),
              body);
}

} // namespace usher::explain
