#include "usher/cli/commands/output_file.hpp"

#include "usher/model/base/input_error.hpp"

#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <random>
#include <unistd.h>
#include <utility>

namespace usher::cli {

namespace {

std::atomic<const char*> current_draft = nullptr;

void end_without_draft(int number) {
  output_file::discard_draft();
  std::raise(number);  // It has its default action again.
  _exit(128 + number); // The first process of a container ignores that.
}

/// A signal that is ignored, as under nohup, or that a host handles, is left so.
void discard_draft_on_signals() {
  struct sigaction wanted {};
  wanted.sa_handler = end_without_draft;
  wanted.sa_flags = SA_RESETHAND | SA_NODEFER;
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU, SIGXFSZ, SIGABRT})
    if (struct sigaction old{}; sigaction(number, nullptr, &old) == 0 && old.sa_handler == SIG_DFL)
      sigaction(number, &wanted, nullptr);
}

} // namespace

void output_file::discard_draft() {
  if (const char* path = current_draft.load())
    unlink(path);
}

output_file::output_file(std::string path) : path_(std::move(path)) {
  if (path_.empty() || path_ == "-") {
    path_ = "standard output";
    return;
  }
  std::error_code absent;
  const auto old = std::filesystem::symlink_status(path_, absent);
  if (!exists(old) || is_regular_file(old)) {
    // Not the process id: in a container that is the same each time, and SIGKILL leaves a draft behind.
    draft_ = fmt::format("{}.{:08x}.part", path_, std::random_device{}());
    discard_draft_on_signals();
    current_draft = draft_.c_str();
  }
  file_ = std::fopen((draft_.empty() ? path_ : draft_).c_str(), draft_.empty() ? "we" : "wxe");
  if (file_ == nullptr) {
    current_draft = nullptr;
    fail();
  }
  if (is_regular_file(old))
    std::filesystem::permissions(draft_, old.permissions(), absent);
}

output_file::~output_file() {
  if (file_ != stdout)
    std::fclose(file_);
  discard_draft();
  current_draft = nullptr;
}

void output_file::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_) != text.size())
    fail();
}

void output_file::finish() {
  if (std::fflush(file_) != 0 || (!draft_.empty() && std::rename(draft_.c_str(), path_.c_str()) != 0))
    fail();
  current_draft = nullptr;
}

void output_file::fail() const {
  throw model::input_error{
    fmt::format("{} cannot be written: {}", path_, std::generic_category().message(errno))};
}

} // namespace usher::cli
