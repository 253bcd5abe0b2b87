#include "usher/explain/manifests/block_yaml.hpp"

#include "usher/explain/manifests/lines.hpp"
#include "usher/model/formats/json_parser.hpp"
#include "usher/model/formats/yaml_scalar.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/value_stack.hpp>

#include <algorithm>
#include <array>

namespace usher::model {

namespace json = boost::json;

namespace {

constexpr std::size_t longest_key = 1000;
constexpr std::size_t most_keys = 1000; // Each is compared with those before it.

bool may_start_plain(std::string_view text) {
  constexpr std::string_view indicators = "[]{},#&*!|>'\"%@`?:";
  const char first = text.front();
  if (first >= 'a' && first <= 'z')
    return true;
  return first == '-' ? text.size() > 1 && text[1] != ' ' : indicators.find(first) == indicators.npos;
}

std::size_t leading_spaces(std::string_view text) {
  std::size_t count = 0;
  while (count < text.size() && text[count] == ' ')
    ++count;
  return count;
}

/// Where plain text ends: at a colon that ends a key, at a comment, or at the end of the line.
std::size_t end_of_plain(std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at)
    if ((line[at] == ':' && (at + 1 == line.size() || line[at + 1] == ' ')) ||
        (line[at] == '#' && at > 0 && line[at - 1] == ' '))
      return at;
  return line.size();
}

/// Each step returns false to decline. `parent` is the column of the collection that a value is in.
class reader {
public:
  reader(std::string_view text, json::value_stack& values, std::vector<std::string_view>& keys)
    : rest_(text), values_(values), keys_(keys) {}

  bool read() {
    next_line();
    if (column_ == 0 && line_ == "---")
      next_line();
    return column_ >= 0 && (is_at_dash() || key_size() > 0) && node(-1, 0) && column_ < 0 && !saw_marker_;
  }

private:
  /// Goes on to the next line that has content. The column is negative at the end.
  void next_line() {
    for (skipped_lines_ = 0; !rest_.empty(); ++skipped_lines_) {
      const auto indent = leading_spaces(rest_);
      line_ = take_line().substr(indent);
      if (!line_.empty() && line_.front() != '#') {
        saw_marker_ |=
          indent == 0 && (line_.starts_with("...") || (column_ >= 0 && line_.starts_with("---")));
        column_ = static_cast<std::ptrdiff_t>(indent);
        return;
      }
    }
    column_ = -1;
  }

  std::string_view take_line() {
    const auto line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(line.size() + 1);
    return line;
  }

  /// Passes over these bytes and the spaces after them. Returns whether the line has more content.
  bool advance(std::size_t bytes) {
    bytes += leading_spaces(line_.substr(bytes));
    line_.remove_prefix(bytes);
    column_ += static_cast<std::ptrdiff_t>(bytes);
    return !line_.empty() && line_.front() != '#';
  }

  bool is_at_dash() const { return line_ == "-" || line_.starts_with("- "); }

  /// The size of the key that starts the line, with any quotes. 0 if there is none that is simple.
  std::size_t key_size() const {
    std::size_t size = 0;
    if (line_.front() == '"' || line_.front() == '\'') {
      size = line_.find(line_.front(), 1) + 1;
      if (size == 0 || line_.substr(0, size).find('\\') != line_.npos ||
          end_of_plain(line_.substr(size)) != 0)
        return 0;
    } else if (may_start_plain(line_)) {
      size = end_of_plain(line_);
    }
    return size > 0 && size < std::min(longest_key, line_.size()) && line_[size] == ':' &&
               line_[size - 1] != ' '
             ? size
             : 0;
  }

  bool node(std::ptrdiff_t parent, std::size_t depth) {
    if (depth >= max_nesting)
      return false;
    return is_at_dash() ? sequence(depth) : key_size() > 0 ? mapping(depth) : scalar(parent);
  }

  /// For a value that is not on the line of its key or dash.
  bool value_below(std::ptrdiff_t parent, bool is_of_key, std::size_t depth) {
    next_line();
    if (column_ > parent || (is_of_key && column_ == parent && is_at_dash()))
      return node(parent, depth + 1);
    values_.push_null();
    return true;
  }

  bool sequence(std::size_t depth) {
    const auto own = column_;
    std::size_t count = 0;
    for (; column_ == own && is_at_dash(); ++count)
      if (!(advance(1) ? node(own, depth + 1) : value_below(own, false, depth)))
        return false;
    values_.push_array(count);
    return column_ <= own;
  }

  bool mapping(std::size_t depth) {
    const auto own = column_;
    const auto first = keys_.size();
    while (column_ == own) {
      const auto size = key_size();
      auto key = line_.substr(0, size);
      if (size == 0)
        return false;
      if (key.front() == '"' || key.front() == '\'')
        key = key.substr(1, size - 2);
      else if (typed_scalar(key))
        return false;
      if (key == "<<" || keys_.size() - first == most_keys ||
          std::find(keys_.begin() + static_cast<std::ptrdiff_t>(first), keys_.end(), key) != keys_.end())
        return false;
      values_.push_key(keys_.emplace_back(key));
      if (!(advance(size + 1) ? scalar(own) : value_below(own, true, depth)))
        return false;
    }
    values_.push_object(keys_.size() - first);
    keys_.resize(first);
    return column_ < own;
  }

  bool scalar(std::ptrdiff_t parent) {
    if (may_start_plain(line_))
      return plain(parent);
    if (line_.front() == '"' || line_.front() == '\'')
      return in_quotes(parent);
    if (line_ == "|" || line_ == "|-")
      return literal(parent);
    if (line_ != "{}" && line_ != "[]")
      return false;
    line_ == "{}" ? values_.push_object(0) : values_.push_array(0);
    next_line();
    return true;
  }

  bool plain(std::ptrdiff_t parent) {
    std::string_view text;
    for (bool is_first = true; is_first || column_ > parent; is_first = false) {
      const auto size = end_of_plain(line_);
      const bool has_more = size < line_.size();
      if ((has_more && line_[size] == ':') || (!is_first && skipped_lines_ > 0))
        return false;
      auto part = line_.substr(0, size);
      part = part.substr(0, part.find_last_not_of(' ') + 1);
      text = is_first ? part : (folded_ = std::string{text} + ' ').append(part);
      next_line();
      if (has_more && column_ > parent)
        return false;
    }
    if (auto typed = typed_scalar(text))
      return push(as_json_value(std::move(*typed)));
    values_.push_string(text);
    return true;
  }

  bool push(const std::optional<json::value>& typed) {
    if (!typed || typed->is_uint64())
      return false;
    if (typed->is_null())
      values_.push_null();
    else if (typed->is_bool())
      values_.push_bool(typed->get_bool());
    else
      typed->is_int64() ? values_.push_int64(typed->get_int64()) : values_.push_double(typed->get_double());
    return true;
  }

  bool in_quotes(std::ptrdiff_t parent) {
    const char quote = line_.front();
    line_.remove_prefix(1);
    folded_.clear();
    std::size_t kept = 0; // Spaces beyond this are dropped at the end of a line.
    for (;;) {
      if (line_.empty() || (quote == '"' && line_ == "\\")) {
        if (line_.empty()) {
          folded_.resize(kept);
          folded_ += ' ';
        }
        kept = folded_.size();
        const auto indent = leading_spaces(rest_);
        if (rest_.empty() || std::cmp_less_equal(indent, parent) || rest_[indent] == '\n')
          return false;
        line_ = take_line().substr(indent);
        continue;
      }
      char next = line_.front();
      const bool is_escape = quote == '"' ? next == '\\' : line_.starts_with("''");
      if (next == quote && !is_escape)
        break;
      if (is_escape) {
        const auto which = std::string_view{"nrt\"\\ '"}.find(line_[1]);
        if (which == line_.npos || (quote == '"' && line_[1] == '\''))
          return false;
        next = "\n\r\t\"\\ '"[which];
      }
      folded_ += next;
      kept = next != ' ' || is_escape ? folded_.size() : kept;
      line_.remove_prefix(is_escape ? 2 : 1);
    }
    if (line_.substr(1).starts_with('#') || advance(1))
      return false;
    values_.push_string(folded_);
    next_line();
    return true;
  }

  bool literal(std::ptrdiff_t parent) {
    const bool keeps_line_end = line_ == "|";
    const auto indent = leading_spaces(rest_);
    if (rest_.empty() || std::cmp_less_equal(indent, parent) || rest_[indent] == '\n')
      return false;
    folded_.clear();
    while (!rest_.empty()) {
      const auto spaces = leading_spaces(rest_);
      if (rest_[spaces] == '\n' && spaces > 0)
        return false;
      if (spaces < indent && rest_.front() != '\n')
        break;
      const auto line = take_line();
      folded_.append(line.substr(std::min(indent, line.size()))) += '\n';
    }
    folded_.resize(folded_.find_last_not_of('\n') + (keeps_line_end ? 2 : 1));
    values_.push_string(folded_);
    next_line();
    return true;
  }

  std::string_view rest_; ///< After the current line. It is empty, or ends with a line feed.
  std::string_view line_; ///< What is left of the current line.
  std::ptrdiff_t column_ = -1;
  std::size_t skipped_lines_ = 0;
  bool saw_marker_ = false; ///< Of another document.
  std::string folded_;
  json::value_stack& values_;
  std::vector<std::string_view>& keys_; ///< Of the mappings that are open.
};

} // namespace

struct block_yaml_parser::workspace {
  std::array<unsigned char, 128 << 10> buffer;
  std::optional<json::monotonic_resource> memory;
  json::value_stack values;
  std::vector<std::string_view> keys;
  std::optional<json::value> document;
};

block_yaml_parser::block_yaml_parser() : workspace_(std::make_unique_for_overwrite<workspace>()) {}

block_yaml_parser::~block_yaml_parser() = default;

const json::value* block_yaml_parser::parse(std::string_view text) {
  auto& [buffer, memory, values, keys, document] = *workspace_;
  document.reset();
  values.reset();
  // A new one, since release() keeps the size of the next block, which doubles with each large document.
  values.reset(&memory.emplace(buffer.data(), buffer.size()));
  keys.clear();
  if (!text.ends_with('\n') || !has_only_ordinary_characters(text) || !reader{text, values, keys}.read())
    return nullptr;
  return &document.emplace(values.release());
}

} // namespace usher::model
