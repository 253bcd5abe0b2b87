#include "usher/model/formats/yaml.hpp"

#include "usher/model/base/text_file.hpp"
#include "usher/model/formats/field.hpp"
#include "usher/model/formats/yaml_scalar.hpp"
#include "usher/model/formats/yaml_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

namespace usher::model {
namespace json = boost::json;
namespace {

[[noreturn]] void fail_at(yaml_position where, const std::string& problem) {
  throw yaml_error{where, problem};
}

bool is_merge(const yaml_node& key) {
  return key.scalar == "<<" && (key.tag == "?" || key.tag == "tag:yaml.org,2002:merge");
}

/// Makes JSON of a document as kubectl does. That sets a mapping's members in the order of the text, so a
/// `<<` replaces what stands before it, against the specification of YAML.
class converter {
public:
  /// Is told of a value that is written and then replaced: where, what was found, and what comes of it.
  using repeat_handler = std::function<void(yaml_position, const std::string&, std::string_view)>;

  /// Aliases can make a short text stand for a vast document, so its size is limited by the text's.
  converter(std::size_t& budget, repeat_handler on_repeat, bool reads_objects)
    : budget_(budget), on_repeat_(std::move(on_repeat)), reads_objects_(reads_objects) {}

  json::value convert(const yaml_node& node, std::size_t depth = 0) {
    check_yaml_depth(node.position, depth); // Aliases can nest deeper than the text does.
    spend(node);
    if (node.type == yaml_node::kind::mapping)
      return convert_mapping(node, depth);
    if (node.type != yaml_node::kind::sequence) {
      auto value = as_json_value(resolve(node));
      if (!value)
        fail_at(node.position, model::quoted(node.scalar) + " is a number that JSON lacks; put it in quotes");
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
      fail_at(node.position, "aliases expand to more than 50 times the size of the file; write them out");
    budget_ -= cost;
  }

  /// Null unless the node is a scalar.
  static json::value resolve(const yaml_node& node) {
    try {
      return node.type == yaml_node::kind::scalar ? resolve_scalar(node.tag, node.scalar) : nullptr;
    } catch (const input_error& error) {
      fail_at(node.position, error.what());
    }
  }

  json::object convert_mapping(const yaml_node& node, std::size_t depth) {
    json::object members;
    std::set<std::string> only_merged; // To replace these is what a merge is for.
    std::map<std::string, yaml_position> repeats;
    for (std::size_t at = 0; at + 1 < node.children.size(); at += 2) {
      const auto& key = *node.children[at];
      const auto& value = *node.children[at + 1];
      spend(key);
      if (is_merge(key)) {
        for (auto& each : merged_by(key, value, depth))
          if (members.insert_or_assign(each.key(), std::move(each.value())).second)
            only_merged.emplace(each.key());
          else if (!only_merged.contains(each.key()))
            on_repeat_(key.position, "<< repeats the key " + model::quoted(each.key()),
                       "the merged one counts");
        continue;
      }
      const auto name = as_json_key(resolve(key));
      if (!name)
        fail_at(key.position, "this cannot be a key; use a string, in quotes");
      if (!members.insert_or_assign(*name, convert(value, depth + 1)).second &&
          only_merged.erase(*name) == 0) {
        repeats.emplace(*name, key.position);
        on_repeat_(key.position, "duplicate key " + model::quoted(*name), "the last one counts");
      }
    }
    // kubectl would drop the first object in silence.
    if (reads_objects_ && repeats.contains("kind") && repeats.contains("metadata"))
      fail_at(repeats.at("kind"), R"(duplicate key "kind"; put --- between two objects)");
    return members;
  }

  /// Of a list of mappings, the first that has a key counts.
  json::object merged_by(const yaml_node& key, const yaml_node& value, std::size_t depth) {
    const bool is_alias = value.position < key.position;
    const bool is_list = value.type == yaml_node::kind::sequence && !is_alias;
    json::object members;
    for (const auto* source : is_list ? value.children : std::vector{&value}) {
      if (source->type != yaml_node::kind::mapping)
        fail_at(key.position, "<< needs a mapping, or a list of mappings that is no alias");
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

/// JSON goes through the YAML parser too, which finds duplicate keys. Only tabs set the two apart.
std::string as_yaml(std::string text) {
  if (looks_like_json(text))
    std::ranges::replace(text, '\t', ' ');
  return text;
}

bool has_kind(const yaml_node& root, std::string_view kind) {
  for (std::size_t at = 0; at + 1 < root.children.size(); at += 2)
    if (root.children[at]->scalar == "kind")
      return root.children[at + 1]->scalar == kind;
  return false;
}

/// A key may have dots of its own, so the longest one that fits is taken.
std::size_t line_of(const yaml_node& node, std::string_view path, std::size_t line_of_node) {
  if (node.type == yaml_node::kind::sequence && path.starts_with('[')) {
    std::size_t index = SIZE_MAX;
    const auto* end = std::from_chars(path.begin() + 1, path.end(), index).ptr;
    if (index >= node.children.size() || end == path.end())
      return line_of_node;
    return line_of(*node.children[index], {end + 1, path.end()}, node.children[index]->position.line);
  }
  path.remove_prefix(path.starts_with('.') ? 1 : 0);
  std::optional<std::size_t> best;
  for (std::size_t at = 0; node.type == yaml_node::kind::mapping && at + 1 < node.children.size(); at += 2) {
    const auto& key = node.children[at]->scalar;
    if (!key.empty() && path.starts_with(key) &&
        (path.size() == key.size() || path.find_first_of(".[: ", key.size()) == key.size()) &&
        (!best || key.size() > node.children[*best]->scalar.size()))
      best = at;
  }
  if (!best)
    return line_of_node;
  const auto& key = *node.children[*best];
  return line_of(*node.children[*best + 1], path.substr(key.scalar.size()), key.position.line);
}

} // namespace

std::vector<json::value> yaml_reader::parse(std::string_view text, std::size_t first_line) {
  allowance_ += 50 * text.size();
  const auto refusal = [&](yaml_position where, std::string_view problem) {
    return input_error{
      fmt::format("line {}, column {}: {}", first_line + where.line, where.column + 1, problem)};
  };
  std::vector<json::value> documents;
  try {
    const auto on_repeat = [&](yaml_position where, const std::string& problem, std::string_view outcome) {
      if (repeats_ == repeated_keys::refused)
        fail_at(where, problem + "; keep one of the two");
      if (on_caveat_ && !std::exchange(has_seen_repeat_, true))
        on_caveat_(refusal(where, fmt::format("{}; {}", problem, outcome)).what());
    };
    converter reader{allowance_, on_repeat, on_caveat_ != nullptr};
    has_seen_anchor_ |=
      for_each_yaml_root(text, [&](const auto& root) { documents.push_back(reader.convert(root)); });
  } catch (const yaml_error& error) {
    throw refusal(error.position, error.what());
  }
  return documents;
}

std::vector<json::value> parse_yaml(std::string_view text, repeated_keys repeats) {
  return yaml_reader{repeats}.parse(text, 1);
}

std::size_t lines_before(std::string text, std::string_view path, std::string_view kind) {
  std::optional<std::size_t> line;
  bool is_of_kind = false;
  try {
    for_each_yaml_root(as_yaml(std::move(text)), [&](const yaml_node& root) {
      if (!line || (!is_of_kind && has_kind(root, kind))) {
        line = line_of(root, path, root.position.line);
        is_of_kind = has_kind(root, kind);
      }
    });
  } catch (const yaml_error&) {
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

} // namespace usher::model
