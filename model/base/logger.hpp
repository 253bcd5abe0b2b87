#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>

namespace usher::model {

enum class severity : std::uint8_t { info, warning, error };

/// Where a component's log lines go. A default-made one drops them.
class logger {
public:
  /// Called from any thread. `verbosity` is the `-v` level that the line belongs to.
  using sink = std::function<void(severity, int verbosity, std::string_view)>;

  logger() = default;
  logger(sink output, int verbosity) : sink_(std::move(output)), verbosity_(verbosity) {}

  int verbosity() const { return verbosity_; }

  template <class... Args>
  void info(int verbosity, fmt::format_string<Args...> format, Args&&... args) const {
    write(severity::info, verbosity, format, fmt::make_format_args(args...));
  }

  template <class... Args>
  void warning(fmt::format_string<Args...> format, Args&&... args) const {
    write(severity::warning, 0, format, fmt::make_format_args(args...));
  }

  template <class... Args>
  void error(fmt::format_string<Args...> format, Args&&... args) const {
    write(severity::error, 0, format, fmt::make_format_args(args...));
  }

private:
  void write(severity level, int verbosity, fmt::string_view format, fmt::format_args args) const {
    if (sink_ && verbosity <= verbosity_)
      sink_(level, verbosity, fmt::vformat(format, args));
  }

  sink sink_;
  int verbosity_ = 0;
};

} // namespace usher::model
