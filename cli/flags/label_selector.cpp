#include "usher/cli/flags/label_selector.hpp"

#include "usher/model/formats/field.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/core.h>

namespace usher::cli {

namespace {

model::requirement requirement_in(const std::string& term) {
  using enum model::selector_operator;
  model::requirement found{term, exists};
  if (const auto open = term.find('('); open != term.npos && term.ends_with(')')) {
    const auto head = boost::trim_copy(term.substr(0, open));
    found = {head.substr(0, head.find(' ')), head.ends_with(" notin") ? not_in : in};
    boost::split(found.values, term.substr(open + 1, term.size() - open - 2), boost::is_any_of(","));
    if (!head.ends_with(" notin") && !head.ends_with(" in"))
      found.key.clear();
  } else if (const auto sign = term.find_first_of("!=", 1);
             sign != term.npos && term.find('=') != term.npos) {
    found = {term.substr(0, sign), term[sign] == '!' ? not_in : in, {term.substr(term.rfind('=') + 1)}};
  } else if (term.starts_with('!')) {
    found = {term.substr(1), does_not_exist};
  }
  boost::trim(found.key);
  for (auto& each : found.values)
    boost::trim(each);
  if (!model::is_qualified_name(found.key) || !std::ranges::all_of(found.values, model::is_label_value))
    throw model::input_error{
      fmt::format("found {}; use KEY=VALUE, KEY!=VALUE, KEY in (A,B), KEY notin (A,B), KEY or !KEY",
                  model::quoted(term))};
  return found;
}

} // namespace

model::label_selector parse_selector(std::string_view text) {
  model::label_selector found;
  std::string term;
  bool is_in_list = false;
  for (const char c : text.empty() ? std::string{} : std::string{text} + ',') {
    is_in_list = c == '(' || (is_in_list && c != ')');
    if (c != ',' || is_in_list)
      term += c;
    else
      found.requirements.push_back(requirement_in(boost::trim_copy(std::exchange(term, {}))));
  }
  if (!term.empty())
    requirement_in(term);
  return found;
}

} // namespace usher::cli
