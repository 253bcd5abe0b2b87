#pragma once

#include <cstdio>
#include <string>

namespace usher::cli {

/// A file that appears whole or not at all, so that a failure leaves the old one. An empty path or `-` is
/// standard output. Failures are input_errors.
class output_file {
public:
  explicit output_file(std::string path);
  output_file(const output_file&) = delete;
  output_file& operator=(const output_file&) = delete;
  ~output_file();

  void write(std::string_view text);
  void finish();

private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string draft_; ///< Empty if it is written in place, as a pipe or a link is.
  std::FILE* file_ = stdout;
};

} // namespace usher::cli
