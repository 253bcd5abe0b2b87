#include "usher/model/formats/list_splitter.hpp"

#include "usher/model/base/input_error.hpp"
#include "usher/model/formats/field.hpp"

namespace usher::model {
namespace {

constexpr std::string_view blanks = " \t\r\n";
constexpr std::size_t items_depth = 2;

std::string_view without_trailing(std::string_view text, std::string_view characters) {
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

} // namespace

std::string_view list_splitter::feed(std::string_view bytes, const item_handler& on_item,
                                     const item_measure& measure) {
  if (!started()) {
    bytes.remove_prefix(std::min(bytes.size(), bytes.find_first_not_of(blanks)));
    if (!bytes.empty() && bytes.front() != '{')
      throw input_error{"found " + quoted(bytes.substr(0, 40)) + " where a JSON object should start"};
  } else if (finished()) {
    return bytes;
  }

  std::size_t kept = 0;
  const auto take_until = [&](std::size_t end) {
    const auto part = bytes.substr(kept, end - kept);
    kept = end;
    return part;
  };
  for (std::size_t at = in_string_ ? skip_string(bytes, 0) : deeper_.feed(bytes); at < bytes.size();) {
    const char byte = bytes[at++];
    if (byte == '"') {
      at = skip_string(bytes, at);
    } else if (byte == '{' || byte == '[') {
      if (const auto length =
            depth_ == items_depth && in_items_ && measure ? measure(bytes.substr(at - 1)) : 0) {
        at += length - 1;
      } else if (depth_ == items_depth) {
        deeper_.open();
        at += deeper_.feed(bytes.substr(at));
      } else if (++depth_ == items_depth && byte == '[') {
        keep(take_until(at));
        in_items_ = at_items_key();
      }
    } else if (byte == '}' || byte == ']') {
      if (depth_-- == items_depth && in_items_) {
        finish_item(take_until(at - 1), on_item);
        in_items_ = false;
      } else if (depth_ == 0) {
        keep(take_until(at));
        return bytes.substr(at);
      }
    } else if (byte == ',' && depth_ == items_depth && in_items_) {
      finish_item(take_until(at - 1), on_item);
      kept = at;
    }
  }
  keep(bytes.substr(kept));
  return {};
}

std::size_t list_splitter::skip_string(std::string_view bytes, std::size_t from) {
  bool escaped = escaped_;
  for (auto at = from; at < bytes.size(); ++at) {
    if (bytes[at] == '"' && !escaped) {
      in_string_ = escaped_ = false;
      return at + 1;
    }
    escaped = !escaped && bytes[at] == '\\';
  }
  in_string_ = true;
  escaped_ = escaped;
  return bytes.size();
}

bool list_splitter::at_items_key() const {
  return without_trailing(envelope_, " \t\r\n:[").ends_with("\"items\"");
}

void list_splitter::keep(std::string_view bytes) {
  auto& part = in_items_ ? item_ : envelope_;
  if (part.size() + bytes.size() > max_object_bytes)
    throw input_error{"an object is larger than the limit of 32 MiB"};
  part += bytes;
}

void list_splitter::finish_item(std::string_view tail, const item_handler& on_item) {
  if (!item_.empty()) {
    keep(tail);
    tail = item_;
  }
  if (!without_trailing(tail, blanks).empty())
    on_item(tail);
  item_.clear();
}

} // namespace usher::model
