#include "usher/apiclient/watch/collection_reader.hpp"

#include <boost/endian/conversion.hpp>

#include <algorithm>

namespace usher::apiclient {

namespace {

/// Within a WatchEvent in protobuf, and the RawExtension that holds its object.
constexpr unsigned event_type = 1, event_object = 2, raw_object = 1;

/// Cuts off the next event, if all of it is there. One in protobuf follows its length, and one in JSON is a
/// line, which does not end before `searched`.
std::optional<std::string_view> take_event(std::string_view& bytes, bool is_protobuf, std::size_t searched) {
  constexpr std::size_t prefix = 4;
  if (is_protobuf && bytes.size() < prefix)
    return std::nullopt;
  const std::size_t end =
    is_protobuf ? prefix + boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(bytes.data()))
                : bytes.find('\n', searched);
  if (end > bytes.size())
    return std::nullopt;
  return std::exchange(bytes, bytes.substr(is_protobuf ? end : end + 1))
    .substr(0, end)
    .substr(is_protobuf ? prefix : 0);
}

} // namespace

void collection_reader::begin() {
  std::exchange(splitter_, {}); // An assignment would keep the memory of the largest object so far.
  std::exchange(protobuf_splitter_, {});
  std::exchange(carried_, {});
  initial_events_ = initial_events::unwanted;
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
    const bool in_protobuf = is_protobuf(piece);
    const auto on_item = [&](std::string_view item) { read_item(item, in_protobuf, listener); };
    if (in_protobuf)
      protobuf_splitter_.feed(piece.body, on_item);
    else
      splitter_.feed(piece.body, on_item);
    if (!piece.finished)
      return std::nullopt;
    if (!splitter_.finished() && !protobuf_splitter_.finished())
      return list_failure{.problem = piece.error.empty() ? "the list is cut short" : piece.error};
    const auto metadata =
      (in_protobuf ? protobuf_parser_.parse(protobuf_splitter_.rest(), model::shape_named("List"))
                   : parser_.parse(splitter_.envelope()))["metadata"];
    next_page_ = metadata["continue"].string();
    if (next_page_.empty() && needs_version_)
      version_ = metadata["resourceVersion"].required_string();
    return std::nullopt;
  } catch (const model::input_error& error) {
    return list_failure{piece.status, error.what()};
  }
}

void collection_reader::read_item(std::string_view bytes, bool is_protobuf, object_listener& listener) {
  ++objects_;
  try {
    listener.stored(is_protobuf ? protobuf_parser_.parse(bytes, *shape_) : parse(bytes));
  } catch (const model::input_error& error) {
    listener.garbled(error.what());
  }
}

std::optional<list_failure> collection_reader::read_watch(const response& piece, object_listener& listener) {
  auto searched = carried_.size();
  std::string_view rest = carried_ += piece.body;
  while (const auto event = take_event(rest, is_protobuf(piece), std::exchange(searched, 0)))
    if (auto cause = read_event(*event, is_protobuf(piece), listener); cause || has_initial_events())
      return cause;
  carried_.erase(0, carried_.size() - rest.size());
  if (carried_.size() > model::max_object_bytes)
    return list_failure{piece.status, "an event is larger than the limit of 32 MiB"};
  return std::nullopt;
}

std::optional<list_failure> collection_reader::read_initial_events(const response& piece,
                                                                   object_listener& listener) {
  initial_events_ = initial_events::awaited;
  return read_watch(piece, listener);
}

std::optional<list_failure> collection_reader::read_event(std::string_view bytes, bool is_protobuf,
                                                          object_listener& listener) {
  try {
    if (is_protobuf) {
      const auto type = model::protobuf_field(bytes, event_type);
      const auto object = model::protobuf_field(model::protobuf_field(bytes, event_object), raw_object);
      return apply_event(type,
                         protobuf_parser_.parse(model::protobuf_envelope::open(object).message,
                                                type == "ERROR" ? model::shape_named("Status") : *shape_),
                         listener);
    }
    if (bytes.find_first_not_of(" \r") == bytes.npos)
      return std::nullopt;
    const auto event = parse(bytes);
    return apply_event(event["type"].text(), event["object"], listener);
  } catch (const model::input_error& error) {
    listener.garbled(error.what());
    return std::nullopt;
  }
}

std::optional<list_failure> collection_reader::apply_event(std::string_view type, const model::field& object,
                                                           object_listener& listener) {
  if (type == "ERROR")
    return list_failure{object["code"].integer_in(0, 999, 500), object["message"].string(),
                        std::chrono::seconds{object["details"]["retryAfterSeconds"].integer_in(0, 3600)}};
  const auto version = object["metadata"]["resourceVersion"].text();
  if (initial_events_ == initial_events::awaited && type != "ADDED") {
    if (version.empty() || object["metadata"]["annotations"]["k8s.io/initial-events-end"].text() != "true")
      return list_failure{400, "the server has taken it for a plain watch"};
    initial_events_ = initial_events::complete;
  }
  objects_ += type == "BOOKMARK" ? 0 : 1;
  if (!version.empty())
    version_ = version;
  if (type == "DELETED")
    listener.deleted(object);
  else if (type == "ADDED" || type == "MODIFIED")
    listener.stored(object);
  return std::nullopt;
}

} // namespace usher::apiclient
