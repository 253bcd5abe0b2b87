#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace usher::model {

using duration = std::chrono::nanoseconds;
/// For delays and deadlines.
using instant = std::chrono::steady_clock::time_point;
/// For what is written into API objects.
using timestamp = std::chrono::system_clock::time_point;

/// For a class that times its own work.
using clock = std::function<instant()>;

/// Go's spelling, as in flags and configuration: `15s`, `1m30s`, `1.5h`.
std::optional<duration> parse_duration(std::string_view text);
std::string format_duration(duration span);

/// Seconds since 1970, from RFC 3339: `2026-01-02T03:04:05Z`, also with a fraction or an offset.
std::optional<std::int64_t> parse_time(std::string_view text);
/// `2026-01-02T03:04:05Z`
std::string format_time(timestamp when);
/// `2026-01-02T03:04:05.000000Z`
std::string format_micro_time(timestamp when);

/// `first`, doubled for each failure after the first one, up to `longest`.
duration back_off(duration first, duration longest, unsigned failures);

} // namespace usher::model
