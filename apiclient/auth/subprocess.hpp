#pragma once

#include "usher/model/base/time.hpp"

#include <stop_token>
#include <vector>

namespace usher::apiclient {

struct command {
  std::vector<std::string> arguments; ///< The first is the program, looked up on PATH if it has no slash.
  std::vector<std::string> environment;
  /// Whether it shares our standard input and terminal. If not, it leads a session, which is killed with it.
  bool is_interactive = false;
  model::duration time_limit = std::chrono::minutes{1};
  std::string remedy_if_missing = "install it, or correct its name";
};

inline constexpr std::size_t max_command_output = 1 << 20;

/// Runs a program without a shell, blocks until it ends, and returns its standard output. It starts with no
/// signal blocked or ignored, and shares our standard error but no other open file.
///
/// Throws an input_error, without the output, if it fails, passes a limit or is stopped. It is always reaped.
std::string run_command(command what, const std::stop_token& stop);

} // namespace usher::apiclient
