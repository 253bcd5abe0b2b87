#pragma once

#include <string>

namespace usher::model {

/// A small file that may be rewritten, replaced, or swapped behind a link as Kubernetes does with a
/// ConfigMap or a Secret. It goes by the content, since times and inodes miss some of those.
class followed_file {
public:
  /// Reads it. Throws an input_error that names the file.
  explicit followed_file(std::string path);

  const std::string& path() const { return path_; }
  const std::string& text() const { return text_; }
  /// Reads it again, and says whether the text has changed. If it throws, the text stays as it was.
  bool refresh();

private:
  std::string path_;
  std::string text_;
};

} // namespace usher::model
