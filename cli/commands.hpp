#pragma once

#include "usher/cli/options.hpp"
#include "usher/model/logger.hpp"

namespace usher::cli {

/// Exit statuses.
inline constexpr int succeeded = 0;
inline constexpr int fell_short = 1; ///< A pod does not fit, or the scheduler cannot go on.
inline constexpr int bad_input = 2;

// Each of these returns an exit status, or throws an input_error.
int schedule(const options& given, const model::logger& log);
int work(const options& given, const model::logger& log);
int explain(const options& given, const model::logger& log);
int simulate(const options& given, const model::logger& log);
int snapshot(const options& given, const model::logger& log);
int check_config(const options& given, const model::logger& log);
int convert_config(const options& given, const model::logger& log);

} // namespace usher::cli
