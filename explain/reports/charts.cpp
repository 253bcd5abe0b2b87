#include "usher/explain/reports/charts.hpp"

#include "usher/explain/text/cause_in.hpp"
#include "usher/model/words.hpp"

#include <algorithm>
#include <map>

namespace usher::explain {

namespace {

constexpr std::size_t most_squares = 20'000;
constexpr std::size_t most_rows = 50;
constexpr std::size_t most_busy_nodes = 10;
constexpr std::size_t map_width = 1100;
constexpr std::size_t bar_width = 80; // Four fit side by side, with their figures.

std::string shade_of(const use& node) {
  if (node.cordoned > 0)
    return "off";
  const auto share = node.fullness();
  return node.requested.pods == 0 ? "l0"
         : share >= 0.9           ? "l5"
                                  : fmt::format("l{}", 1 + static_cast<int>(share * 4));
}

std::string load_in_words(const use& node) {
  const auto cpu = node.load_share_of("cpu"), memory = node.load_share_of("memory");
  return cpu && memory ? fmt::format("; uses CPU {}, memory {}", percent(*cpu), percent(*memory)) : "";
}

std::string devices_in_words(const use& node) {
  std::string text;
  for (const auto& [name, amount] : node.offered.scalars)
    if (amount > 0)
      text += fmt::format("{} {}, ", name, percent(node.share_of(name)));
  return text;
}

markup squares(std::span<const use* const> nodes, std::size_t pitch, std::size_t step) {
  const auto per_row = map_width / pitch;
  markup all;
  std::size_t count = 0;
  for (std::size_t i = 0; i < nodes.size(); i += step, ++count) {
    const auto& node = *nodes[i];
    all += markup::of(R"(<rect class="{0}" x="{1}" y="{2}" width="{3}" height="{3}" rx="2">)"
                      "<title>{4}: CPU {5}, memory {6}, {7}{8}{9}{10}</title></rect>\n",
                      shade_of(node), count % per_row * pitch + 1, count / per_row * pitch + 1, pitch - 2,
                      node.name, percent(node.share_of("cpu")), percent(node.share_of("memory")),
                      devices_in_words(node), model::counted(node.requested.pods, "pod"),
                      node.cordoned > 0 ? ", cordoned" : "", load_in_words(node));
  }
  return markup::of(
    R"(<svg class="wide" viewBox="0 0 {} {}" role="img" aria-label="Use of each node">{}</svg>)", map_width,
    (count + per_row - 1) / per_row * pitch, all);
}

markup key_to_shades() {
  markup key;
  for (const auto& [shade, meaning] : {std::pair{"l0", "empty"},
                                       {"l1", "under 25%"},
                                       {"l2", "under 50%"},
                                       {"l3", "under 75%"},
                                       {"l4", "under 90%"},
                                       {"l5", "90% or more"},
                                       {"off", "cordoned"}})
    key += markup::of(R"(<span><svg width="12" height="12" aria-hidden="true">)"
                      R"(<rect class="{}" x="1" y="1" width="10" height="10" rx="2"/></svg> {}</span> )",
                      shade, meaning);
  return markup::of(R"(<p class="key faint">Requests, of each node's fullest resource: {}</p>)", key);
}

markup bar(const use& now, const use* before, const std::string& resource) {
  if (now.offered[resource] == 0)
    return markup::of(R"(<span class="faint">none</span>)");
  const auto length = [&](const use& which) { return std::min(1.0, which.share_of(resource)) * bar_width; };
  const auto share = now.share_of(resource);
  const bool has_changed = before != nullptr && percent(before->share_of(resource)) != percent(share);
  return markup::of(
    R"(<span class="bar"><svg width="{0}" height="14" role="img"><title>{1} of {2}</title>)"
    R"(<rect class="l0" y="2" width="{0}" height="10" rx="2"/><rect class="{3}" y="2" width="{4:.1f}" height="10" rx="2"/>)"
    "{5}</svg> {6}</span>",
    bar_width, model::amount_text(resource, now.requested[resource]),
    model::with_unit(resource, now.offered[resource]), share >= 0.9 ? "l5" : "l3", length(now),
    has_changed ? markup::of(R"(<rect class="mark" x="{:.1f}" width="2" height="14"/>)",
                             std::min(bar_width - 2.0, length(*before)))
                : markup{},
    has_changed ? markup::of(R"(<span class="faint">{} &rarr;</span> {})",
                             percent(before->share_of(resource)), percent(share))
                : markup::of("{}", percent(share)));
}

markup load_bar(const use& now, const use* before, const std::string& resource) {
  if (!now.load_share_of(resource))
    return markup::of(R"(<span class="faint">no sample</span>)");
  const auto as_requests = [](const use& which) {
    return use{.offered = which.measured, .requested = which.load};
  };
  const auto earlier = as_requests(before != nullptr && before->load_share_of(resource) ? *before : now);
  return bar(as_requests(now), &earlier, resource);
}

/// `lead` gives the cells before the bars.
template <class Lead, class Earlier>
markup bars(std::vector<std::string> headings, const usage& cluster, std::span<const use> rows, Lead lead,
            Earlier earlier) {
  const auto resources = cluster.scarce_resources();
  const auto total = cluster.total();
  for (const auto& name : resources) {
    headings.push_back(name == "cpu" ? "CPU requested" : name == "memory" ? "Memory requested" : name);
    if (total.load_share_of(name))
      headings.emplace_back(name == "cpu" ? "CPU used" : "Memory used");
  }
  html_table table{std::move(headings)};
  const auto shown = rows.first(std::min(rows.size(), most_rows));
  for (const auto& each : shown) {
    std::vector<markup> cells = lead(each);
    for (const auto& name : resources) {
      cells.push_back(bar(each, earlier(each), name));
      if (total.load_share_of(name))
        cells.push_back(load_bar(each, earlier(each), name));
    }
    table.add_row(cells);
  }
  return table.finish("There are no nodes.", rows.size() - shown.size());
}

} // namespace

markup node_map(const usage& now) {
  const auto count = now.nodes().size();
  std::map<std::string_view, std::vector<const use*>> by_zone;
  for (const auto& each : now.nodes())
    by_zone[each.zone].push_back(&each);
  const auto step = count / most_squares + 1;
  const std::size_t pitch = count <= 200 ? 25 : count <= 1500 ? 16 : 10;
  markup all;
  for (auto& [zone, nodes] : by_zone) {
    std::ranges::sort(nodes, {}, [](const use* each) {
      return std::tuple{each->cordoned, -each->fullness(), std::string_view{each->name}};
    });
    all += markup::of(R"(<h3>{} <span class="faint">{}</span></h3>{})", zone,
                      model::counted(nodes.size(), "node"), squares(nodes, pitch, step));
  }
  if (step > 1)
    all += markup::of(R"(<p class="faint">One node in {} is shown.</p>)", step);
  return count == 0 ? markup::of(R"(<p class="faint">There are no nodes.</p>)") : all += key_to_shades();
}

markup zone_bars(const usage& now, const usage* before) {
  const auto earlier = before != nullptr ? before->zones() : std::vector<use>{};
  return bars(
    {"Zone", ">Nodes", ">Cordoned", ">Pods"}, now, now.zones(),
    [](const use& zone) {
      return std::vector{markup::of("{}", zone.name), markup::of("{}", zone.nodes),
                         markup::of("{}", zone.cordoned), markup::of("{}", zone.requested.pods)};
    },
    [&](const use& zone) {
      const auto found = std::ranges::find(earlier, zone.name, &use::name);
      return found == earlier.end() ? nullptr : &*found;
    });
}

markup node_bars(const usage& now, const usage* before, node_order order) {
  auto nodes = now.nodes();
  std::ranges::stable_sort(nodes, std::greater{}, [&](const use& each) {
    return order == node_order::by_requests
             ? each.fullness()
             : std::max(each.load_share_of("cpu"), each.load_share_of("memory")).value_or(-1);
  });
  if (order == node_order::by_load)
    nodes.resize(std::min(nodes.size(), most_busy_nodes));
  return bars(
    {"Node", "Zone", ">Pods"}, now, nodes,
    [&](const use& node) {
      const auto* state = node.cordoned > 0                                         ? "cordoned"
                          : before != nullptr && before->find(node.name) == nullptr ? "new"
                                                                                    : "";
      return std::vector{markup::of(R"({} <span class="faint">{}</span>)", node.name, state),
                         markup::of("{}", node.zone), markup::of("{}", node.requested.pods)};
    },
    [&](const use& node) { return before != nullptr ? before->find(node.name) : nullptr; });
}

std::vector<figure> use_figures(const use& total) {
  std::vector<figure> all;
  for (const auto& [resource, name] : {std::pair{"cpu", "CPU"}, {"memory", "memory"}}) {
    all.push_back({percent(total.share_of(resource)), fmt::format("{} requested", name)});
    if (const auto load = total.load_share_of(resource))
      all.push_back({percent(*load), fmt::format("{} used", name)});
  }
  return all;
}

markup column_chart(std::span<const std::uint32_t> counts, std::string_view label) {
  constexpr double height = 130;
  const auto highest = std::max(1U, counts.empty() ? 0 : std::ranges::max(counts));
  markup columns;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const auto size = std::max(1.0, height * counts[i] / highest);
    columns +=
      markup::of(R"(<rect class="{}" x="{}" y="{:.1f}" width="3" height="{:.1f}"><title>{}</title></rect>)",
                 counts[i] > 0 ? "l3" : "l0", 4 * i, height - size, size, counts[i]);
  }
  return markup::of(R"(<svg class="wide" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)",
                    4 * std::max<std::size_t>(1, counts.size()), height, label, columns);
}

markup pending_by_cause(std::span<const waiting_pod> pods,
                        const std::function<markup(const model::pod&)>& show) {
  constexpr std::size_t most_examples = 3;
  std::map<std::string, std::vector<const model::pod*>> by_cause;
  for (const auto& each : pods)
    by_cause[cause_in(each.message) + (each.was_pending ? " (as before)" : "")].push_back(each.pod.get());
  std::vector<std::pair<std::string, std::vector<const model::pod*>>> groups{by_cause.begin(),
                                                                             by_cause.end()};
  std::ranges::stable_sort(groups, std::greater{}, [](const auto& each) { return each.second.size(); });
  html_table table{{">Pods", "Cause", "Such as"}};
  const auto shown = std::span{groups}.first(std::min(groups.size(), most_rows));
  for (auto& [cause, members] : shown) {
    const auto count = std::min(members.size(), most_examples);
    std::ranges::partial_sort(
      members, members.begin() + static_cast<std::ptrdiff_t>(count), {},
      [](const model::pod* each) { return std::tie(each->namespace_name, each->name); });
    markup examples;
    for (const auto* each : std::span{members}.first(count))
      examples += markup::of("{}{}", examples.empty() ? "" : ", ", show(*each));
    table.add(members.size(), cause, examples);
  }
  return table.finish("No pod is pending.", groups.size() - shown.size());
}

} // namespace usher::explain
