#include "usher/explain/reports/charts.hpp"
#include "usher/explain/reports/plan_report.hpp"
#include "usher/model/words.hpp"

namespace usher::explain {

std::string plan_page(const plan_report& report) {
  const auto& made = report.plan;
  std::vector<scheduling::unmet_goal> kept, unmet;
  for (const auto& each : made.unmet)
    (each.goal == plugins::goal::consolidate ? kept : unmet).push_back(each);

  std::vector<figure> headlines{{std::to_string(made.moves.size()), "moves"}};
  if (report.has(plugins::goal::consolidate))
    headlines.push_back({std::to_string(made.emptied.size()), "nodes emptied"});
  headlines.push_back({std::to_string(unmet.size()), "left unmended", !unmet.empty()});
  std::ranges::copy(use_figures(report.after.total()), std::back_inserter(headlines));
  auto body = figures(headlines);
  body += section("figures", "Before and after",
                  table_of({" ", ">Before", ">After"}, report.figures(),
                           [](auto& table, const auto& row) { table.add(row[0], row[1], row[2]); }));
  auto caveats = report.notes;
  caveats.insert(caveats.end(), report.caveats.begin(), report.caveats.end());
  if (!caveats.empty())
    body += section("caveats", "Caveats", bullets(caveats));
  body += markup::of(R"(<div class="pair">{}{}</div>)",
                     section("before", "Use by node, before", node_map(report.before)),
                     section("after", "Use by node, after", node_map(report.after)));
  body += section("zones", "Use by zone, before and after", zone_bars(report.after, &report.before));
  if (made.before.highest_load)
    body +=
      section("load", "The busiest nodes", node_bars(report.after, &report.before, node_order::by_load));
  body +=
    section("moves", "Moves, in order",
            table_of({"Pod", "From", "To", "Goal", " Why"}, made.moves, [](auto& table, const auto& each) {
              table.add(each.pod->full_name(), each.from, each.to, name_of(each.goal), each.why);
            }));
  if (!made.emptied.empty())
    body += section("emptied", "Emptied nodes", markup::of("<p>{}</p>", model::listed(made.emptied, 500)));
  if (const auto rules = report.given_up(); !rules.empty())
    body += section("given-up", "Soft rules that are given up",
                    table_of({" Rule"}, rules, [](auto& table, const auto& each) { table.add(each); }));
  const auto add_row = [](auto& table, const auto& each) { table.add(each.subject, each.reason); };
  if (!unmet.empty())
    body += section("unmet", "What no move mends", table_of({" What", " Why"}, unmet, add_row));
  if (!kept.empty())
    body += section("kept", "Nodes that stay", table_of({"Node", " Why"}, kept, add_row));
  return page("usher rebalance", report.headline() + " Nothing has been changed.", body);
}

} // namespace usher::explain
