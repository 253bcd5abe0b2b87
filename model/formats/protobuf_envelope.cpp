#include "usher/model/formats/protobuf_envelope.hpp"

#include "usher/model/formats/list_splitter.hpp"

#include <optional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace usher::model {

namespace {

namespace number {
constexpr unsigned type_meta = 1, raw = 2;    // runtime.Unknown
constexpr unsigned api_version = 1, kind = 2; // TypeMeta
constexpr unsigned items = 2;                 // Any list.
} // namespace number

/// What precedes a string or a message. An envelope and a list have no other fields.
struct field_head {
  std::uint64_t number = 0;
  std::uint64_t length = 0;
  std::size_t size = 0;
};

/// Nothing if the bytes end within it.
std::optional<field_head> head_of(std::string_view bytes) {
  const auto* at = bytes.data();
  try {
    const auto tag = protozero::decode_varint(&at, bytes.data() + bytes.size());
    if (tag % 8 != static_cast<unsigned>(protozero::pbf_wire_type::length_delimited))
      throw input_error{"not valid protobuf: a list has a field that is no message"};
    const auto length = protozero::decode_varint(&at, bytes.data() + bytes.size());
    return field_head{tag / 8, length, static_cast<std::size_t>(at - bytes.data())};
  } catch (const protozero::end_of_buffer_exception&) {
    return std::nullopt;
  } catch (const protozero::exception& error) {
    throw malformed_protobuf(error);
  }
}

std::string_view after_magic(std::string_view bytes) {
  if (!bytes.starts_with(protobuf_magic))
    throw input_error{"not valid protobuf: it does not start with k8s"};
  return bytes.substr(protobuf_magic.size());
}

} // namespace

input_error malformed_protobuf(const std::exception& cause) {
  return input_error{std::string{"not valid protobuf: "} + cause.what()};
}

std::string_view protobuf_field(std::string_view message, unsigned number) {
  try {
    protozero::data_view found;
    for (protozero::pbf_reader from{message.data(), message.size()};
         from.next(number, protozero::pbf_wire_type::length_delimited);)
      found = from.get_view();
    return {found.data(), found.size()};
  } catch (const protozero::exception& error) {
    throw malformed_protobuf(error);
  }
}

protobuf_envelope protobuf_envelope::open(std::string_view bytes) {
  const auto type = protobuf_field(after_magic(bytes), number::type_meta);
  return {protobuf_field(type, number::api_version), protobuf_field(type, number::kind),
          protobuf_field(after_magic(bytes), number::raw)};
}

std::string protobuf_envelope::to_bytes() const {
  std::string bytes{protobuf_magic};
  protozero::pbf_writer whole{bytes};
  {
    protozero::pbf_writer type{whole, number::type_meta};
    type.add_string(number::api_version, api_version.data(), api_version.size());
    type.add_string(number::kind, kind.data(), kind.size());
  }
  whole.add_bytes(number::raw, message.data(), message.size());
  return bytes;
}

void protobuf_list_splitter::feed(std::string_view bytes,
                                  const std::function<void(std::string_view)>& on_item) {
  carried_ += bytes;
  std::size_t taken = 0;
  while (const auto more = take_part(std::string_view{carried_}.substr(taken), on_item))
    taken += more;
  carried_.erase(0, taken);
}

std::size_t protobuf_list_splitter::take_part(std::string_view bytes,
                                              const std::function<void(std::string_view)>& on_item) {
  if (place_ == place::before_magic) {
    if (bytes.size() < protobuf_magic.size())
      return 0;
    place_ = place::before_list;
    return bytes.size() - after_magic(bytes).size();
  }
  const auto head = bytes.empty() ? std::nullopt : head_of(bytes);
  if (!head)
    return 0;
  if (place_ == place::before_list && head->number == number::raw) {
    left_in_list_ = head->length;
    place_ = left_in_list_ > 0 ? place::in_list : place::after_list;
    return head->size;
  }
  if (head->length > max_object_bytes || rest_.size() > max_object_bytes)
    throw input_error{"an object is larger than the limit of 32 MiB"};
  const auto part = bytes.substr(0, head->size + head->length);
  if (part.size() < head->size + head->length)
    return 0;
  if (place_ != place::in_list)
    return part.size();
  if (part.size() > left_in_list_)
    throw input_error{"not valid protobuf: an item is longer than its list"};
  if (head->number == number::items)
    on_item(part.substr(head->size));
  else
    rest_ += part;
  left_in_list_ -= part.size();
  place_ = left_in_list_ > 0 ? place::in_list : place::after_list;
  return part.size();
}

} // namespace usher::model
