#pragma once

#include "usher/plugins/cel/meter.hpp"

#include <memory>
#include <optional>
#include <string_view>

namespace re2 {
class RE2;
}

namespace usher::cel {

/// A compiled regular expression, in the syntax that RE2 and Go share. Threads may share it.
class pattern {
public:
  /// Throws an evaluation_error if the source is not valid.
  pattern(meter& account, std::string_view source);

  /// The leftmost match that starts at `from` or later, as a part of `text`.
  std::optional<std::string_view> find(meter& account, std::string_view text, std::size_t from = 0) const;

  std::string_view source() const;

private:
  std::shared_ptr<const re2::RE2> compiled_;
};

/// Whether Unicode has the character as a letter, mark, number, punctuation or symbol.
bool is_printable(std::string_view character);

} // namespace usher::cel
