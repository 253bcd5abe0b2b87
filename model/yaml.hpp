#pragma once

#include <boost/json/value.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace usher::model {

/// The documents of a YAML stream, without the empty ones. Scalars get their types as in Kubernetes' own
/// parser, anchors and merge keys are expanded, and a key that appears twice is an input_error.
std::vector<boost::json::value> parse_yaml(std::string text);

/// Reads the parts of one file, which share an allowance for what their aliases expand to.
class yaml_reader {
public:
  /// As `parse_yaml`, for a text that starts on that line of the file.
  std::vector<boost::json::value> parse(std::string text, std::size_t first_line);
  /// From now on the last of a repeated key wins, as for kubectl, and the first such key gets a caveat. That
  /// does not hold for `kind` and `metadata`, where two objects have run together.
  void tolerate_repeats(std::function<void(std::string)> on_caveat) { on_repeat_ = std::move(on_caveat); }

  bool has_seen_anchor() const { return has_seen_anchor_; }

private:
  std::size_t allowance_ = 1 << 20;
  bool has_seen_anchor_ = false;
  std::function<void(std::string)> on_repeat_;
  bool has_seen_repeat_ = false;
};

/// What an unquoted scalar other than null means in YAML 1.1. Nothing if it is a string.
std::optional<boost::json::value> typed_scalar(std::string_view text);

/// How many lines of a YAML or JSON text come before a field such as `spec.containers[0].image`, or else
/// before the nearest ancestor that it has. `path` may go on, as an error's message does. Of several
/// documents, it looks in the first of that `kind`.
std::size_t lines_before(std::string text, std::string_view path, std::string_view kind = {});

/// The one document in a small YAML or JSON text. If there are several, it is the one of this `kind`.
boost::json::value parse_document(std::string text, std::string_view kind = {});
/// The same for a file. Errors do not name it.
boost::json::value read_document(const std::string& path);

/// Runs `read`. An input_error about a field of the `text` of `file` gets the file's name and the line.
void within_file(const std::string& file, const std::string& text, std::string_view kind,
                 const std::function<void()>& read);

/// Block style, with sorted keys.
std::string format_yaml(const boost::json::value& document);

} // namespace usher::model
