#pragma once

#include <boost/json/value.hpp>

#include <functional>
#include <string>
#include <vector>

namespace usher::model {

/// What becomes of a key that a mapping has twice, or that a later `<<` brings again.
enum class repeated_keys : std::uint8_t {
  refused,     ///< As in kube-scheduler's configuration.
  last_counts, ///< As in kubectl's manifests, and in a kubeconfig.
};

/// The documents of a YAML stream as kubectl reads them, without the empty ones. Throws an input_error.
std::vector<boost::json::value> parse_yaml(std::string_view text,
                                           repeated_keys repeats = repeated_keys::refused);

/// Reads the parts of one file, which share an allowance for what their aliases expand to.
class yaml_reader {
public:
  explicit yaml_reader(repeated_keys repeats) : repeats_(repeats) {}
  /// For API objects. The last of a repeated key counts, and the first such key gets a caveat. A mapping that
  /// repeats both `kind` and `metadata` is refused, as two objects have run together there.
  explicit yaml_reader(std::function<void(std::string)> on_caveat) : on_caveat_(std::move(on_caveat)) {}

  /// As `parse_yaml`, for a text that starts on that line of the file.
  std::vector<boost::json::value> parse(std::string_view text, std::size_t first_line);

  bool has_seen_anchor() const { return has_seen_anchor_; }

private:
  repeated_keys repeats_ = repeated_keys::last_counts;
  std::function<void(std::string)> on_caveat_;
  std::size_t allowance_ = 1 << 20;
  bool has_seen_anchor_ = false;
  bool has_seen_repeat_ = false;
};

/// How many lines of a YAML or JSON text come before a field such as `spec.containers[0].image`, or else
/// before the nearest ancestor that it has. `path` may go on, as an error's message does. Of several
/// documents, it looks in the first of that `kind`.
std::size_t lines_before(std::string text, std::string_view path, std::string_view kind = {});

/// The one document in a small YAML or JSON text. If there are several, it is the one of this `kind`.
boost::json::value parse_document(std::string text, std::string_view kind = {},
                                  repeated_keys repeats = repeated_keys::refused);
/// The same for a file. Errors do not name it.
boost::json::value read_document(const std::string& path);

/// Runs `read`. An input_error about a field of the `text` of `file` gets the file's name and the line.
void within_file(const std::string& file, const std::string& text, std::string_view kind,
                 const std::function<void()>& read);

/// Block style, with sorted keys.
std::string format_yaml(const boost::json::value& document);

} // namespace usher::model
