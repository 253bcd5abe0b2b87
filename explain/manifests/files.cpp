#include "usher/explain/manifests/files.hpp"

#include "usher/explain/manifests/lines.hpp"
#include "usher/explain/manifests/log_filter.hpp"
#include "usher/explain/manifests/yaml_splitter.hpp"
#include "usher/model/base/text_file.hpp"
#include "usher/model/formats/json_parser.hpp"
#include "usher/model/formats/list_splitter.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/parser.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace usher::model {

namespace fs = std::filesystem;
namespace json = boost::json;

namespace {

constexpr std::string_view blanks = " \t\r\n";

/// The text has to hold more than blanks.
std::string_view trimmed(std::string_view text) {
  return text.substr(0, text.find_last_not_of(blanks) + 1).substr(text.find_first_not_of(blanks));
}

/// Reads JSON objects in a row, and lists item by item.
class json_splitter {
public:
  json_splitter(unpacker& into, const template_source& last_template)
    : into_(into), last_template_(last_template) {}

  /// Returns the bytes from where the file goes on as YAML, with a comment or `---`.
  std::string_view feed(std::string_view bytes) {
    while (!bytes.empty()) {
      if (!list_.started()) {
        const auto skipped = bytes.substr(0, bytes.find_first_not_of(blanks));
        first_line_ += count_line_ends(skipped);
        bytes.remove_prefix(skipped.size());
        if (bytes.starts_with('-') || bytes.starts_with('#') || bytes.starts_with('\xEF'))
          return bytes;
      }
      bytes = split(bytes);
      if (list_.finished())
        end_object();
    }
    return {};
  }

  void finish() const {
    if (!list_.started())
      return;
    const std::string_view item = list_.open_item();
    const auto before_items = has_items_ || item.empty() ? 0 : count_line_ends(list_.envelope());
    throw refusal(line() + before_items + count_line_ends(item.substr(0, item.find_first_not_of(blanks))),
                  "ends in the middle of this object; is it cut short, or is a bracket missing?");
  }

  /// That which the next object starts on.
  std::size_t line() const { return first_line_ + item_lines_ + (has_items_ ? head_lines_ : 0); }

private:
  input_error refusal(std::size_t line, std::string_view problem) const {
    return input_error{fmt::format("{}: line {}: {}", into_.file(), line, problem)};
  }

  std::string_view split(std::string_view bytes) {
    is_item_whole_ = false;
    bool is_in_item = false; // Whose errors have their place already.
    try {
      return list_.feed(
        bytes,
        [&](std::string_view text) {
          is_in_item = true;
          add_item(text);
          is_in_item = false;
        },
        [&](std::string_view rest) {
          is_item_whole_ = true;
          ahead_ = replicas_.find(rest);
          return ahead_ ? ahead_->text.size() : 0;
        });
    } catch (const input_error& error) {
      throw is_in_item ? error : refusal(line(), error.what());
    }
  }

  void add_item(std::string_view text) {
    if (!std::exchange(has_items_, true)) {
      head_lines_ = count_line_ends(list_.envelope());
      json::error_code unfinished;
      json::parser head;
      if (head.write(list_.envelope() + "]}", unfinished); !unfinished)
        into_.begin_list(head.release());
    }
    if (add_replica(text))
      return;
    const auto from = into_.part(std::string{text}, line());
    item_lines_ += count_line_ends(text);
    const auto* item = parse(from).json();
    if (item != nullptr)
      into_.add_item(*item, from);
    if (item != nullptr && last_template_)
      replicas_.learn(into_.kind_of_item(*item), trimmed(text), last_template_);
  }

  bool add_replica(std::string_view text) {
    const auto object = trimmed(text);
    const auto found = std::exchange(is_item_whole_, false) ? ahead_ : replicas_.find(object);
    if (!found || object.size() != found->text.size() || !found->source->add_replica(found->fields))
      return false;
    const auto is_line_end = [](char byte) { return byte == '\n'; };
    item_lines_ += found->line_ends + std::count_if(text.begin(), object.begin(), is_line_end) +
                   std::count_if(object.end(), text.end(), is_line_end);
    return true;
  }

  void end_object() {
    const auto from = into_.part(list_.envelope(), first_line_);
    into_.add(*parse(from).json(), from);
    first_line_ += count_line_ends(list_.envelope()) + std::exchange(item_lines_, 0);
    has_items_ = false;
    list_ = {};
    replicas_ = {};
  }

  field parse(const provenance& part) {
    try {
      return parser_.parse(*part.text);
    } catch (const input_error& error) {
      json::error_code ignored;
      const auto valid =
        json::parser{{}, {.max_depth = max_nesting, .allow_invalid_utf8 = true}}.write(*part.text, ignored);
      throw refusal(part.first_line + count_line_ends(std::string_view{*part.text}.substr(0, valid)),
                    error.what());
    }
  }

  unpacker& into_;
  const template_source& last_template_;
  replica_texts replicas_;
  std::optional<replica_texts::replica> ahead_; ///< The item that the splitter has come to.
  bool is_item_whole_ = false; ///< Whether that has begun in this piece, so that `ahead_` stands.
  json_parser parser_;
  list_splitter list_;
  std::size_t first_line_ = 1; ///< Of the object at the top of the file.
  bool has_items_ = false;
  std::size_t head_lines_ = 0; ///< Before its items.
  std::size_t item_lines_ = 0;
};

struct source_file {
  std::string path;
  bool is_in_folder = false;
};

/// Hidden files are left out, such as those of git, and the second copies in a mounted ConfigMap.
void add_folder(const std::string& folder, std::vector<source_file>& into) {
  std::vector<std::string> found;
  std::error_code error;
  for (fs::recursive_directory_iterator each{folder, error}; !error && each != end(each);
       each.increment(error)) {
    const auto ending = boost::to_lower_copy(each->path().extension().string());
    if (std::error_code gone; each->path().filename().string().starts_with('.'))
      each.disable_recursion_pending();
    else if ((ending == ".json" || ending == ".yaml" || ending == ".yml") && !each->is_directory(gone))
      found.push_back(each->path());
  }
  if (error)
    throw input_error{folder + ": cannot be read: " + error.message()};
  if (found.empty())
    throw input_error{folder + ": holds no .json, .yaml or .yml file"};
  std::ranges::sort(found);
  for (auto& path : found)
    into.push_back({std::move(path), true});
}

/// Returns how many bytes it has read.
std::size_t read_file(const source_file& source, const file_listener& listener, std::size_t done,
                      std::size_t total) {
  const auto name = source.path == "-" ? "standard input" : source.path;
  auto file = within(name, [&] { return text_file{source.path, true}; });
  unpacker values{name, listener.on_document, source.is_in_folder};
  std::optional<json_splitter> as_json;
  std::optional<yaml_splitter> as_yaml;
  looks_like_json(file.peek()) ? void(as_json.emplace(values, listener.last_template))
                               : void(as_yaml.emplace(values, 1, listener.on_caveat));
  log_filter logs;
  std::string piece;
  for (bool is_at_end = false; !is_at_end;) {
    is_at_end = file.peek().empty();
    piece = within(name, [&] {
      auto text = is_at_end ? logs.finish() : logs.feed(file.read(std::move(piece)));
      text_file::check(text);
      return text;
    });
    if (as_yaml && !piece.empty())
      as_yaml->feed(std::exchange(piece, {}));
    else if (const auto rest = as_yaml ? "" : as_json->feed(piece); !rest.empty())
      as_yaml.emplace(values, as_json->line(), listener.on_caveat).feed(std::string{rest});
    listener.on_progress(done + file.bytes_read(), total);
  }
  as_yaml ? as_yaml->finish() : as_json->finish();
  if (values.has_passed_over())
    listener.on_caveat("what has no kind is passed over in a folder; see " + name);
  if (values.count() == 0 && !source.is_in_folder)
    throw input_error{name + ": holds no objects; give it a List, or Nodes and Pods"};
  return file.bytes_read();
}

} // namespace

void read_files(std::span<const std::string> paths, const file_listener& listener) {
  std::vector<source_file> sources;
  std::error_code unknown;
  for (const auto& path : paths)
    fs::is_directory(path, unknown) ? add_folder(path, sources) : sources.push_back({path});
  std::size_t total = 0;
  for (const auto& each : sources) {
    total += fs::file_size(each.path, unknown);
    if (unknown) {
      total = 0;
      break;
    }
  }
  for (std::size_t done = 0; const auto& each : sources)
    done += read_file(each, listener, done, total);
}

} // namespace usher::model
