#pragma once

#include <cstdint>

namespace usher::plugins {

/// `portable` is whatever the compiler's baseline for the architecture offers.
enum class instruction_set : std::uint8_t { portable, avx2 };

#ifdef __x86_64__

inline instruction_set best_instruction_set() {
  return __builtin_cpu_supports("avx2") ? instruction_set::avx2 : instruction_set::portable;
}

template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] auto run_with_avx2(Loop loop) {
  return loop();
}

/// Compiles `loop` once for each instruction set, and runs one of them. Write it as a plain loop without
/// branches or calls, capture by value, and list its source as `VECTORISED` in CMakeLists.txt.
template <class Loop>
auto vectorised(instruction_set set, Loop loop) {
  return set == instruction_set::avx2 ? run_with_avx2(loop) : loop();
}

#else

inline instruction_set best_instruction_set() {
  return instruction_set::portable;
}

template <class Loop>
auto vectorised(instruction_set /*set*/, Loop loop) {
  return loop();
}

#endif

} // namespace usher::plugins
