#pragma once

#include <cstddef>
#include <string_view>

namespace usher::model {

/// Finds the end of a JSON object or array as its bytes arrive, without parsing it. Brackets in strings do
/// not count, and the two kinds are not told apart.
class bracket_matcher {
public:
  /// Call it after the opening bracket, and then feed what follows.
  void open() { depth_ = 1; }
  bool is_open() const { return depth_ > 0; }

  /// Returns how many bytes it took: all, or those up to and including the closing bracket.
  std::size_t feed(std::string_view bytes);

private:
  std::size_t feed_block(const char* block, std::size_t size);

  std::size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false; ///< Of the next byte.
};

} // namespace usher::model
