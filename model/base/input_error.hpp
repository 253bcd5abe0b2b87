#pragma once

#include <stdexcept>
#include <string>

namespace usher::model {

/// Bad input. The text says where, what was found and, if there is one, the remedy:
///
///     sched.yaml: profiles[1].percentageOfNodesToScore: 150 is out of range; use 0 to 100
class input_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Runs `read`, and puts `place` in front of an input_error that it throws.
template <class Reader>
decltype(auto) within(const std::string& place, Reader read) {
  try {
    return read();
  } catch (const input_error& error) {
    throw input_error{place + ": " + error.what()};
  }
}

} // namespace usher::model
