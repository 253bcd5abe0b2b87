#include "usher/model/base/text_file.hpp"

#include "usher/model/base/input_error.hpp"

#include <boost/locale/encoding_utf.hpp>
#include <fmt/core.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace usher::model {
namespace {

constexpr std::size_t piece_size = 256 << 10;

[[noreturn]] void fail_to_read() {
  throw input_error{"cannot be read: " + std::generic_category().message(errno)};
}

} // namespace

text_file::text_file(const std::string& path)
  : file_(std::fopen(path == "-" ? "/dev/stdin" : path.c_str(), "rbe"), &std::fclose) {
  if (!file_)
    fail_to_read();
  next_ = read_bytes();
  // Without a byte order mark, UTF-16 shows by the zero in each of its first two characters.
  const auto has_zeros_at = [&](std::size_t at) {
    return next_.size() >= 4 && next_[at] == 0 && next_[at + 2] == 0 && next_[1 - at] != 0;
  };
  if (next_.starts_with("\xFF\xFE") || has_zeros_at(1))
    high_byte_ = 1;
  else if (next_.starts_with("\xFE\xFF") || has_zeros_at(0))
    high_byte_ = 0;
  next_ = as_utf8(std::move(next_));
  if (next_.starts_with("\xEF\xBB\xBF"))
    next_.erase(0, 3);
}

std::string text_file::read() {
  return std::exchange(next_, as_utf8(read_bytes()));
}

std::string text_file::as_utf8(std::string bytes) {
  if (!high_byte_)
    return bytes;
  auto units = std::exchange(half_character_, {});
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2)
    units += static_cast<char16_t>(static_cast<unsigned char>(bytes[at + *high_byte_]) << 8 |
                                   static_cast<unsigned char>(bytes[at + 1 - *high_byte_]));
  if (units.size() > 1 && (units.back() & 0xFC00) == 0xD800) {
    half_character_ = units.back();
    units.pop_back();
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

std::string text_file::read_all(std::size_t limit) {
  std::string text;
  while (!next_.empty()) {
    text += read();
    if (text.size() > limit)
      throw input_error{fmt::format("is larger than the limit of {} MiB", limit >> 20)};
  }
  return text;
}

std::string text_file::read_bytes() {
  std::string bytes; // It grows by steps, since small files are read again and again.
  for (std::size_t size = 4096; size <= piece_size && std::feof(file_.get()) == 0; size *= 8) {
    const auto filled = bytes.size();
    bytes.resize(size);
    bytes.resize(filled + std::fread(&bytes[filled], 1, size - filled, file_.get()));
  }
  if (std::ferror(file_.get()) != 0)
    fail_to_read();
  bytes_read_ += bytes.size();
  return bytes;
}

bool looks_like_json(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == text.npos || text[first] != '{')
    return false;
  const auto second = text.find_first_not_of(blanks, first + 1);
  return second != text.npos && text[second] == '"';
}

} // namespace usher::model
