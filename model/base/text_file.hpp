#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace usher::model {

/// For a configuration, a kubeconfig, a certificate or a token.
inline constexpr std::size_t max_small_file_bytes = 4 << 20;

/// Reads a file as UTF-8 with no byte order mark. As for kubectl, it may be UTF-16 if it starts with that
/// encoding's mark. The path `-` is standard input. Failures are input_errors that do not name the file.
class text_file {
public:
  /// A NUL byte is an error, unless the reader `checks_pieces` itself.
  explicit text_file(const std::string& path, bool checks_pieces = false);

  static void check(std::string_view piece);

  /// The piece that `read` will return. Empty at the end.
  std::string_view peek() const { return next_; }
  /// It uses the memory of `spare` again.
  std::string read(std::string spare = {});
  std::string read_all(std::size_t limit);
  std::size_t bytes_read() const { return bytes_read_; }

private:
  std::string read_bytes(std::string bytes = {});
  std::string as_text(std::string bytes);
  std::string from_utf16(std::string bytes);

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  bool checks_;
  std::string next_;
  std::size_t bytes_read_ = 0;
  std::unique_ptr<void, int (*)(void*)> utf16_; ///< An iconv_t, or null if the file is not UTF-16.
  std::string unfinished_character_;            ///< The bytes of UTF-16 at which the last piece was cut.
};

/// Whether the text starts as a JSON object does, rather than as YAML.
bool looks_like_json(std::string_view text);

} // namespace usher::model
