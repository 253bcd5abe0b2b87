#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// The syntax of YAML, as libyaml reads it. kubectl's parser is a port of that library.
namespace usher::model {

/// Both numbers count from 0.
struct yaml_position {
  std::size_t line = 0;
  std::size_t column = 0;

  auto operator<=>(const yaml_position&) const = default;
};

/// An error at a position in a text. Only the caller knows on which line of its file the text starts.
struct yaml_error : std::runtime_error {
  yaml_error(yaml_position where, const std::string& problem) : runtime_error(problem), position(where) {}

  yaml_position position;
};

/// An alias is a second pointer to the node with its anchor, so a node can be among its own descendants.
struct yaml_node {
  enum class kind : std::uint8_t { scalar, sequence, mapping };

  kind type = kind::scalar;
  yaml_position position;
  std::string scalar;
  std::string tag;                        ///< Of a scalar, as `resolve_scalar` takes it.
  std::vector<const yaml_node*> children; ///< In a mapping, each key and then its value.
};

/// Calls `visit` with the root of each document that is not empty. The nodes last until that call returns.
/// Returns whether any document has an anchor. Throws a yaml_error.
bool for_each_yaml_root(std::string_view text, const std::function<void(const yaml_node&)>& visit);

/// Throws a yaml_error if a node at this position, with `depth` ancestors, is nested beyond the limit.
void check_yaml_depth(yaml_position where, std::size_t depth);

/// The text with U+FFFD for each byte that is not UTF-8, as kubectl reads and writes it. libyaml would refuse
/// such a byte, even in a comment.
std::string as_valid_utf8(std::string_view text);

} // namespace usher::model
