#pragma once

#include <fmt/core.h>

#include <span>
#include <string>
#include <vector>

/// HTML in which text stays text: the only way to put a string into markup escapes it.
namespace usher::explain {

class markup {
public:
  /// `pattern` is HTML, in which attributes have double quotes. Strings among the arguments are escaped.
  template <std::size_t Size, class... Arguments>
  static markup of(const char (&pattern)[Size], const Arguments&... arguments) {
    markup result;
    result.html_ = fmt::format(fmt::runtime(pattern), safe(arguments)...);
    return result;
  }

  markup& operator+=(const markup& more) {
    html_ += more.html_;
    return *this;
  }

  bool empty() const { return html_.empty(); }
  const std::string& html() const { return html_; }

private:
  static std::string safe(std::string_view text);
  static const std::string& safe(const markup& part) { return part.html_; }
  template <class Number>
  requires std::is_arithmetic_v<Number>
  static Number safe(Number number) { return number; }

  std::string html_;
};

/// A whole page, which has no script and loads nothing. With `seconds_to_refresh`, a browser asks for it
/// again.
std::string page(std::string_view title, std::string_view subtitle, const markup& body,
                 int seconds_to_refresh = 0);

/// `id` is for links and for tests.
markup section(std::string_view id, std::string_view title, const markup& content);

struct figure {
  std::string value;
  std::string label;
  bool is_alarming = false;
};

markup figures(const std::vector<figure>& all);

class html_table {
public:
  /// A heading that starts with `>` is that of a column of numbers.
  explicit html_table(std::vector<std::string> headings) : headings_(std::move(headings)) {}

  template <class... Cells>
  void add(const Cells&... cells) {
    add_row({markup::of("{}", cells)...});
  }
  void add_row(const std::vector<markup>& cells);

  /// `if_empty` stands in for a table with no rows. `left_out` is how many more there would be.
  markup finish(std::string_view if_empty = "None.", std::size_t left_out = 0) const;

private:
  std::vector<std::string> headings_;
  markup rows_;
};

/// A row for each of the first few hundred items, by `add_row(table, item)`.
template <class Items, class AddRow>
markup table_of(std::vector<std::string> headings, const Items& items, AddRow add_row) {
  constexpr std::size_t most_rows = 500;
  html_table table{std::move(headings)};
  const auto shown = std::span{items}.first(std::min(items.size(), most_rows));
  for (const auto& each : shown)
    add_row(table, each);
  return table.finish("None.", items.size() - shown.size());
}

markup bullets(const std::vector<std::string>& lines);

} // namespace usher::explain
