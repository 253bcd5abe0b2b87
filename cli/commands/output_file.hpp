#pragma once

#include <cstdio>
#include <string>

namespace usher::cli {

/// A file that appears whole or not at all, so that a failure leaves the old one. An empty path or `-` is
/// standard output. Failures are input_errors. Until it is finished it is a draft beside the path, which a
/// signal that ends the process removes. Only one may be open at a time.
class output_file {
public:
  explicit output_file(std::string path);
  output_file(const output_file&) = delete;
  output_file& operator=(const output_file&) = delete;
  ~output_file();

  void write(std::string_view text);
  void finish();

  /// For a process that ends without running destructors. Safe in a signal handler.
  static void discard_draft();

private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string draft_; ///< Empty if it is written in place, as a pipe or a link is.
  std::FILE* file_ = stdout;
};

} // namespace usher::cli
