#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string>

namespace usher::test {

/// How many seeds a test tries: `usual`, unless $SEEDS says otherwise.
inline std::uint32_t seeds(std::uint32_t usual) {
  const char* wanted = std::getenv("SEEDS");
  return wanted != nullptr ? std::stoul(wanted) : usual;
}

/// Where the simulation starts, so that $FIRST_SEED can replay one.
inline std::uint32_t first_seed() {
  const char* wanted = std::getenv("FIRST_SEED");
  return wanted != nullptr ? std::stoul(wanted) : 1;
}

/// Random choices that a seed repeats on every platform.
class dice {
public:
  explicit dice(std::uint32_t seed) : engine_(seed) {}

  int below(std::size_t limit) { return static_cast<int>(engine_() % limit); }
  bool one_in(std::size_t times) { return below(times) == 0; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  template <class Range>
  auto& element_of(Range& choices) {
    return *std::next(choices.begin(), below(choices.size()));
  }

private:
  std::mt19937 engine_;
};

} // namespace usher::test
