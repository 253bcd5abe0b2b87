#include "usher/cli/commands/progress_bar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unistd.h>
#include <utility>

namespace usher::cli {

progress_bar::progress_bar()
  : is_on_terminal_(isatty(STDERR_FILENO) != 0), due_at_(std::chrono::steady_clock::now() + 2 * interval) {}

void progress_bar::show(std::string_view label, std::size_t done, std::size_t total, std::string_view unit) {
  if (!is_on_terminal_ || std::chrono::steady_clock::now() < due_at_)
    return;
  constexpr std::size_t width = 30;
  due_at_ = std::chrono::steady_clock::now() + interval / 2;
  is_drawn_ = true;
  done = total > 0 ? std::min(done, total) : done;
  const auto line = total == 0
                      ? fmt::format("\r{} {} {}\x1b[K", label, done, unit)
                      : fmt::format("\r{} [{:<{}}] {} of {} {}\x1b[K", label,
                                    std::string(done * width / total, '#'), width, done, total, unit);
  std::fputs(line.c_str(), stderr);
}

void progress_bar::wipe() {
  if (std::exchange(is_drawn_, false))
    std::fputs("\r\x1b[K", stderr);
}

} // namespace usher::cli
