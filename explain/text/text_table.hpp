#pragma once

#include <string>
#include <vector>

/// Text for a terminal. Whatever goes through here is made `printable`.
namespace usher::explain {

inline constexpr std::size_t screen_width = 100;

/// Lines of at most `screen_width`. The first starts with `lead`, and the others are indented as far. What
/// does not fit in `most_lines` is cut.
std::string paragraph(std::string_view lead, std::string_view text, std::size_t most_lines = 3);

/// A line on how many there are beyond `most`. Empty if there are none.
std::string left_out(std::size_t count, std::size_t most, std::string_view noun);

class text_table {
public:
  /// One letter a column: `l` or `r` for how it is aligned.
  explicit text_table(std::string alignments)
    : alignments_(std::move(alignments)), widths_(alignments_.size()) {}

  void add(std::vector<std::string> cells);
  std::string text(std::string_view indent = "") const;

private:
  std::string alignments_;
  std::vector<std::size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

} // namespace usher::explain
