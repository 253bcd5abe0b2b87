#include "usher/explain/text/markup.hpp"

#include "usher/model/base/printable.hpp"

namespace usher::explain {

namespace {

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2430; --faint: #5f6b7a; --line: #dfe3e9;
  --accent: #2563a8; --alarm: #b93815; --l0: #e8edf3; --l1: #c3d9f0; --l2: #86b4e0; --l3: #4383c4; --l4: #1c5089;
  --l5: #e8830c }
@media (prefers-color-scheme: dark) { :root { --page: #11161c; --card: #1a212a; --ink: #e4e9ef; --faint: #9aa7b6;
  --line: #2d3743; --accent: #7db3ec; --alarm: #ff9470; --l0: #27313c; --l1: #27496d; --l2: #336ba3; --l3: #5697d8;
  --l4: #a4cbf3 } }
* { box-sizing: border-box }
body { margin: 0 auto; max-width: 1180px; padding: 20px; background: var(--page); color: var(--ink);
  font: 14px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 22px }
h2 { margin: 0 0 10px; font-size: 15px }
h3 { margin: 10px 0 4px; font-size: 13px; font-weight: 600 }
p, ul { margin: 4px 0 }
a { color: var(--accent) }
pre { margin: 0; overflow-x: auto; font: 13px/1.45 ui-monospace, monospace }
header p, .faint, th, dt { color: var(--faint) }
section, dl div { background: var(--card); border: 1px solid var(--line); border-radius: 8px; padding: 12px 16px }
section { margin-top: 12px; overflow-x: auto }
#nodes, #placements, #preempted, #differences { max-height: 420px; overflow-y: auto }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(130px, 1fr)); gap: 12px; margin: 12px 0 0 }
dl div { display: flex; flex-direction: column-reverse; justify-content: flex-end }
dd { margin: 0; font-size: 24px; font-weight: 600 }
.alarm { color: var(--alarm) }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); gap: 0 12px }
table { width: 100%; border-collapse: collapse }
th { font-size: 12px; font-weight: 500; text-align: left; white-space: nowrap }
th, td { padding: 4px 14px 4px 0; vertical-align: top }
td { border-top: 1px solid var(--line); min-width: 4em }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
.bar { white-space: nowrap; font-variant-numeric: tabular-nums }
svg { vertical-align: middle }
svg.wide { display: block; width: 100%; height: auto }
.l0 { fill: var(--l0) } .l1 { fill: var(--l1) } .l2 { fill: var(--l2) } .l3 { fill: var(--l3) }
.l4 { fill: var(--l4) } .l5 { fill: var(--l5) }
.off { fill: transparent; stroke: var(--faint); stroke-dasharray: 2 1.5 }
.mark { fill: var(--ink) }
.key span { margin-right: 14px; white-space: nowrap }
)";

} // namespace

std::string markup::safe(std::string_view text) {
  std::string result;
  for (const char c : model::printable(text)) {
    if (c == '&' || c == '<' || c == '>' || c == '"' || c == '\'')
      result += fmt::format("&#{};", static_cast<int>(c));
    else
      result += c;
  }
  return result;
}

std::string page(std::string_view title, std::string_view subtitle, const markup& body,
                 int seconds_to_refresh) {
  auto head = markup::of(R"(<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{}</title>)",
                         title);
  if (seconds_to_refresh > 0)
    head += markup::of(R"(<meta http-equiv="refresh" content="{}">)", seconds_to_refresh);
  return fmt::format(
    "<!DOCTYPE html>\n<html "
    "lang=\"en\">\n<head>\n{}\n<style>{}</style>\n</head>\n<body>\n{}</body>\n</html>\n",
    head.html(), style,
    markup::of("<header><h1>{}</h1><p>{}</p></header>\n<main>\n{}</main>\n", title, subtitle, body).html());
}

markup section(std::string_view id, std::string_view title, const markup& content) {
  return markup::of("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", id, title, content);
}

markup figures(const std::vector<figure>& all) {
  markup cards;
  for (const auto& [value, label, is_alarming] : all)
    cards +=
      markup::of(R"(<div><dt>{}</dt><dd class="{}">{}</dd></div>)", label, is_alarming ? "alarm" : "", value);
  return markup::of("<dl>{}</dl>\n", cards);
}

void html_table::add_row(const std::vector<markup>& cells) {
  markup row;
  for (std::size_t i = 0; i < cells.size(); ++i)
    row += headings_.at(i).starts_with('>') ? markup::of(R"(<td class="number">{}</td>)", cells[i])
                                            : markup::of("<td>{}</td>", cells[i]);
  rows_ += markup::of("<tr>{}</tr>\n", row);
}

markup html_table::finish(std::string_view if_empty, std::size_t left_out) const {
  if (rows_.empty())
    return markup::of(R"(<p class="faint">{}</p>)", if_empty);
  markup head;
  for (const auto& each : headings_)
    head += each.starts_with('>') ? markup::of(R"(<th class="number">{}</th>)", each.substr(1))
                                  : markup::of("<th>{}</th>", each);
  auto result = markup::of("<table><thead><tr>{}</tr></thead><tbody>\n{}</tbody></table>\n", head, rows_);
  if (left_out > 0)
    result += markup::of(R"(<p class="faint">And {} more.</p>)", left_out);
  return result;
}

markup bullets(const std::vector<std::string>& lines) {
  markup items;
  for (const auto& each : lines)
    items += markup::of("<li>{}</li>", each);
  return markup::of("<ul>{}</ul>", items);
}

} // namespace usher::explain
