#pragma once

/// The exit statuses of the program.
namespace usher::cli {

inline constexpr int succeeded = 0;
inline constexpr int fell_short = 1; ///< A pod does not fit, or the scheduler cannot go on.
inline constexpr int bad_input = 2;

} // namespace usher::cli
