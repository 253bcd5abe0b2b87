#pragma once

#include "usher/plugins/cel/errors.hpp"
#include "usher/plugins/cel/limits.hpp"

#include <optional>
#include <utility>

namespace usher::cel {

/// Keeps two accounts of one evaluation, and throws a limit_error when either runs out. Pay before doing.
///
/// *Cost* is in upstream's units. It bounds little by itself: upstream asks 1 for joining two lists of any
/// length, and nothing for what `replace` makes. So *work* counts the bytes that are made or read.
class meter {
public:
  void charge(std::uint64_t cost) { take(cost_left_, cost, 1); }
  void work(std::uint64_t count, std::uint64_t bytes_each = 1) { take(work_left_, count, bytes_each); }

  /// Runs `attempt`, and returns the error that it throws, if any. That counts as work, since unwinding is
  /// slow and a loop can fail in every round.
  template <class Attempt>
  std::optional<evaluation_error> error_of(Attempt attempt) {
    const auto depth = depth_;
    try {
      attempt();
      return std::nullopt;
    } catch (const evaluation_error& error) {
      work(std::string_view{error.what()}.size());
      work(2 + std::exchange(depth_, depth) - depth, work_of_unwinding_a_step);
      return error;
    }
  }

  /// These bracket each step of the evaluator. An error leaves out the second.
  void enter_step() {
    work(work_of_a_step);
    ++depth_;
  }
  void leave_step() { --depth_; }

private:
  static constexpr std::uint64_t work_of_a_step = 4, work_of_unwinding_a_step = 250;

  static void take(std::uint64_t& left, std::uint64_t count, std::uint64_t each) {
    std::uint64_t amount = 0;
    if (__builtin_mul_overflow(count, each, &amount) || amount > left)
      throw limit_error{"operation cancelled: actual cost limit exceeded"};
    left -= amount;
  }

  std::uint64_t cost_left_ = limits::cost;
  std::uint64_t work_left_ = limits::work;
  std::uint64_t depth_ = 0;
};

} // namespace usher::cel
