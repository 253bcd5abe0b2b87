#include "usher/cli/output_file.hpp"

#include "usher/model/input_error.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <unistd.h>
#include <utility>

namespace usher::cli {

output_file::output_file(std::string path) : path_(std::move(path)) {
  if (path_.empty() || path_ == "-") {
    path_ = "standard output";
    return;
  }
  std::error_code absent;
  const auto old = std::filesystem::symlink_status(path_, absent);
  if (!exists(old) || is_regular_file(old))
    draft_ = fmt::format("{}.{}.part", path_, getpid());
  file_ = std::fopen((draft_.empty() ? path_ : draft_).c_str(), draft_.empty() ? "we" : "wxe");
  if (file_ == nullptr)
    fail();
  if (is_regular_file(old))
    std::filesystem::permissions(draft_, old.permissions(), absent);
}

output_file::~output_file() {
  if (file_ != stdout)
    std::fclose(file_);
  if (!draft_.empty())
    std::remove(draft_.c_str());
}

void output_file::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_) != text.size())
    fail();
}

void output_file::finish() {
  if (std::fflush(file_) != 0 || (!draft_.empty() && std::rename(draft_.c_str(), path_.c_str()) != 0))
    fail();
  draft_.clear();
}

void output_file::fail() const {
  throw model::input_error{
    fmt::format("{} cannot be written: {}", path_, std::generic_category().message(errno))};
}

} // namespace usher::cli
