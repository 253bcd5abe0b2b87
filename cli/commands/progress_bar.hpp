#pragma once

#include "usher/model/base/time.hpp"

#include <string>

namespace usher::cli {

/// One line on standard error, if that is a terminal and the work takes long. It is wiped at the end.
class progress_bar {
public:
  static constexpr model::duration interval = std::chrono::milliseconds{200};

  progress_bar();
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  ~progress_bar() { wipe(); }

  bool is_seen() const { return is_on_terminal_; }
  /// With a total of 0 it shows only the count. It is cheap to call often.
  void show(std::string_view label, std::size_t done, std::size_t total, std::string_view unit);
  void wipe();

private:
  bool is_on_terminal_;
  bool is_drawn_ = false;
  model::instant due_at_;
};

} // namespace usher::cli
