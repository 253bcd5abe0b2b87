#include "usher/explain/manifests/lines.hpp"

#include <algorithm>
#include <cstdint>

namespace usher::model {

namespace {

/// Counts in bytes, a run at a time, as many of those fit in a vector.
template <class Test>
std::size_t count_bytes(std::string_view text, Test holds) {
  std::size_t total = 0;
  while (!text.empty()) {
    const auto run = text.substr(0, 240);
    std::uint8_t found = 0;
    for (const char c : run)
      found += holds(static_cast<std::uint8_t>(c)) ? 1 : 0;
    total += found;
    text.remove_prefix(run.size());
  }
  return total;
}

} // namespace

std::size_t count_line_ends(std::string_view text) {
  return count_bytes(text, [](std::uint8_t byte) { return byte == '\n'; });
}

bool has_control_characters(std::string_view text) {
  return count_bytes(text, [](std::uint8_t byte) { return byte < ' '; }) != count_line_ends(text);
}

} // namespace usher::model
