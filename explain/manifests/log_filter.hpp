#pragma once

#include <string>

namespace usher::model {

/// Takes out the containers' logs that `kubectl cluster-info dump` puts between its lists, as the bytes
/// arrive. It leaves their line ends, so that an error still names the right line.
class log_filter {
public:
  /// It may hold back the end of a piece until the next.
  std::string feed(std::string piece);
  /// What it has held back. Throws an input_error if the file ends within a log.
  std::string finish();

private:
  std::string held_;
  std::string end_mark_; ///< Empty outside a log.
  bool is_at_line_start_ = true;
};

} // namespace usher::model
