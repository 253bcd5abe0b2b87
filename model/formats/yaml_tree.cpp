#include "usher/model/formats/yaml_tree.hpp"

#include "usher/model/formats/field.hpp"
#include "usher/model/formats/json_parser.hpp"
#include "usher/model/formats/yaml_scalar.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/core.h>
#include <yaml.h>

#include <algorithm>
#include <deque>
#include <map>

namespace usher::model {
namespace {

std::string text_of(const yaml_char_t* text) {
  return reinterpret_cast<const char*>(text);
}

yaml_position position_of(const yaml_mark_t& mark) {
  return {mark.line, mark.column};
}

/// For a syntax error on this line: the usual causes are hard to see, and libyaml's messages do not name
/// them.
std::string_view likely_remedy(std::string_view text, std::size_t line) {
  auto end = text.find('\n');
  for (; line > 0 && end != text.npos; --line)
    end = text.find('\n', end + 1);
  const auto lines = '\n' + std::string{text.substr(0, end)};
  const auto has = [&](std::string_view part) { return lines.find(part) != lines.npos; };
  if (has("\n```"))
    return "; remove the lines with ```";
  if (has("{{") && has("}}") && has(".Values"))
    return "; if this is a Helm template, render it with helm template";
  if (has("\n\t"))
    return "; indent with spaces, not tabs";
  if (has("\u00A0"))
    return "; replace the no-break spaces with plain ones";
  return has("\n//") ? "; remove the // comments" : "";
}

/// kubectl takes the escape `\'` within double quotes, and libyaml does not. Only the parser knows which
/// quotes a text is in, so it is given this in place of the backslash. Unicode reserves it for such use.
constexpr std::string_view hidden_backslash = "\uFDD0";

/// Returns whether it has hidden any. It does not if the text has that character itself, which would be lost.
bool hide_backslashes_before_quotes(std::string& text) {
  if (text.find("\\'") == text.npos || text.find(hidden_backslash) != text.npos ||
      boost::icontains(text, R"(\uFDD0)") || boost::icontains(text, R"(\U0000FDD0)"))
    return false;
  std::string result;
  bool is_escaped = false;
  for (const char each : text) {
    if (is_escaped && each == '\'')
      result.replace(result.size() - 1, 1, hidden_backslash);
    result += each;
    is_escaped = each == '\\' && !is_escaped;
  }
  text = std::move(result);
  return true;
}

/// libyaml's parser, for one text.
class event_reader {
public:
  explicit event_reader(std::string_view text)
    : text_(as_valid_utf8(text)), hides_backslashes_(hide_backslashes_before_quotes(text_)) {
    if (yaml_parser_initialize(&parser_) == 0)
      throw std::bad_alloc{};
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text_.data()),
                                 text_.size());
  }

  event_reader(const event_reader&) = delete;
  event_reader& operator=(const event_reader&) = delete;

  ~event_reader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  /// The event is valid until the next call.
  const yaml_event_t& next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0)
      return event_;
    if (parser_.error == YAML_MEMORY_ERROR)
      throw std::bad_alloc{};
    throw parser_.error == YAML_READER_ERROR ? character_error() : syntax_error();
  }

  /// The text of the last event, which is a scalar.
  std::string scalar() const {
    const auto& given = event_.data.scalar;
    std::string result{reinterpret_cast<const char*>(given.value), given.length};
    if (hides_backslashes_)
      boost::replace_all(result, hidden_backslash,
                         given.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE ? "" : "\\");
    return result;
  }

private:
  /// libyaml gives only an offset for a character that YAML forbids.
  yaml_error character_error() const {
    const auto before = std::string_view{text_}.substr(0, parser_.problem_offset);
    const auto line = std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
    const auto column = std::ranges::count_if(before.substr(before.find_last_of("\r\n") + 1),
                                              [](char byte) { return (byte & 0xC0) != 0x80; });
    return {{static_cast<std::size_t>(line), static_cast<std::size_t>(column)},
            fmt::format("not valid YAML or JSON: found the control character U+{:04X}; remove it",
                        parser_.problem_value)};
  }

  yaml_error syntax_error() const {
    const std::string_view problem = parser_.problem;
    const std::string_view context = parser_.context != nullptr ? parser_.context : "";
    if (context.ends_with("quoted scalar") && problem.starts_with("found unexpected"))
      return {position_of(parser_.context_mark),
              "the document ends within quotes; close them, on this line or an earlier one"};
    // libyaml puts the end of the text on a line of its own, which the file does not have.
    const auto filled = std::string_view{text_}.substr(0, text_.find_last_not_of(" \t\r\n") + 1);
    const auto last_line = static_cast<std::size_t>(std::ranges::count(filled, '\n'));
    if (context.find(" flow ") != context.npos && parser_.problem_mark.line > last_line)
      return {position_of(parser_.context_mark.line <= last_line ? parser_.context_mark
                                                                 : yaml_mark_t{0, last_line, 0}),
              "not valid YAML or JSON: the document ends within brackets or braces; close them"};
    // A missing colon shows only on a later line than that of its key.
    const auto where =
      position_of(context.ends_with("simple key") ? parser_.context_mark : parser_.problem_mark);
    const bool wants_value = problem.ends_with("node content") || problem.ends_with("<document start>");
    return {where,
            fmt::format("not valid YAML or JSON: {}{}", wants_value ? "no value can start here" : problem,
                        likely_remedy(text_, where.line))};
  }

  std::string text_;
  bool hides_backslashes_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

/// The nodes of one document.
class tree_builder {
public:
  /// Takes the last event of `reader`, from between the document's start and its end.
  void add(const yaml_event_t& event, const event_reader& reader) {
    const auto where = position_of(event.start_mark);
    if (event.type == YAML_SCALAR_EVENT) {
      const auto& given = event.data.scalar;
      auto& node = add_node(yaml_node::kind::scalar, where, given.anchor);
      node.scalar = reader.scalar();
      node.tag = given.tag != nullptr                     ? text_of(given.tag)
                 : given.style == YAML_PLAIN_SCALAR_STYLE ? "?"
                                                          : "!";
    } else if (event.type == YAML_SEQUENCE_START_EVENT) {
      open_.push_back(&add_node(yaml_node::kind::sequence, where, event.data.sequence_start.anchor));
    } else if (event.type == YAML_MAPPING_START_EVENT) {
      open_.push_back(&add_node(yaml_node::kind::mapping, where, event.data.mapping_start.anchor));
    } else if (event.type == YAML_ALIAS_EVENT) {
      add_alias(where, text_of(event.data.alias.anchor));
    } else {
      open_.pop_back();
    }
  }

  const yaml_node& root() const { return nodes_.front(); }
  bool has_anchor() const { return !anchors_.empty(); }

private:
  yaml_node& add_node(yaml_node::kind type, yaml_position where, const yaml_char_t* anchor) {
    check_yaml_depth(where, open_.size()); // libyaml has no limit, and its time grows with the depth squared.
    auto& node = nodes_.emplace_back(yaml_node{type, where});
    if (!open_.empty())
      open_.back()->children.push_back(&node);
    if (anchor != nullptr)
      anchors_[text_of(anchor)] = &node;
    return node;
  }

  void add_alias(yaml_position where, const std::string& name) {
    const auto found = anchors_.find(name);
    if (found == anchors_.end())
      throw yaml_error{where,
                       fmt::format("the alias {} has no anchor above it in its document; add one, or put "
                                   "the text in quotes",
                                   model::quoted('*' + name))};
    open_.back()->children.push_back(found->second);
  }

  std::deque<yaml_node> nodes_;
  std::vector<yaml_node*> open_; ///< The sequences and mappings that have started and not ended.
  std::map<std::string, const yaml_node*> anchors_;
};

bool is_null(const yaml_node& node) {
  const auto typed = node.tag == "?" ? typed_scalar(node.scalar) : std::nullopt;
  return typed && typed->is_null();
}

} // namespace

bool for_each_yaml_root(std::string_view text, const std::function<void(const yaml_node&)>& visit) {
  event_reader events{text};
  events.next(); // The start of the stream.
  bool has_anchor = false;
  while (events.next().type == YAML_DOCUMENT_START_EVENT) {
    tree_builder tree;
    for (const auto* event = &events.next(); event->type != YAML_DOCUMENT_END_EVENT; event = &events.next())
      tree.add(*event, events);
    has_anchor |= tree.has_anchor();
    if (!is_null(tree.root()))
      visit(tree.root());
  }
  return has_anchor;
}

void check_yaml_depth(yaml_position where, std::size_t depth) {
  if (depth > max_nesting)
    throw yaml_error{where, fmt::format("nested deeper than the limit of {} levels", max_nesting)};
}

std::string as_valid_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string result;
  auto copied = text.begin();
  for (auto at = text.begin(); at != text.end();) {
    const auto start = at;
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, text.end()))) {
      result.append(copied, start) += "\uFFFD";
      copied = at = start + 1;
    }
  }
  result.append(copied, text.end());
  return result;
}

} // namespace usher::model
