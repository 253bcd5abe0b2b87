#include "usher/actors/admin/pages.hpp"
#include "usher/actors/shadow/summary.hpp"
#include "usher/apiclient/http/http.hpp"
#include "usher/explain/causes/inspection.hpp"
#include "usher/explain/reports/charts.hpp"
#include "usher/explain/reports/queue_rows.hpp"
#include "usher/explain/text/cause_in.hpp"
#include "usher/model/base/metrics.hpp"
#include "usher/model/words.hpp"

#include <numeric>

namespace usher::actors {

namespace {

namespace metrics = model::metrics;
using explain::html_table;
using explain::markup;
using explain::section;
using messages::snapshot;

constexpr int seconds_to_refresh = 10;
constexpr std::size_t most_decisions_shown = 10;
constexpr std::size_t seconds_of_rate = 10;

/// 0 if there is no such series.
double reading(const snapshot& seen, const model::metric& what, const std::string& label = "") {
  const auto found = seen.readings.all().find({what.name, {label}});
  return found == seen.readings.all().end() ? 0 : found->second.value;
}

std::string whole(double number) {
  return fmt::format("{:.0f}", number);
}

markup link_to(const model::pod& pod) {
  return markup::of(R"(<a href="explain?pod={}/{}">{}</a>)", apiclient::escape(pod.namespace_name),
                    apiclient::escape(pod.name), pod.full_name());
}

explain::usage usage_in(const snapshot& seen) {
  explain::usage result;
  for (const auto& row : seen.nodes) {
    if (row.node)
      result.add(*row.node);
    if (row.load)
      result.set_load(row.name, *row.load);
    for (const auto& each : row.pods)
      result.charge(row.name, *each.pod);
  }
  return result;
}

/// Those of this scheduler's profiles.
std::vector<explain::waiting_pod> pending_in(const snapshot& seen) {
  plugins::object_table objects;
  for (const auto& each : seen.objects)
    if (seen.profiles->decoding.kinds.is_in_queue(each->key.kind))
      objects.put(each->key, each);
  std::vector<explain::waiting_pod> all;
  for (const auto& pod : seen.pending)
    if (seen.profiles->of(*pod) != nullptr)
      all.push_back(
        {pod, explain::why_not_queued(*seen.profiles, *pod, objects)
                .value_or(pod->failure.reason == "Unschedulable" || pod->failure.reason == "SchedulerError"
                            ? pod->failure.message
                            : "not tried yet")});
  return all;
}

double rate_in(const snapshot& seen) {
  const auto latest =
    std::span{seen.bound_by_second}.last(std::min(seconds_of_rate, seen.bound_by_second.size()));
  return std::accumulate(latest.begin(), latest.end(), 0.0) / seconds_of_rate;
}

markup rate_section(const snapshot& seen) {
  const auto& counts = seen.bound_by_second;
  return section("rate", "Bindings a second",
                 markup::of(R"({}<p class="faint">The last {} seconds, with {} at most.</p>)",
                            explain::column_chart(counts, "Bindings a second"), counts.size(),
                            counts.empty() ? 0 : std::ranges::max(counts)));
}

markup queue_section(const snapshot& seen) {
  html_table table{{">Ready", ">Backing off", ">Unschedulable", ">Gated", ">Being bound"}};
  const auto in = [&](const char* part) { return whole(reading(seen, metrics::pending_pods, part)); };
  const auto rejected = reading(seen, metrics::pending_pods, "unschedulable") +
                        reading(seen, metrics::pending_pods, "incomplete");
  table.add(in("active"), in("backoff"), whole(rejected), in("gated"),
            whole(reading(seen, metrics::under_way, "binding")));
  return section("queue", "Queue", table.finish());
}

/// Empty if no room is kept.
markup reservation_section(const snapshot& seen) {
  struct kept_room {
    std::string_view purpose;
    std::vector<std::string> nodes;
    model::resource_list sum;
  };
  std::map<std::string, kept_room> by_group;
  for (const auto& row : seen.nodes) {
    for (const auto& each : row.nominees) {
      if (const auto* reservation = each->reservation()) {
        auto& own = by_group[reservation->group.full_name()];
        own.purpose = reservation->purpose_text();
        own.nodes.push_back(row.name);
        own.sum += each->spec.uses.request;
      }
    }
  }
  html_table table{{"For", "Why", "Nodes", "Room"}};
  for (auto& [group, each] : by_group) {
    std::vector<std::string> amounts;
    each.sum.for_each([&](std::string_view resource, std::int64_t amount) {
      if (amount > 0)
        amounts.push_back(model::with_unit(resource, amount));
    });
    std::ranges::sort(each.nodes);
    table.add(group, each.purpose, model::listed(each.nodes, 4), model::listed(amounts, 5));
  }
  return by_group.empty() ? markup{} : section("reservations", "Reserved room", table.finish());
}

markup rebalancing_section(const messages::rebalancing_report& report) {
  return section(
    "rebalancing", "Rebalancing",
    markup::of(
      "<p>{}.{}</p>{}", report.state,
      report.planned > 0 ? fmt::format(" {} still to begin.", model::counted(report.planned, "move")) : "",
      explain::table_of(
        {"Pod", "From", "To", " Why", " Result"}, report.moves, [](auto& table, const auto& each) {
          table.add(each.pod->full_name(), each.from, each.to, each.goal + ": " + each.why, each.progress);
        })));
}

markup shard_section(const snapshot& seen) {
  html_table table{{"Shard", ">Nodes", ">Pods", ">Seconds of work"}};
  for (const auto& [key, series] : seen.readings.all())
    if (const auto& shard = key.second[0]; key.first == metrics::shard_nodes.name)
      table.add(shard, whole(series.value), whole(reading(seen, metrics::shard_pods, shard)),
                fmt::format("{:.2f}", reading(seen, metrics::shard_busy, shard)));
  return section("shards", "Shards, as of their last answers", table.finish());
}

markup shadow_section(const messages::shadow_tally& tally) {
  markup lines;
  for (const auto& each : summary_of(tally))
    lines += markup::of("<li>{}</li>", each);
  return section("shadow", "Agreement with the other scheduler", markup::of("<ul>{}</ul>", lines));
}

markup decision_section(const snapshot& seen) {
  html_table table{{">Seconds ago", "Pod", "Result"}};
  for (const auto& [report, age] :
       std::span{seen.decisions}.first(std::min(most_decisions_shown, seen.decisions.size()))) {
    const auto& [pod, outcome, node, message, victims] = report;
    table.add(age / std::chrono::seconds{1}, link_to(*pod),
              outcome == messages::decision_report::result::bound
                ? fmt::format("bound to {}{}{}", node, message.empty() ? "" : ": ", message)
              : !victims.empty() ? fmt::format("preempts {} on {}", model::listed(victims, 3), node)
                                 : "pending: " + explain::cause_in(message));
  }
  return section("decisions", "Recent decisions", table.finish("None yet."));
}

} // namespace

std::string status_page(const snapshot& seen) {
  if (!seen.profiles)
    return explain::page("usher", "It has not listed the cluster yet.", {}, seconds_to_refresh);
  const auto use = usage_in(seen);
  const auto total = use.total();
  const auto pending = pending_in(seen);
  std::vector<explain::figure> figures{{std::to_string(total.nodes), "nodes"},
                                       {whole(reading(seen, metrics::cache_size, "pods")), "pods placed"},
                                       {std::to_string(pending.size()), "pods pending", !pending.empty()},
                                       {fmt::format("{:.1f}", rate_in(seen)), "bound a second"}};
  std::ranges::copy(explain::use_figures(total), std::back_inserter(figures));
  auto body = explain::figures(figures);
  body += seen.shadow
            ? markup::of(R"(<div class="pair">{}{}</div>)", shadow_section(*seen.shadow), rate_section(seen))
            : markup::of(R"(<div class="pair"><div>{}{}</div>{}</div>)", queue_section(seen),
                         shard_section(seen), rate_section(seen));
  body += section("pending", "Pending pods by cause", explain::pending_by_cause(pending, link_to));
  body += reservation_section(seen);
  if (seen.rebalancing)
    body += rebalancing_section(*seen.rebalancing);
  if (!seen.queues.empty())
    body += section("queues", "Queues: share and use", explain::queue_table(seen.queues));
  body += section("map", "Use by node", explain::node_map(use));
  body += section("zones", "Use by zone", explain::zone_bars(use, nullptr));
  if (total.load_share_of("cpu"))
    body +=
      section("load", "The busiest nodes", explain::node_bars(use, nullptr, explain::node_order::by_load));
  body += decision_section(seen);
  std::vector<std::string> names;
  for (const auto& each : seen.profiles->all)
    names.push_back(each.scheduler_name);
  return explain::page("usher",
                       fmt::format("{} {}.",
                                   seen.shadow       ? "Shadowing"
                                   : seen.is_leading ? "Scheduling as"
                                                     : "Standing by as",
                                   model::listed(names, 5)),
                       body, seconds_to_refresh);
}

} // namespace usher::actors
