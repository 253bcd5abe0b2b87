#include "usher/explain/manifests/log_filter.hpp"

#include "usher/explain/manifests/lines.hpp"
#include "usher/model/formats/field.hpp"

#include <utility>

namespace usher::model {

namespace {

constexpr std::string_view start_mark = "==== START logs for ";
constexpr std::size_t longest_mark = 1024;

/// Where a line begins that starts a log, or that may once the rest of it is here.
std::size_t find_start(std::string_view text, bool is_at_line_start) {
  for (auto at = text.find('='); at != text.npos; at = text.find('=', at + 1))
    if ((at == 0 ? is_at_line_start : text[at - 1] == '\n') &&
        start_mark.starts_with(text.substr(at, start_mark.size())))
      return at;
  return text.npos;
}

} // namespace

std::string log_filter::feed(std::string piece) {
  piece.insert(0, std::exchange(held_, {}));
  std::string kept;
  std::string_view rest = piece;
  while (!rest.empty()) {
    if (!end_mark_.empty()) {
      // A log need not end its last line.
      const auto end = rest.find(end_mark_);
      const auto log =
        rest.substr(0, end != rest.npos ? end : rest.size() - std::min(rest.size(), end_mark_.size()));
      kept.append(count_line_ends(log), '\n');
      rest.remove_prefix(log.size());
      if (end == rest.npos)
        break;
      rest.remove_prefix(std::exchange(end_mark_, {}).size());
      continue;
    }
    const auto start = find_start(rest, is_at_line_start_);
    if (start == rest.npos) {
      is_at_line_start_ = rest.ends_with('\n');
      return std::move(rest.size() == piece.size() ? piece : kept.append(rest));
    }
    kept += rest.substr(0, start);
    rest.remove_prefix(start);
    const auto line = rest.substr(0, rest.find_first_of("\r\n"));
    is_at_line_start_ = line.size() == rest.size() && line.size() < longest_mark;
    if (is_at_line_start_)
      break;
    end_mark_ = "==== END logs for " + std::string{line.substr(start_mark.size(), longest_mark)};
    rest.remove_prefix(line.size());
  }
  held_ = rest;
  return kept;
}

std::string log_filter::finish() {
  if (!end_mark_.empty())
    throw input_error{"ends before " + model::quoted(end_mark_) + "; is it cut short?"};
  return std::exchange(held_, {});
}

} // namespace usher::model
