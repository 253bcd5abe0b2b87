#include "usher/apiclient/watch/collection_reader.hpp"

#include <algorithm>

namespace usher::apiclient {

void collection_reader::begin() {
  std::exchange(splitter_, {}); // An assignment would keep the memory of the largest object so far.
  std::exchange(carried_, {});
  version_.clear();
  next_page_.clear();
  objects_ = bytes_ = 0;
}

model::field collection_reader::parse(std::string_view text) {
  const auto& [has_all, words] = read_whole_;
  const auto is_there = [&](const std::string& word) { return text.find(word) != text.npos; };
  return has_all || std::ranges::any_of(words, is_there) ? parser_.parse_whole(text)
                                                         : parser_.parse_leniently(text);
}

std::optional<list_failure> collection_reader::read_page(const response& piece, object_listener& listener) {
  bytes_ += piece.body.size();
  try {
    splitter_.feed(piece.body, [&](std::string_view item) {
      ++objects_;
      try {
        listener.stored(parse(item));
      } catch (const model::input_error& error) {
        listener.garbled(error.what());
      }
    });
    if (!piece.finished)
      return std::nullopt;
    if (!splitter_.finished())
      return list_failure{.problem = piece.error.empty() ? "the list is cut short" : piece.error};
    const auto metadata = parser_.parse(splitter_.envelope())["metadata"];
    next_page_ = metadata["continue"].string();
    if (next_page_.empty() && needs_version_)
      version_ = metadata["resourceVersion"].required_string();
    return std::nullopt;
  } catch (const model::input_error& error) {
    return list_failure{piece.status, error.what()};
  }
}

std::optional<list_failure> collection_reader::read_watch(const response& piece, object_listener& listener) {
  std::string_view rest = piece.body;
  for (auto end = rest.find('\n'); end != rest.npos; end = rest.find('\n')) {
    auto line = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    if (!carried_.empty())
      line = carried_ += line;
    auto cause = read_event(line, listener);
    carried_.clear();
    if (cause)
      return cause;
  }
  carried_ += rest;
  if (carried_.size() > model::max_object_bytes)
    return list_failure{piece.status, "an event is larger than the limit of 32 MiB"};
  return std::nullopt;
}

std::optional<list_failure> collection_reader::read_event(std::string_view line, object_listener& listener) {
  if (line.find_first_not_of(" \r") == line.npos)
    return std::nullopt;
  try {
    const auto event = parse(line);
    const auto type = event["type"].text();
    const auto object = event["object"];
    if (type == "ERROR")
      return list_failure{object["code"].integer_in(0, 999, 500), object["message"].string(),
                          std::chrono::seconds{object["details"]["retryAfterSeconds"].integer_in(0, 3600)}};
    objects_ += type == "BOOKMARK" ? 0 : 1;
    if (const auto version = object["metadata"]["resourceVersion"].text(); !version.empty())
      version_ = version;
    if (type == "DELETED")
      listener.deleted(object);
    else if (type == "ADDED" || type == "MODIFIED")
      listener.stored(object);
  } catch (const model::input_error& error) {
    listener.garbled(error.what());
  }
  return std::nullopt;
}

} // namespace usher::apiclient
