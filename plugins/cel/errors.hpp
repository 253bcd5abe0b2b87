#pragma once

#include <stdexcept>
#include <string>

/// None of these leaves the library.
namespace usher::cel {

/// The text is not an expression that usher can run.
struct source_error : std::runtime_error {
  source_error(std::size_t place, const std::string& problem) : runtime_error(problem), offset(place) {}

  std::size_t offset; ///< In bytes, from the start of the text.
};

/// CEL's error value. `&&`, `||`, `all` and `exists` absorb it if another operand decides the result.
struct evaluation_error : std::runtime_error {
  using runtime_error::runtime_error;
};

/// The evaluation has asked for too much. Nothing absorbs this.
struct limit_error : std::runtime_error {
  using runtime_error::runtime_error;
};

[[noreturn]] inline void no_such_overload() {
  throw evaluation_error{"no such overload"};
}

} // namespace usher::cel
