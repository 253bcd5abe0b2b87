#pragma once

#include "usher/cli/flags/exit_status.hpp"
#include "usher/cli/flags/options.hpp"
#include "usher/model/base/logger.hpp"

namespace usher::cli {

// Each of these returns an exit status, or throws an input_error.
int schedule(const options& given, const model::logger& log);
int work(const options& given, const model::logger& log);
int explain(const options& given, const model::logger& log);
int simulate(const options& given, const model::logger& log);
int rebalance(const options& given, const model::logger& log);
int snapshot(const options& given, const model::logger& log);
int check_config(const options& given, const model::logger& log);
int convert_config(const options& given, const model::logger& log);

} // namespace usher::cli
