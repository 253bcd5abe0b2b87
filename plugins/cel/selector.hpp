#pragma once

#include "usher/plugins/cel/device_facts.hpp"

#include <memory>
#include <string_view>

/// The Common Expression Language, as far as device selectors use it. See docs/selectors.md.
namespace usher::cel {

struct answer {
  bool matches = false;
  std::string error; ///< Empty unless evaluation failed. Upstream's words, such as `no such key: model`.
};

/// A compiled expression over `device`. It is immutable and cheap to copy, and threads may share it.
class selector {
public:
  /// Never throws on bad text.
  selector(std::string_view expression, dialect spoken);

  /// Empty if it compiled. Otherwise a line, a column and what is wrong there.
  const std::string& compile_error() const;

  /// Time and memory are bounded. A selector that did not compile answers with its compile error.
  answer evaluate(const device_facts& device) const;

private:
  struct program;
  std::shared_ptr<const program> program_;
};

} // namespace usher::cel
