#include "usher/explain/manifests/yaml_splitter.hpp"

#include "usher/model/formats/list_splitter.hpp"

#include <fmt/core.h>

namespace usher::model {

namespace {

/// Whether the line is this, and then ends or goes on after a blank.
bool starts_with_word(std::string_view line, std::string_view word) {
  return line.starts_with(word) &&
         (line[word.size()] == ' ' || line[word.size()] == '\n' || line[word.size()] == '\t');
}

} // namespace

yaml_splitter::yaml_splitter(unpacker& into, std::size_t first_line,
                             const std::function<void(std::string)>& on_caveat)
  : into_(into),
    full_([on_caveat, file = into.file()](const std::string& text) { on_caveat(file + ": " + text); }),
    line_(first_line), first_line_(first_line) {}

void yaml_splitter::feed(std::string bytes) {
  if (follows_return_ || bytes.find('\r') != bytes.npos) {
    std::size_t size = 0;
    for (const char c : bytes)
      if (const bool is_second_half = std::exchange(follows_return_, c == '\r') && c == '\n'; !is_second_half)
        bytes[size++] = c == '\r' ? '\n' : c;
    bytes.resize(size);
  }
  std::string_view rest = bytes;
  for (auto end = rest.find('\n'); end != rest.npos; end = rest.find('\n'), ++line_) {
    add_line(carried_.empty() ? rest.substr(0, end + 1) : carried_.append(rest, 0, end + 1));
    carried_.clear();
    rest.remove_prefix(end + 1);
  }
  carried_ += rest;
  check_size(carried_.size());
}

void yaml_splitter::finish() {
  if (!carried_.empty())
    feed("\n");
  end_document();
}

void yaml_splitter::add_line(std::string_view line) {
  if (line.starts_with("\xEF\xBB\xBF")) // Files have been joined.
    line.remove_prefix(3);
  std::size_t indent = 0;
  while (line[indent] == ' ')
    ++indent;
  if (indent == 0 && (starts_with_word(line, "---") || starts_with_word(line, "..."))) {
    end_document();
    if (line.front() == '.')
      line = "\n";
  }
  if (phase_ == phase::before_items || phase_ == phase::items) {
    add_among_items(line, indent);
  } else {
    if (phase_ == phase::head && line == "items:\n" && document_.find('&') == document_.npos)
      phase_ = phase::before_items;
    document_ += line.starts_with("%YAML ") ? "\n" : line;
  }
  check_size(0);
}

void yaml_splitter::add_among_items(std::string_view line, std::size_t indent) {
  const auto content = line.substr(indent);
  const bool has_content = content.front() != '\n' && content.front() != '#';
  if (has_content && phase_ == phase::before_items) {
    phase_ = starts_with_word(content, "-") ? phase::items : phase::rest;
    item_indent_ = indent;
    cut_at_ = document_.size();
    if (const auto* head = quick_.parse(document_))
      into_.begin_list(*head);
  }
  if (has_content && phase_ == phase::items && indent <= item_indent_) {
    end_item();
    item_line_ = line_;
    if (indent < item_indent_ || !starts_with_word(content, "-"))
      phase_ = phase::rest;
  }
  (phase_ == phase::items ? item_ : document_) += line;
}

void yaml_splitter::end_item() {
  if (item_.empty())
    return;
  const auto from = into_.part(item_, item_line_, "[0]");
  item_.clear();
  const auto* list = quick_.parse(*from.text);
  std::vector<boost::json::value> parsed;
  if (list == nullptr) {
    try {
      parsed = full_.parse(*from.text, item_line_);
    } catch (const input_error&) { // It may make sense with what follows. If not, the error comes again.
      parsed.clear();
    }
    if (parsed.size() != 1 || full_.has_seen_anchor()) {
      document_ += *from.text;
      phase_ = phase::rest;
      return;
    }
    list = &parsed.front();
  }
  cut_lines_ += line_ - item_line_;
  for (const auto& item : list->as_array())
    into_.add_item(item, from);
}

void yaml_splitter::end_document() {
  end_item();
  if (const auto* whole = quick_.parse(document_)) {
    into_.add(*whole, into_.part(std::move(document_), first_line_));
  } else if (!document_.empty()) {
    document_.insert(cut_at_, cut_lines_, '\n');
    const auto from = into_.part(std::move(document_), first_line_);
    for (const auto& each : within(into_.file(), [&] { return full_.parse(*from.text, first_line_); }))
      into_.add(each, from);
  }
  document_.clear();
  phase_ = phase::head;
  first_line_ = line_;
  cut_lines_ = cut_at_ = 0;
  is_known_list_ = false;
}

void yaml_splitter::check_size(std::size_t more) {
  const auto refuse = [&](std::size_t line, std::string_view problem) {
    throw input_error{fmt::format("{}: line {}: {}", into_.file(), line, problem)};
  };
  const auto size = document_.size() + more;
  if (size > max_object_bytes && !is_known_list_) {
    const auto& start = document_.size() > carried_.size() ? document_ : carried_;
    is_known_list_ = start.find("items") != start.npos || start.starts_with('[') || start.starts_with("- ");
  }
  if (phase_ == phase::items ? item_.size() + more > max_object_bytes
                             : size > max_object_bytes && !is_known_list_)
    refuse(phase_ == phase::items ? item_line_ : first_line_, "an object is larger than the limit of 32 MiB");
  if (size > max_whole_bytes)
    refuse(first_line_, "a list with anchors or in flow style is larger than the limit of 256 MiB; save it "
                        "as kubectl does, or as JSON");
}

} // namespace usher::model
