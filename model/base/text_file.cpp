#include "usher/model/base/text_file.hpp"

#include "usher/model/base/input_error.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdint>
#include <fcntl.h>
#include <iconv.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace usher::model {
namespace {

constexpr std::size_t piece_size = 256 << 10;

[[noreturn]] void fail_to_read() {
  throw input_error{"cannot be read: " + std::generic_category().message(errno)};
}

/// /dev/stdin would need /proc. If the input is a file, it is read from its start each time.
std::FILE* open_standard_input() {
  const int copy = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  lseek(copy, 0, SEEK_SET);
  return fdopen(copy, "rb");
}

} // namespace

text_file::text_file(const std::string& path, bool checks_pieces)
  : file_(path == "-" ? open_standard_input() : std::fopen(path.c_str(), "rbe"), &std::fclose),
    checks_(!checks_pieces), utf16_(nullptr, &iconv_close) {
  if (!file_)
    fail_to_read();
  next_ = read_bytes();
  if (next_.starts_with("\xFF\xFE") || next_.starts_with("\xFE\xFF")) {
    auto* converter = iconv_open("UTF-8", "UTF-16"); // It takes the byte order from the mark.
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
      throw input_error{"is UTF-16, which this system's iconv cannot convert; save it as UTF-8"};
    utf16_.reset(converter);
  }
  next_ = as_text(std::move(next_));
  if (next_.starts_with("\xEF\xBB\xBF"))
    next_.erase(0, 3);
}

std::string text_file::read(std::string spare) {
  return std::exchange(next_, as_text(read_bytes(std::move(spare))));
}

void text_file::check(std::string_view piece) {
  if (piece.find('\0') != piece.npos)
    throw input_error{
      "has NUL bytes, so it is not text, or is UTF-16 with no byte order mark; save it as UTF-8"};
}

std::string text_file::as_text(std::string bytes) {
  auto text = utf16_ ? from_utf16(std::move(bytes)) : std::move(bytes);
  if (checks_)
    check(text);
  return text;
}

std::string text_file::from_utf16(std::string bytes) {
  bytes.insert(0, unfinished_character_);
  std::string text(bytes.size() / 2 * 3, '\0'); // Two bytes become three at most.
  char* from = bytes.data();
  char* to = text.data();
  auto unread = bytes.size();
  auto room = text.size();
  const bool has_stopped = iconv(utf16_.get(), &from, &unread, &to, &room) == SIZE_MAX;
  if (has_stopped && (errno != EINVAL || std::feof(file_.get()) != 0))
    throw input_error{fmt::format("starts as UTF-16, but byte {} begins no whole character; save it as UTF-8",
                                  bytes_read_ - unread + 1)};
  unfinished_character_.assign(from, unread);
  text.resize(text.size() - room);
  return text;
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

std::string text_file::read_bytes(std::string bytes) {
  std::size_t filled = 0; // It grows by steps, since small files are read again and again.
  for (std::size_t size = 4096; size <= piece_size && std::feof(file_.get()) == 0; size *= 8) {
    bytes.resize(std::max(bytes.size(), size));
    filled += std::fread(&bytes[filled], 1, size - filled, file_.get());
  }
  bytes.resize(filled);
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
