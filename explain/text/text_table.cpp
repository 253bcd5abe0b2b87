#include "usher/explain/text/text_table.hpp"

#include "usher/model/base/printable.hpp"
#include "usher/model/words.hpp"

#include <algorithm>

namespace usher::explain {

std::string paragraph(std::string_view lead, std::string_view text, std::size_t most_lines) {
  const auto safe = model::printable(text);
  const auto room = screen_width - std::min(lead.size(), screen_width / 2);
  std::string_view rest = safe;
  auto result = model::printable(lead);
  for (std::size_t line = 1; rest.size() > room; ++line) {
    const bool is_last = line == most_lines;
    const auto fitting = is_last ? room - 4 : room;
    auto size = rest.rfind(' ', fitting);
    if (size == rest.npos || size < room / 3)
      for (size = fitting; (rest[size] & 0xC0) == 0x80;) // Not within a character.
        --size;
    result += rest.substr(0, size);
    if (is_last)
      return result + " ...\n";
    result.append("\n").append(screen_width - room, ' ');
    rest.remove_prefix(size + (rest[size] == ' ' ? 1 : 0));
  }
  return result.append(rest) + '\n';
}

std::string left_out(std::size_t count, std::size_t most, std::string_view noun) {
  return count > most ? "... and " + model::counted(count - most, noun) + "; see -o wide\n" : "";
}

void text_table::add(std::vector<std::string> cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i] = model::printable(cells[i]);
    if (i + 1 < cells.size() || alignments_.at(i) == 'r') // The last may run on.
      widths_.at(i) = std::max(widths_.at(i), cells[i].size());
  }
  rows_.push_back(std::move(cells));
}

std::string text_table::text(std::string_view indent) const {
  std::string result;
  for (const auto& row : rows_) {
    result += indent;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths_[i] - std::min(widths_[i], row[i].size()), ' ');
      result += (i > 0 ? "  " : "") + (alignments_[i] == 'r' ? padding + row[i] : row[i] + padding);
    }
    result.resize(result.find_last_not_of(' ') + 1);
    result += '\n';
  }
  return result;
}

} // namespace usher::explain
