#include "usher/model/formats/bracket_matcher.hpp"

#include "usher/test/support/dice.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::bracket_matcher_suite {
namespace {

std::string random_string(dice& roll) {
  std::string text = "\"";
  for (int left = roll.below(roll.one_in(8) ? 150 : 8); left > 0; --left)
    text += roll.one_of({"a", "é", "{", "}", "[", "]", ",", "\\\"", "\\\\", "\\\\", "\\n"});
  return text + '"';
}

std::string random_nest(dice& roll, int levels) {
  const bool is_object = roll.one_in(2);
  std::string text = is_object ? "{" : "[";
  for (int left = roll.below(5); left > 0; --left) {
    text += is_object ? random_string(roll) + ':' : "";
    text += levels > 0 && !roll.one_in(3) ? random_nest(roll, levels - 1) : random_string(roll);
    text += left > 1 ? "," : "";
  }
  return text + (is_object ? '}' : ']');
}

} // namespace

TEST(the closing bracket is found however the bytes arrive) {
  for (std::uint32_t seed = 1; seed <= seeds(200); ++seed) {
    const story told{fmt::format("seed {}", seed)};
    dice roll{seed};
    model::bracket_matcher matcher;
    for (const int longest_piece : {1, 10, 200, 100'000}) {
      const auto nest = random_nest(roll, 5);
      const auto text = nest + ',' + random_nest(roll, 2);
      std::size_t at = 1;
      for (matcher.open(); matcher.is_open() && at < text.size();)
        at += matcher.feed(std::string_view{text}.substr(at, roll.below(longest_piece + 1)));
      CHECK_EQUAL(at, nest.size());
    }
  }
}

TEST(a closed matcher takes nothing) {
  CHECK_EQUAL(model::bracket_matcher{}.feed("[1]"), 0U);
}

} // namespace usher::test::bracket_matcher_suite
