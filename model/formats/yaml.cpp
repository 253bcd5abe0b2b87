#include "usher/model/formats/yaml.hpp"

#include "usher/model/base/text_file.hpp"
#include "usher/model/formats/json_parser.hpp"
#include "usher/model/formats/yaml_scalar.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <deque>
#include <set>
#include <sstream>

namespace usher::model {
namespace json = boost::json;
namespace {

/// An error at a place in the text, whose line in the file only the caller knows.
[[noreturn]] void fail_at(const YAML::Mark& mark, const std::string& problem) {
  throw YAML::RepresentationException{mark, problem};
}

std::string too_deep() {
  return fmt::format("nested deeper than the limit of {} levels", max_nesting);
}

/// yaml-cpp does not know that a carriage return alone ends a line.
std::string with_line_feeds(std::string text) {
  for (auto at = text.find('\r'); at != text.npos; at = text.find('\r', at + 1))
    if (text[at + 1] != '\n')
      text[at] = '\n';
  return text;
}

/// yaml-cpp takes a quote that is still open after the last line end for closed, and the rest of the document
/// for its text. It does notice if the input ends within a line.
std::string with_final_comment(std::string text) {
  if (const auto last = text.find_last_not_of(" \t"); last != text.npos && text[last] == '\n')
    text.replace(last + 1, text.npos, "#");
  return text;
}

/// yaml-cpp gives the escapes `\_` and `\N` as one byte each, which is not UTF-8.
std::string with_whole_characters(std::string_view text) {
  std::string result;
  int awaited = 0; // Bytes of the present character.
  for (const char c : text) {
    if (awaited == 0 && (c == '\xA0' || c == '\x85'))
      result += '\xC2';
    result += c;
    const int ones = std::countl_one(static_cast<unsigned char>(c));
    awaited = std::max(0, ones == 1 ? awaited - 1 : ones - 1);
  }
  return result;
}

/// For a syntax error: the usual causes are hard to see, and yaml-cpp's messages do not name them.
std::string_view likely_remedy(std::string_view text, const YAML::Mark& mark) {
  const auto end = text.find('\n', mark.pos);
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

struct yaml_node {
  YAML::Mark mark;
  YAML::NodeType::value type = YAML::NodeType::Null;
  std::string scalar;
  std::string tag;                        ///< Of a scalar, as `resolve_scalar` takes it.
  std::vector<const yaml_node*> children; ///< In a mapping, each key and then its value.
};

/// One document. YAML::LoadAll will not do: at a stray comma it makes empty documents until memory runs out.
struct yaml_tree final : YAML::EventHandler {
  using style = YAML::EmitterStyle::value;

  void OnDocumentStart(const YAML::Mark& mark) override { stream.mark = mark; }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({mark}, anchor); }
  void OnAlias(const YAML::Mark&, YAML::anchor_t anchor) override {
    open.back()->children.push_back(anchors.at(anchor));
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    add({mark, YAML::NodeType::Scalar, mends_escapes ? with_whole_characters(text) : text, tag}, anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor, style) override {
    open.push_back(add({mark, YAML::NodeType::Sequence}, anchor));
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor, style) override {
    open.push_back(add({mark, YAML::NodeType::Map}, anchor));
  }
  void OnSequenceEnd() override { open.pop_back(); }
  void OnMapEnd() override { open.pop_back(); }

  yaml_node* add(yaml_node node, YAML::anchor_t anchor) {
    auto* added = &nodes.emplace_back(std::move(node));
    open.back()->children.push_back(added);
    return anchors[anchor] = added;
  }

  bool mends_escapes = false;
  yaml_node stream; ///< Its one child is the root.
  std::deque<yaml_node> nodes;
  std::vector<yaml_node*> open{&stream};
  std::map<YAML::anchor_t, yaml_node*> anchors;
};

bool is_merge(const yaml_node& key) {
  return key.scalar == "<<" && (key.tag == "?" || key.tag == "tag:yaml.org,2002:merge");
}

/// Makes JSON of a document as kubectl does. That sets a mapping's members in the order of the text, so a
/// `<<` replaces what stands before it, against the specification of YAML.
class converter {
public:
  /// Is told of a value that is written and then replaced: where, what was found, and what comes of it.
  using repeat_handler = std::function<void(const YAML::Mark&, const std::string&, std::string_view)>;

  /// Aliases can make a short text stand for a vast document, so its size is limited by the text's.
  converter(std::size_t& budget, repeat_handler on_repeat, bool reads_objects)
    : budget_(budget), on_repeat_(std::move(on_repeat)), reads_objects_(reads_objects) {}

  json::value convert(const yaml_node& node, std::size_t depth = 0) {
    if (depth > max_nesting)
      fail_at(node.mark, too_deep());
    spend(node);
    if (node.type == YAML::NodeType::Map)
      return convert_mapping(node, depth);
    if (node.type != YAML::NodeType::Sequence) {
      auto value = as_json_value(resolve(node));
      if (!value)
        fail_at(node.mark, model::quoted(node.scalar) + " is a number that JSON lacks; put it in quotes");
      return std::move(*value);
    }
    json::array items;
    for (const auto* item : node.children)
      items.push_back(convert(*item, depth + 1));
    return items;
  }

private:
  void spend(const yaml_node& node) {
    const auto cost = 1 + node.scalar.size();
    if (cost > budget_)
      fail_at(node.mark, "aliases expand to more than 50 times the size of the file; write them out");
    budget_ -= cost;
  }

  /// Null unless the node is a scalar.
  static json::value resolve(const yaml_node& node) {
    try {
      return node.type == YAML::NodeType::Scalar ? resolve_scalar(node.tag, node.scalar) : nullptr;
    } catch (const input_error& error) {
      fail_at(node.mark, error.what());
    }
  }

  json::object convert_mapping(const yaml_node& node, std::size_t depth) {
    json::object members;
    std::set<std::string> only_merged; // To replace these is what a merge is for.
    std::map<std::string, YAML::Mark> repeats;
    for (std::size_t at = 0; at + 1 < node.children.size(); at += 2) {
      const auto& key = *node.children[at];
      const auto& value = *node.children[at + 1];
      spend(key);
      if (is_merge(key)) {
        for (auto& each : merged_by(key, value, depth))
          if (members.insert_or_assign(each.key(), std::move(each.value())).second)
            only_merged.emplace(each.key());
          else if (!only_merged.contains(each.key()))
            on_repeat_(key.mark, "<< repeats the key " + model::quoted(each.key()), "the merged one counts");
        continue;
      }
      const auto name = as_json_key(resolve(key));
      if (!name)
        fail_at(key.mark, "this cannot be a key; use a string, in quotes");
      if (!members.insert_or_assign(*name, convert(value, depth + 1)).second &&
          only_merged.erase(*name) == 0) {
        repeats.emplace(*name, key.mark);
        on_repeat_(key.mark, "duplicate key " + model::quoted(*name), "the last one counts");
      }
    }
    // kubectl would drop the first object in silence.
    if (reads_objects_ && repeats.contains("kind") && repeats.contains("metadata"))
      fail_at(repeats.at("kind"), R"(duplicate key "kind"; put --- between two objects)");
    return members;
  }

  /// Of a list of mappings, the first that has a key counts.
  json::object merged_by(const yaml_node& key, const yaml_node& value, std::size_t depth) {
    const bool is_alias = value.mark.pos < key.mark.pos;
    const bool is_list = value.type == YAML::NodeType::Sequence && !is_alias;
    json::object members;
    for (const auto* source : is_list ? value.children : std::vector{&value}) {
      if (source->type != YAML::NodeType::Map)
        fail_at(key.mark, "<< needs a mapping, or a list of mappings that is no alias");
      auto more = convert(*source, depth + 1);
      for (auto& each : more.get_object())
        members.emplace(each.key(), std::move(each.value()));
    }
    return members;
  }

  std::size_t& budget_;
  repeat_handler on_repeat_;
  bool reads_objects_;
};

/// Other parsers know more ways to spell a number or a boolean, so whatever might be one is quoted.
/// yaml-cpp would leave some control characters and line breaks bare.
YAML::EMITTER_MANIP quoting_of(std::string_view text) {
  const bool is_ambiguous = text.size() < 2 || typed_scalar(text) || text.front() == '0' || text == "<<" ||
                            std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c > '~'; });
  return is_ambiguous ? YAML::DoubleQuoted : YAML::Auto;
}

void emit(YAML::Emitter& out, const json::value& value) {
  if (const auto* object = value.if_object()) {
    std::vector<std::string> keys;
    for (const auto& member : *object)
      keys.emplace_back(member.key());
    std::ranges::sort(keys);
    out << (keys.empty() ? YAML::Flow : YAML::Block) << YAML::BeginMap;
    for (const auto& key : keys)
      emit(out << quoting_of(key) << key, object->at(key));
    out << YAML::EndMap;
  } else if (const auto* array = value.if_array()) {
    out << (array->empty() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const auto& item : *array)
      emit(out, item);
    out << YAML::EndSeq;
  } else if (const auto* text = value.if_string()) {
    out << quoting_of(*text) << std::string{*text};
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << (value.is_double() ? fmt::format("{:.15g}", value.get_double()) : json::serialize(value));
  }
}

/// Calls `visit` with each document that is not empty. Returns whether any has an anchor.
template <class Visitor>
bool for_each_root(const std::string& text, Visitor visit) {
  std::istringstream stream{with_final_comment(text)};
  YAML::Parser parser{stream};
  // Bytes of the text itself stay as they are, as in block_yaml_parser.
  const bool has_stray_bytes = with_whole_characters(text) != text;
  bool has_anchor = false;
  for (int last_start = -1;;) {
    yaml_tree tree;
    tree.mends_escapes = !has_stray_bytes;
    if (!parser.HandleNextDocument(tree))
      return has_anchor;
    if (std::exchange(last_start, tree.stream.mark.pos) == tree.stream.mark.pos)
      throw YAML::ParserException{tree.stream.mark, "no value can start here"};
    has_anchor |= tree.anchors.upper_bound(YAML::NullAnchor) != tree.anchors.end();
    if (const auto& root = *tree.stream.children.at(0); root.type != YAML::NodeType::Null)
      visit(root);
  }
}

/// JSON goes through the YAML parser too, which finds duplicate keys. Only tabs set the two apart.
std::string as_yaml(std::string text) {
  if (looks_like_json(text))
    std::ranges::replace(text, '\t', ' ');
  return with_line_feeds(std::move(text));
}

bool has_kind(const yaml_node& root, std::string_view kind) {
  for (std::size_t at = 0; at + 1 < root.children.size(); at += 2)
    if (root.children[at]->scalar == "kind")
      return root.children[at + 1]->scalar == kind;
  return false;
}

/// A key may have dots of its own, so the longest one that fits is taken.
int line_of(const yaml_node& node, std::string_view path, int line_of_node) {
  if (node.type == YAML::NodeType::Sequence && path.starts_with('[')) {
    std::size_t index = SIZE_MAX;
    const auto* end = std::from_chars(path.begin() + 1, path.end(), index).ptr;
    if (index >= node.children.size() || end == path.end())
      return line_of_node;
    return line_of(*node.children[index], {end + 1, path.end()}, node.children[index]->mark.line);
  }
  path.remove_prefix(path.starts_with('.') ? 1 : 0);
  std::optional<std::size_t> best;
  for (std::size_t at = 0; node.type == YAML::NodeType::Map && at + 1 < node.children.size(); at += 2) {
    const auto& key = node.children[at]->scalar;
    if (!key.empty() && path.starts_with(key) &&
        (path.size() == key.size() || path.find_first_of(".[: ", key.size()) == key.size()) &&
        (!best || key.size() > node.children[*best]->scalar.size()))
      best = at;
  }
  if (!best)
    return line_of_node;
  const auto& key = *node.children[*best];
  return line_of(*node.children[*best + 1], path.substr(key.scalar.size()), key.mark.line);
}

} // namespace

std::vector<json::value> yaml_reader::parse(std::string text, std::size_t first_line) {
  text = with_line_feeds(std::move(text));
  allowance_ += 50 * text.size();
  const auto refusal = [&](const YAML::Mark& mark, std::string_view problem) {
    return input_error{
      fmt::format("line {}, column {}: {}", first_line + mark.line, mark.column + 1, problem)};
  };
  std::vector<json::value> documents;
  try {
    const auto on_repeat = [&](const YAML::Mark& mark, const std::string& problem, std::string_view outcome) {
      if (repeats_ == repeated_keys::refused)
        fail_at(mark, problem + "; keep one of the two");
      if (on_caveat_ && !std::exchange(has_seen_repeat_, true))
        on_caveat_(refusal(mark, fmt::format("{}; {}", problem, outcome)).what());
    };
    converter reader{allowance_, on_repeat, on_caveat_ != nullptr};
    has_seen_anchor_ |=
      for_each_root(text, [&](const auto& root) { documents.push_back(reader.convert(root)); });
  } catch (const YAML::RepresentationException& error) {
    throw refusal(error.mark, error.msg);
  } catch (const YAML::DeepRecursion& error) {
    throw refusal(error.mark, too_deep());
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR)
      throw refusal(error.mark,
                    "the document ends within quotes; close them, on this line or an earlier one");
    throw refusal(error.mark,
                  fmt::format("not valid YAML or JSON: {}{}", error.msg, likely_remedy(text, error.mark)));
  }
  return documents;
}

std::vector<json::value> parse_yaml(std::string text, repeated_keys repeats) {
  return yaml_reader{repeats}.parse(std::move(text), 1);
}

std::size_t lines_before(std::string text, std::string_view path, std::string_view kind) {
  std::optional<int> line;
  bool is_of_kind = false;
  try {
    for_each_root(as_yaml(std::move(text)), [&](const yaml_node& root) {
      if (!line || (!is_of_kind && has_kind(root, kind))) {
        line = line_of(root, path, root.mark.line);
        is_of_kind = has_kind(root, kind);
      }
    });
  } catch (const YAML::Exception&) {
    return line.value_or(0); // Such as JSON with a surrogate pair.
  }
  return line.value_or(0);
}

json::value read_document(const std::string& path) {
  return parse_document(text_file{path}.read_all(max_small_file_bytes));
}

json::value parse_document(std::string text, std::string_view kind, repeated_keys repeats) {
  auto documents = parse_yaml(as_yaml(std::move(text)), repeats);
  const auto count = documents.size();
  if (count > 1 && !kind.empty())
    std::erase_if(documents, [&](const json::value& each) {
      const auto* own = each.is_object() ? each.get_object().if_contains("kind") : nullptr;
      return own == nullptr || !own->is_string() || own->get_string() != kind;
    });
  if (documents.size() != 1)
    throw input_error{fmt::format("holds {} documents; it needs exactly one{}", count,
                                  count > 1 && !kind.empty() ? fmt::format(" whose kind is {}", kind) : "")};
  return std::move(documents.front());
}

void within_file(const std::string& file, const std::string& text, std::string_view kind,
                 const std::function<void()>& read) {
  try {
    read();
  } catch (const input_error& error) {
    const std::string_view problem = error.what();
    // It names a field if it starts with one word and a colon.
    const bool names_field = !text.empty() && problem.find(": ") < problem.find(' ');
    throw input_error{
      fmt::format("{}: {}{}", file, problem,
                  names_field ? fmt::format(" (line {})", 1 + lines_before(text, problem, kind)) : "")};
  }
}

std::string format_yaml(const json::value& document) {
  YAML::Emitter out;
  emit(out, document);
  return std::string{out.c_str()} + '\n';
}

} // namespace usher::model
